/* The backend `openmp`, whose tables lie whole in one process. */
#include "backend.h"
#include "kernels/kernels.h"

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    tc_omp_backend *self;
    TC_TRY(tc_omp_open(setup, tc_omp_sparse_kernels, &self, error));
    *backend = tc_sdk_backend(&self->sdk);
    return TC_OK;
}
