/* softmax and its gradient as sweeps. */
#ifndef TC_OMP_SWEEP_SOFTMAX_H
#define TC_OMP_SWEEP_SOFTMAX_H

#include "sweeping.h"

/* Leaves e^(x - maximum) in l->work, and gives its sum, through which a NaN reaches the line. */
INLINE float exponentiate(tc_dtype dtype, const tc_omp_lines *l, const void *x, float maximum) {
    floats sums = {0};
    ALONG(l->length, {
        const floats power = vector_exp(
            load_looking(dtype, x, at, lanes, lines_ahead(dtype, 1, l->length)) - maximum);
        store_lanes(TC_FLOAT32, l->work, at, lanes, power, false);
        sums += first_lanes(power, lanes, 0);
    });
    return across_lanes(SUMMING, sums);
}

INLINE void softmax_lines(tc_dtype dtype, tc_omp_lines l) {
    float maximum = 0, reciprocal = 0;
    for (int64_t line = l.begin; line <= l.end; line++) {
        const void *x = element_of(dtype, l.in[0], line * l.length);
        if (line < l.end)
            FOLD_ALONG(maximum, GREATEST, l.length, load_lanes(dtype, x, at, lanes));
        if (line > l.begin)
            ALONG(l.length,
                  store_lanes(dtype, l.out, (line - 1) * l.length + at, lanes,
                              load_lanes(TC_FLOAT32, l.work, at, lanes) * reciprocal, l.streams));
        if (line < l.end)
            reciprocal = 1 / exponentiate(dtype, &l, x, maximum);
    }
}

/* The inputs are out_grad and out. */
INLINE void softmax_grad_lines(tc_dtype dtype, tc_omp_lines l) {
    const int64_t ahead = lines_ahead(dtype, 2, l.length);
    float dot = 0, next_dot = 0;
    for (int64_t line = l.begin; line <= l.end; line++, dot = next_dot) {
        const int64_t next = line * l.length, first = next - l.length;
        if (line < l.end)
            FOLD_ALONG(next_dot, SUMMING, l.length,
                       load_looking(dtype, l.in[0], next + at, lanes, ahead) *
                           load_lanes(dtype, l.in[1], next + at, lanes));
        if (line > l.begin)
            ALONG(l.length, {
                const floats g = load_lanes(dtype, l.in[0], first + at, lanes);
                const floats y = load_looking(dtype, l.in[1], first + at, lanes, ahead);
                store_lanes(dtype, l.out, first + at, lanes, y * (g - dot), l.streams);
            });
    }
}

static void sweep_softmax(const tc_omp_lines *lines) {
    FOR_DTYPE(lines->dtype, softmax_lines, *lines);
}

static void sweep_softmax_grad(const tc_omp_lines *lines) {
    FOR_DTYPE(lines->dtype, softmax_grad_lines, *lines);
}

#endif
