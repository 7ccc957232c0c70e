/* Normalizations whose groups are lines in memory. Each is read from memory once. */
#ifndef TC_OMP_NORMALIZE_H
#define TC_OMP_NORMALIZE_H

#include "engines.h"

#include <tc/normalization.h>

/* Whether the functions below take this problem. They leave n->residual to the caller. */
bool tc_omp_normalizes_lines(const tc_normalization *n);

/* Writes out and the saved statistics. */
tc_status tc_omp_normalize_lines(tc_job *job, const tc_normalization *n);

/* Writes all gradients that are wanted. */
tc_status tc_omp_normalize_lines_grad(tc_job *job, const tc_normalization *n);

#endif
