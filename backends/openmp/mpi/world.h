/* The ranks, and what they do together. Every rank must make the same calls in the same order.
 * A rank that waits sleeps, since ranks may outnumber cores. An error of MPI's own ends them all.
 */
#ifndef TC_MPI_WORLD_H
#define TC_MPI_WORLD_H

#include <tc/error.h>

tc_status tc_mpi_join(tc_error *error);
void tc_mpi_leave(void);

/* These three involve no other rank. */
int tc_mpi_rank(void);
int tc_mpi_rank_count(void);
const char *tc_mpi_library(tc_arena *arena);

void tc_mpi_broadcast(int from_rank, void *bytes, size_t count);
int64_t tc_mpi_sum(int64_t own);

/* TC_OK if every rank says so. Otherwise all get the status and the error of the first that does
 * not. */
tc_status tc_mpi_agree(tc_status own, tc_error *error);

/* Both arrays hold `each` numbers per rank. */
void tc_mpi_exchange_counts(const int64_t *sent, int64_t *received, int each);

/* 32-bit words, with a run of them per rank. */
typedef struct tc_mpi_parcels {
    uint32_t *words;
    int *starts, *counts;
} tc_mpi_parcels;

void tc_mpi_exchange(const tc_mpi_parcels *sent, const tc_mpi_parcels *received);

#endif
