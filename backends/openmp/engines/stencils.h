/* Outputs that are weighted sums of pixels, with the same weights in every channel. The weights are
 * worked out once, and then applied to each channel. Tensors are row-major, float32 or float64. */
#ifndef TC_OMP_STENCILS_H
#define TC_OMP_STENCILS_H

#include "engines.h"

typedef struct tc_omp_tap {
    int64_t pixel;
    double weight;
} tc_omp_tap;

typedef struct tc_omp_stencil {
    tc_omp_tap *taps;
    int64_t count;
    double scale; /* of the sum */
} tc_omp_stencil;

/* Images are [images, channels, ...], and samples are [groups, channels, per_group]. */
typedef struct tc_omp_stencils {
    int64_t per_group;
    int64_t taps;          /* in all, at most */
    const int64_t *starts; /* per image, and one more: its first group; NULL for one each */
    tc_omp_stencil *items;
    tc_omp_tap *room; /* for the taps */
} tc_omp_stencils;

/* Sets `items` and `room` to scratch. */
tc_status tc_omp_reserve_stencils(tc_job *job, int64_t groups, tc_omp_stencils *stencils);

void tc_omp_sample(tc_job *job, const tc_omp_stencils *stencils, const tc_tensor *samples,
                   const tc_tensor *images);
/* The adjoint. Each plane has one writer, so the result does not depend on the threads. */
void tc_omp_unsample(tc_job *job, const tc_omp_stencils *stencils, const tc_tensor *images,
                     const tc_tensor *samples);

static inline double tc_omp_get_real(const tc_tensor *tensor, int64_t at) {
    const void *data = tc_data(tensor);
    return tensor->type.dtype == TC_FLOAT32 ? ((const float *)data)[at]
                                            : ((const double *)data)[at];
}

static inline void tc_omp_set_real(const tc_tensor *tensor, int64_t at, double value) {
    if (tensor->type.dtype == TC_FLOAT32)
        ((float *)tc_data(tensor))[at] = (float)value;
    else
        ((double *)tc_data(tensor))[at] = value;
}

#endif
