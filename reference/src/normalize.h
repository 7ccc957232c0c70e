/* What the normalizations share: rules layer_norm.1 and 4 to 6, for any groups and channels. */
#ifndef TC_NORMALIZE_H
#define TC_NORMALIZE_H

#include "formula.h"

/* One call. Its groups share their statistics, and its channels their scale and bias. */
typedef struct tc_norm {
    tc_evaluation *e;
    tc_groups groups, channels;
    const tc_array *x, *scale, *bias; /* scale and bias may be NULL */
    const tc_array *residual, *shift; /* added to x, if not NULL; shift has a value per channel */
    const tc_array *y;                /* the forward result, if a gradient may start from it */
    bool centers;                     /* false if the mean is taken for 0 */
    bool frozen;                      /* the statistics do not depend on x */
} tc_norm;

/* Of one group. r is rsqrt(variance + epsilon). */
typedef struct tc_statistics {
    tc_number mean, variance, r;
} tc_statistics;

/* Element i of what is normalized. */
tc_number tc_norm_input(const tc_norm *norm, int64_t i);

tc_statistics tc_measure(const tc_norm *norm, int64_t group, tc_number epsilon);
tc_number tc_inverse_deviation(const tc_norm *norm, tc_number variance, tc_number epsilon);

/* Stores a group's part of the first output. */
void tc_normalize(const tc_norm *norm, int64_t group, const tc_statistics *statistics);

/* What the forward call has left of a group's statistics. */
typedef struct tc_saved_statistics {
    const tc_array *mean;         /* NULL for 0 */
    const tc_array *variance, *r; /* one of them */
    tc_number epsilon;
} tc_saved_statistics;

/* Each is NULL if it is not wanted. */
typedef struct tc_norm_gradients {
    tc_array *x, *scale, *bias;
} tc_norm_gradients;

void tc_normalize_backward(const tc_norm *norm, const tc_saved_statistics *saved,
                           const tc_array *out_grad, tc_norm_gradients gradients);

#endif
