/* Formulas that need a whole line at once: folds, and ops along an axis. */
#ifndef TC_OMP_LINEWISE_H
#define TC_OMP_LINEWISE_H

#include "pointwise.h"
#include "sweep_softmax.h"

#define PLUS(a, b) ((element)((a) + (b)))
#define EITHER(a, b) ((element)((a) | (b)))
#define LARGER(a, b) ((b) > (a) ? (b) : (a)) /* passes over a NaN in b */

/* Combines `term`, an expression of i, over [0, length) into `total`, which holds the identity.
 * The number of lanes, and so the order, is the same in every instruction set. */
#define FOLD(total, combine, term)                                                                 \
    do {                                                                                           \
        enum { WAYS = 64 / sizeof(element) };                                                      \
        const int64_t whole = length - length % WAYS;                                              \
        if (whole) {                                                                               \
            element lanes[WAYS];                                                                   \
            SIMD for (int lane = 0; lane < WAYS; lane++) lanes[lane] = (total);                    \
            for (int64_t first = 0; first < whole; first += WAYS) {                                \
                SIMD for (int lane = 0; lane < WAYS; lane++) {                                     \
                    const int64_t i = first + lane;                                                \
                    lanes[lane] = combine(lanes[lane], term);                                      \
                }                                                                                  \
            }                                                                                      \
            UNROLLED for (int half = WAYS / 2; half > 0; half /= 2) {                              \
                for (int lane = 0; lane < half; lane++)                                            \
                    lanes[lane] = combine(lanes[lane], lanes[lane + half]);                        \
            }                                                                                      \
            (total) = lanes[0];                                                                    \
        }                                                                                          \
        for (int64_t i = whole; i < length; i++)                                                   \
            (total) = combine(total, term);                                                        \
    } while (0)

/* Runs the statements once per line, with out, xs and ys at its start. */
#define EACH_LINE(...)                                                                             \
    const int64_t length = span->length;                                                           \
    for (int64_t done = 0; done < count;                                                           \
         done += length, out += length, xs += length, ys += length) {                              \
        __VA_ARGS__;                                                                               \
    }

#define FOLD_LINES(parts, combine)                                                                 \
    const int64_t length = span->length;                                                           \
    for (int64_t done = 0; done < count; done += length, xs += length * (parts)) {                 \
        for (int part = 0; part < (parts); part++) {                                               \
            element total = 0;                                                                     \
            FOLD(total, combine, xs[i * (parts) + part]);                                          \
            *out++ = total;                                                                        \
        }                                                                                          \
    }

static void sum_lines(const tc_omp_span *span) {
    WITH_ARRAYS(TC_ONLY(TC_BOOL), uint8_t, FOLD_LINES(1, EITHER));
    WITH_ARRAYS(TC_ONLY(TC_UINT8) | TC_ONLY(TC_INT8), uint8_t, FOLD_LINES(1, PLUS));
    WITH_ARRAYS(TC_ONLY(TC_INT16), uint16_t, FOLD_LINES(1, PLUS));
    WITH_ARRAYS(TC_ONLY(TC_INT32), uint32_t, FOLD_LINES(1, PLUS));
    WITH_ARRAYS(TC_ONLY(TC_INT64), uint64_t, FOLD_LINES(1, PLUS));
    WITH_FLOATS(FOLD_LINES(1, PLUS));
    WITH_COMPLEX_PARTS(FOLD_LINES(2, PLUS));
}

static void subtract_maximum(const tc_omp_span *span) {
    WITH_FLOATS(EACH_LINE({
        element maximum = -INFINITY;
        FOLD(maximum, LARGER, xs[i]);
        SIMD for (int64_t i = 0; i < length; i++) out[i] = xs[i] - maximum;
    }));
}

static void divide_by_sum(const tc_omp_span *span) {
    WITH_FLOATS(EACH_LINE({
        element sum = 0;
        FOLD(sum, PLUS, xs[i]);
        const element reciprocal = 1 / sum;
        SIMD for (int64_t i = 0; i < length; i++) out[i] = xs[i] * reciprocal;
    }));
}

/* exp runs across all lines at once, so short lines fill its vectors too. A NaN reaches its whole
 * line through the sum. */
static void softmax(const tc_omp_span *span) {
    tc_omp_span in_place = *span;
    in_place.in[0] = span->out;
    subtract_maximum(span);
    exponential(&in_place);
    divide_by_sum(&in_place);
}

static void softmax_grad(const tc_omp_span *span) {
    WITH_FLOATS(EACH_LINE({
        element dot = 0;
        FOLD(dot, PLUS, xs[i] * ys[i]);
        SIMD for (int64_t i = 0; i < length; i++) out[i] = ys[i] * (xs[i] - dot);
    }));
}

/* The powers pass through `out`, which is apart from x since the op has no in-place form. */
static void log_softmax(const tc_omp_span *span) {
    tc_omp_span in_place = *span;
    in_place.in[0] = span->out;
    subtract_maximum(span);
    exponential(&in_place);
    WITH_FLOATS(EACH_LINE({
        element maximum = -INFINITY, sum = 0;
        FOLD(maximum, LARGER, xs[i]);
        FOLD(sum, PLUS, out[i]);
        const element log_sum = (element)log(sum);
        SIMD for (int64_t i = 0; i < length; i++) out[i] = xs[i] - maximum - log_sum;
    }));
}

static void log_softmax_grad(const tc_omp_span *span) {
    exponential(span);
    WITH_FLOATS(EACH_LINE({
        element sum = 0;
        FOLD(sum, PLUS, ys[i]);
        SIMD for (int64_t i = 0; i < length; i++) out[i] = ys[i] - out[i] * sum;
    }));
}

static const tc_omp_recipe linewise[] = {
    {"softmax", TC_FLOATS, {{softmax, {"x"}}}, .sweep = sweep_softmax},
    {"softmax_grad", TC_FLOATS, {{softmax_grad, {"out_grad", "out"}}}, .sweep = sweep_softmax_grad},
    {"log_softmax", TC_FLOATS, {{log_softmax, {"x"}}}},
    {"log_softmax_grad", TC_FLOATS, {{log_softmax_grad, {"out", "out_grad"}}}},
    {0},
};

#endif
