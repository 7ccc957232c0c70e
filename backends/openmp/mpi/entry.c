/* The backend `openmp-mpi`: the OpenMP backend, with its tables sharded over MPI ranks. */
#include "backend.h"
#include "kernels/kernels.h"
#include "sharded.h"
#include "world.h"

static tc_status pull(tc_job *job) {
    return tc_omp_run_pull(job, tc_mpi_pull);
}

static tc_status push(tc_job *job) {
    return tc_omp_run_push(job, tc_mpi_push);
}

static const tc_kernel sharded_kernels[] = {
    {"pull_gpups_sparse", TC_ONLY(TC_FLOAT32), pull, TC_KERNEL_STRIDED},
    {"push_gpups_sparse", TC_ONLY(TC_FLOAT32), push, TC_KERNEL_STRIDED | TC_KERNEL_OWN_OUTPUTS},
    {0},
};

/* Under another MPI's launcher every process is a rank 0, with nobody to follow. */
static void follow(void *context) {
    if (tc_mpi_rank() != 0)
        tc_mpi_follow(&((tc_omp_backend *)context)->machine);
}

static void close_backend(void *context) {
    if (tc_mpi_rank() == 0)
        tc_mpi_dismiss();
    tc_mpi_leave();
    tc_omp_close(context);
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    tc_omp_backend *self;
    TC_TRY(tc_omp_open(setup, sharded_kernels, &self, error));
    if (tc_mpi_join(error) != TC_OK) {
        tc_omp_close(self);
        return TC_FAILED;
    }
    tc_backend *b = &self->sdk.backend;
    int ranks = tc_mpi_rank_count();
    b->name = "openmp-mpi";
    b->device =
        tc_format(&self->arena, "%d MPI rank%s of %s", ranks, ranks == 1 ? "" : "s", b->device);
    b->driver = tc_format(&self->arena, "%s, %s", tc_mpi_library(&self->arena), b->driver);
    b->tables = &tc_mpi_tables;
    b->follow = follow;
    b->close = close_backend;
    *backend = tc_sdk_backend(&self->sdk);
    return TC_OK;
}
