/* The engines that reduce, scan and sort. No result depends on the number of threads. */
#ifndef TC_OMP_REDUCE_H
#define TC_OMP_REDUCE_H

#include "engines.h"
#include "simd/reducing.h"

static inline const tc_omp_reducing *tc_omp_reducing_of(const tc_job *job) {
    return tc_omp_simd_of(job)->reducing;
}

/* tc_omp_sum, with any fold in the place of addition. */
tc_status tc_omp_reduce(tc_job *job, const tc_tensor *out, tc_omp_fold fold,
                        const tc_omp_expression *expression);

/* ---- Along the lines of row-major tensors that are not empty ---- */

typedef struct tc_omp_scanning {
    tc_around lines;
    bool exclusive, reverse;
} tc_omp_scanning;

/* out = the running sums of x, which has its dtype, and is `out` itself or apart from it. */
tc_status tc_omp_scan(tc_job *job, const tc_tensor *out, const tc_tensor *x, tc_omp_scanning how);

typedef struct tc_omp_sorting {
    tc_around lines;
    int64_t kept; /* of each line, from 1 to its length */
    bool descending;
} tc_omp_sorting;

/* The first elements of each line of a real x in a stable sort, where NaN is the largest, and their
 * positions as int64. Either output may be NULL. */
tc_status tc_omp_sort(tc_job *job, const tc_tensor *out, const tc_tensor *positions,
                      const tc_tensor *x, tc_omp_sorting how);

/* Where line `index` starts, if each is `length` long. Its elements are `inner` apart. */
static inline int64_t tc_omp_line_start(tc_around lines, int64_t length, int64_t index) {
    return index / lines.inner * length * lines.inner + index % lines.inner;
}

#endif
