/* Shares the lines of row-major tensors among threads, for a sweep: see simd/sweeps.h. */
#ifndef TC_OMP_SWEEP_H
#define TC_OMP_SWEEP_H

#include "engines.h"
#include "simd/sweeps.h"

/* All lines of tensors of one type, which is not empty. `second` may be NULL. The sweep writes
 * `out` in runs of `run` elements, which is `length` or divides it. */
tc_omp_lines tc_omp_lines_of(const tc_job *job, const tc_tensor *out, const tc_tensor *first,
                             const tc_tensor *second, int64_t length, int64_t run);

/* With `needs_work`, each thread has its own tc_omp_lines.work. */
tc_status tc_omp_sweep_lines(tc_job *job, tc_omp_sweep sweep, tc_omp_lines lines, bool needs_work);

#endif
