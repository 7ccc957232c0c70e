/* The geometry of an interpolation. The reference uses none of it. */
#ifndef TC_RESAMPLING_H
#define TC_RESAMPLING_H

#include <tc/sdk.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `from` pixels become `to`, and new pixel i lies at ratio·(i + shift) - shift among the old. */
typedef struct tc_resampled_axis {
    int64_t from, to;
    double ratio, shift;
} tc_resampled_axis;

enum { TC_RESAMPLED_AXES = 3 };

/* Row-major [outer, depth, height, width, inner]. An image of rank 4 has depth 1. */
typedef struct tc_resampling {
    int64_t outer, inner;
    tc_resampled_axis axes[TC_RESAMPLED_AXES];
} tc_resampling;

/* For a call of either interpolation or its gradient, whose kernel has TC_KERNEL_OWN_OUTPUTS. It
 * reads the sizes that are in tensors, refuses bad ones, and makes the output. */
tc_status tc_job_resampling(tc_job *job, bool linear, tc_resampling *resampling);

#ifdef __cplusplus
}
#endif

#endif
