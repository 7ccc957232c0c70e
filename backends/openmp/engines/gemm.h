/* Batches of real products, on operands that tc_omp_matmul has made ready. */
#ifndef TC_OMP_GEMM_H
#define TC_OMP_GEMM_H

#include "grid.h"

/* The first matrix of a batch. The step along an axis of length 1 is what a dense row-major matrix
 * would have. */
tc_omp_tile tc_omp_first_matrix(const tc_tensor *matrices);

/* True if tc_omp_gemm can read the matrices where they lie. */
bool tc_omp_gemm_takes(const tc_tensor *matrices);

/* c = a·b, or c += a·b, for one product of floats that BLAS can index. c is row-major, and a and b
 * are row-major or column-major. A member of a team may call it. */
void tc_omp_gemm_tile(const tc_omp_tile *c, const tc_omp_tile *a, const tc_omp_tile *b, bool adds);

/* c = a·b as in tc_omp_matmul. All are float32, float64, int32 or int64, none is empty, and c is
 * row-major. TC_UNSUPPORTED if a matrix is too large for the 32-bit indices of BLAS. */
tc_status tc_omp_gemm(tc_job *job, const tc_tensor *c, const tc_tensor *a, const tc_tensor *b);

/* The same for a c of 16-bit floats, without a wider copy of anything. False if there is no such
 * way, which may leave anything in c. */
bool tc_omp_gemm_halves(const tc_job *job, const tc_tensor *c, const tc_tensor *a,
                        const tc_tensor *b);

#endif
