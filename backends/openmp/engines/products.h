/* The plainest batch of products, for which there are faster ways than BLAS's GEMM. */
#ifndef TC_OMP_PRODUCTS_H
#define TC_OMP_PRODUCTS_H

#include "machine.h"

enum { TC_OMP_C, TC_OMP_A, TC_OMP_B, TC_OMP_MATRICES };

/* c = a·b, `count` times, in one dtype. c is dense and row-major; a and b are row-major or
 * column-major. */
typedef struct tc_omp_products {
    int64_t count;
    tc_omp_tile first[TC_OMP_MATRICES];
    int64_t steps[TC_OMP_MATRICES]; /* from one matrix to the next, in elements */
} tc_omp_products;

/* Computes them, or returns false unless each is a long vector and a matrix of floats that work in
 * float32. */
bool tc_omp_gemv(const tc_job *job, const tc_omp_products *products);

#endif
