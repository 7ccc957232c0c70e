/* What oneDNN may be given. */
#ifndef TC_OMP_ADMISSION_H
#define TC_OMP_ADMISSION_H

#include "onednn.h"

/* True if it is the faster way to do so many multiply-adds in that dtype. */
bool tc_omp_onednn_pays(const tc_job *job, tc_dtype dtype, double terms);

/* True if a dense array of factors has no value that oneDNN could mishandle. Its kernels pad blocks
 * with zeros, which can carry an Inf or a NaN into sums that do not hold it. In bfloat16 they also
 * flush subnormal factors and sums to zero. A member of a team may call it. */
bool tc_omp_onednn_admits(const tc_job *job, tc_dtype dtype, int64_t count, const void *data);

#endif
