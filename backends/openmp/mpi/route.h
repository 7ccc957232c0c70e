/* Moves a batch between ranks: each sends every id to some rank, and receives a batch with the same
 * slots. There a slot's ids are in the order of their senders, and then in each sender's own. */
#ifndef TC_MPI_ROUTE_H
#define TC_MPI_ROUTE_H

#include "table/table.h"
#include "world.h"

/* The rank that id number `i` of a slot goes to. */
typedef int (*tc_mpi_destination)(const tc_omp_slot *slot, int64_t i);

typedef struct tc_mpi_end {
    tc_omp_batch batch;
    int64_t *counts; /* [rank, slot]: the ids shared with that rank */
    int *peers;      /* per id, slot by slot: the rank at its other end */
    tc_mpi_parcels parcels;
} tc_mpi_end;

typedef struct tc_mpi_route {
    tc_mpi_end sent, received;
} tc_mpi_route;

typedef enum tc_mpi_cargo {
    TC_MPI_KEYS = 1 << 0,
    TC_MPI_VALUES = 1 << 1,
    TC_MPI_KEYS_AND_VALUES = TC_MPI_KEYS | TC_MPI_VALUES
} tc_mpi_cargo;

/* Gives route->received.batch, in `arena`. Its values are zeros unless they are part of the cargo.
 * All ranks call it, with slots of the same sizes, and get the same status. */
tc_status tc_mpi_send(const tc_omp_batch *batch, tc_mpi_destination destination, tc_mpi_cargo cargo,
                      tc_arena *arena, tc_mpi_route *route, tc_error *error);

/* Copies the values of the received batch back into the one that was sent. */
void tc_mpi_reply(const tc_mpi_route *route);

#endif
