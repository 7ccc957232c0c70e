/* The OpenMP backend before it is handed out, so that openmp-mpi can replace its tables. */
#ifndef TC_OMP_BACKEND_H
#define TC_OMP_BACKEND_H

#include "engines/machine.h"

typedef struct tc_omp_backend {
    tc_sdk sdk; /* first, since it is the context of `close` */
    tc_omp_machine machine;
    tc_arena arena;
} tc_omp_backend;

/* Fills all that tc_sdk_backend needs. */
tc_status tc_omp_open(const tc_setup *setup, const tc_kernel *sparse_kernels,
                      tc_omp_backend **opened, tc_error *error);
void tc_omp_close(void *context);

#endif
