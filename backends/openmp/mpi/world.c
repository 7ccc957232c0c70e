#include "world.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int rank, rank_count;

tc_status tc_mpi_join(tc_error *error) {
    /* Unless the user says otherwise: shared memory only, and no daemon for a rank that is alone.
     */
    setenv("OMPI_MCA_pml", "ob1", false);
    setenv("OMPI_MCA_btl", "self,vader", false);
    setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
    /* `doze` sleeps between polls. A yield in each would cost a time slice on a busy machine. */
    setenv("OMPI_MCA_mpi_yield_when_idle", "0", false);
    int threading;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading) != MPI_SUCCESS)
        return tc_fail(error, "MPI could not start");
    if (threading < MPI_THREAD_FUNNELED) {
        MPI_Finalize();
        return tc_fail(error, "this MPI does not allow threads (MPI_THREAD_FUNNELED)");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    return TC_OK;
}

void tc_mpi_leave(void) {
    MPI_Finalize();
}

int tc_mpi_rank(void) {
    return rank;
}

int tc_mpi_rank_count(void) {
    return rank_count;
}

const char *tc_mpi_library(tc_arena *arena) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    return tc_format(arena, "%.*s", (int)strcspn(version, ",\n"), version);
}

/* Until the request is done. Each nap is a fraction of the wait so far, and so adds little to it.
 */
static void doze(MPI_Request request) {
    enum { POLLS_PER_NAP = 8, SHORTEST_NS = 10000, LONGEST_NS = 2000000 };
    struct timespec nap = {.tv_nsec = SHORTEST_NS};
    for (int done = false;; nanosleep(&nap, NULL)) {
        for (int i = 0; i < POLLS_PER_NAP && !done; i++)
            MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        if (done)
            return;
        nap.tv_nsec += nap.tv_nsec < LONGEST_NS ? nap.tv_nsec / 8 : 0;
    }
}

/* MPI_Wait alone would spin. */
static void await(MPI_Request *request) {
    doze(*request);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it does not know MPI_Ialltoallv */
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

void tc_mpi_broadcast(int from_rank, void *bytes, size_t count) {
    MPI_Request request;
    MPI_Ibcast(bytes, (int)count, MPI_BYTE, from_rank, MPI_COMM_WORLD, &request);
    await(&request);
}

static int64_t reduce(int64_t own, MPI_Op operation) {
    MPI_Request request;
    int64_t all;
    MPI_Iallreduce(&own, &all, 1, MPI_INT64_T, operation, MPI_COMM_WORLD, &request);
    await(&request);
    return all;
}

int64_t tc_mpi_sum(int64_t own) {
    return reduce(own, MPI_SUM);
}

tc_status tc_mpi_agree(tc_status own, tc_error *error) {
    int objector = (int)reduce(own == TC_OK ? rank_count : rank, MPI_MIN);
    if (objector == rank_count)
        return TC_OK;
    tc_mpi_broadcast(objector, &own, sizeof own);
    tc_mpi_broadcast(objector, error, sizeof *error);
    return own;
}

void tc_mpi_exchange_counts(const int64_t *sent, int64_t *received, int each) {
    MPI_Request request;
    MPI_Ialltoall(sent, each, MPI_INT64_T, received, each, MPI_INT64_T, MPI_COMM_WORLD, &request);
    await(&request);
}

void tc_mpi_exchange(const tc_mpi_parcels *sent, const tc_mpi_parcels *received) {
    MPI_Request request;
    MPI_Ialltoallv(sent->words, sent->counts, sent->starts, MPI_UINT32_T, received->words,
                   received->counts, received->starts, MPI_UINT32_T, MPI_COMM_WORLD, &request);
    await(&request);
}
