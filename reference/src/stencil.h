/* Samples of an image as weighted sums of its pixels. A position is known only within its bounds,
 * so a sample takes in every pixel that it may touch, with bounds on each weight. */
#ifndef TC_STENCIL_H
#define TC_STENCIL_H

#include "formula.h"

typedef struct tc_tap {
    int64_t pixel;
    tc_interval weight;
} tc_tap;

/* The taps of a position on one axis of `length` pixels. */
typedef struct tc_axis_taps {
    int64_t length;
    int count;
    tc_tap at[3];
} tc_axis_taps;

/* The least and the most that a finite number of moderate size may be rounded down to. */
tc_range tc_floors(tc_number position);
/* True if a position is finite, and its bounds are less than a pixel apart. */
bool tc_is_located(tc_math m, tc_number position);

/* Does nothing for a pixel outside the axis. */
void tc_add_tap(tc_axis_taps *taps, int64_t pixel, tc_number weight);
/* Each takes a position that is located. */
tc_axis_taps tc_linear_taps(tc_math m, tc_number position, int64_t length);
tc_axis_taps tc_nearest_taps(tc_number position, int64_t length);

/* What one output takes from each channel of an image. */
typedef struct tc_stencil {
    int64_t image;
    int axes;
    bool not_judged;
    int64_t count;
    tc_tap *taps; /* a weight is an exact product of one for each axis */
} tc_stencil;

/* Adds the taps of one more sample. Its axes come outermost first. */
void tc_add_sample(tc_stencil *stencil, const tc_axis_taps *axes, tc_arena *arena);

/* `value` times a tap's weight, whose factors may be multiplied in any order. */
tc_number tc_weighed(tc_math m, tc_number value, const tc_stencil *stencil, const tc_tap *tap);
/* A pixel of x, which is [images, channels, ...]. */
tc_number tc_pixel(const tc_array *x, int64_t image, int64_t channel, int64_t pixel);
tc_number tc_sampled(tc_math m, const tc_stencil *stencil, const tc_array *x, int64_t channel);

/* What the stencil with this number passes back in a channel, before the weights. */
typedef tc_number (*tc_share)(const void *context, int64_t stencil, int64_t channel);
/* The adjoint of tc_sampled. */
void tc_spread(tc_evaluation *e, tc_array *x_grad, const tc_stencil *stencils, int64_t count,
               tc_share share, const void *context);

#endif
