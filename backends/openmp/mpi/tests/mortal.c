/* Linked into a copy of the backend. In the middle of an exchange, the rank VICTIM_RANK sends
 * itself VICTIM_SIGNAL, unless the folder VICTIM_GRAVE shows that this has already happened. */
#include "mpi/world.h"

#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { FATAL_EXCHANGE = 40 };

static int number(const char *variable) {
    const char *text = getenv(variable);
    return text ? (int)strtol(text, NULL, 10) : -1;
}

int MPI_Ialltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                   MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                   const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                   MPI_Request *request) {
    static int exchanges;
    const char *grave = getenv("VICTIM_GRAVE");
    if (++exchanges == FATAL_EXCHANGE && tc_mpi_rank() == number("VICTIM_RANK") && grave &&
        mkdir(grave, 0700) == 0)
        raise(number("VICTIM_SIGNAL"));
    return PMPI_Ialltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                           recvtype, comm, request);
}
