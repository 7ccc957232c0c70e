/* A table whose rows are spread over the ranks by key. Rank 0 has the data of every call, and leads
 * the others through it. The results have the bits of a table that is not sharded. */
#ifndef TC_MPI_SHARDED_H
#define TC_MPI_SHARDED_H

#include "table/store.h"
#include "table/table.h"

/* Another hash than a shard's own, or the keys of one shard would crowd in its index. */
static inline int tc_mpi_owner(uint64_t key, int rank_count) {
    return (int)((tc_omp_hash(~key) >> 32) * (uint64_t)rank_count >> 32);
}

/* For rank 0. The context is a tc_omp_backend, and a table's state is this rank's shard. */
extern const tc_tables tc_mpi_tables;
tc_status tc_mpi_pull(tc_omp_table *shard, const tc_omp_batch *batch, tc_error *error);
tc_status tc_mpi_push(tc_omp_table *shard, const tc_omp_batch *batch, tc_error *error);
void tc_mpi_dismiss(void);

/* For the other ranks. Returns once they are dismissed. */
void tc_mpi_follow(const tc_omp_machine *machine);

#endif
