/* The four normalizations and their gradients as one problem, for a backend's one engine. */
#ifndef TC_NORMALIZATION_H
#define TC_NORMALIZATION_H

#include <tc/sdk.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A tensor for each statistic of a group. r is rsqrt(variance + epsilon). */
typedef struct tc_moments {
    const tc_tensor *mean, *variance, *r;
} tc_moments;

/* Each tensor is row-major, and is seen in the shape of x, of `groups` or of `channels`. The last
 * two broadcast to the first. A tensor is NULL if the call has none, or does not want it. */
typedef struct tc_normalization {
    tc_type groups, channels; /* in the dtype of the statistics */
    int64_t length;           /* of a group */
    double epsilon, momentum;
    bool centers; /* false if the mean is taken for 0 */
    bool frozen;  /* the statistics are constants, and not those of x */

    const tc_tensor *x, *scale, *bias;
    const tc_tensor *residual, *shift; /* are added to x. shift is per channel */
    tc_moments given;                  /* the running statistics, or those saved for a gradient */

    const tc_tensor *out, *residual_out;
    tc_moments saved, running;

    const tc_tensor *out_grad, *x_grad, *scale_grad, *bias_grad;
} tc_normalization;

/* For a kernel that is not TC_KERNEL_STRIDED. */
tc_normalization tc_normalization_of(const tc_job *job);

#ifdef __cplusplus
}
#endif

#endif
