/* A normalization whose groups are lines, and its gradient, as sweeps. */
#ifndef TC_OMP_SWEEP_NORM_H
#define TC_OMP_SWEEP_NORM_H

#include "sweeping.h"

typedef struct statistics {
    float mean, r;
} statistics;

INLINE floats times_itself(floats x) {
    return x * x;
}

INLINE floats load_or(const float *array, int64_t at, int lanes, float otherwise) {
    return array ? load_lanes(TC_FLOAT32, array, at, lanes) : all_lanes(otherwise);
}

INLINE float mean_of_line(tc_dtype dtype, const tc_omp_lines *l, int64_t line) {
    float sum;
    FOLD_ALONG(sum, SUMMING, l->length, load_lanes(dtype, l->in[0], line * l->length + at, lanes));
    return sum / (float)l->length;
}

/* The second pass. It saves the statistics that are wanted. */
INLINE statistics measure_line(tc_dtype dtype, const tc_omp_lines *l, const tc_omp_groups *g,
                               int64_t line, float mean) {
    const void *x = element_of(dtype, l->in[0], line * l->length);
    float squares;
    FOLD_ALONG(squares, SUMMING, l->length, times_itself(load_lanes(dtype, x, at, lanes) - mean));
    const float variance = squares / (float)l->length, r = 1 / sqrtf(variance + g->epsilon);
    if (g->mean)
        g->mean[line] = mean;
    if (g->variance)
        g->variance[line] = variance;
    if (g->r)
        g->r[line] = r;
    return (statistics){mean, r};
}

INLINE void normalize_lanes(tc_dtype dtype, const tc_omp_lines *l, int64_t at, int lanes,
                            statistics s, floats scale, floats bias) {
    const floats x = load_looking(dtype, l->in[0], at, lanes, lines_ahead(dtype, 2, l->length));
    store_lanes(dtype, l->out, at, lanes, (x - s.mean) * s.r * scale + bias, l->streams);
}

INLINE void normalize_line(tc_dtype dtype, const tc_omp_lines *l, const tc_omp_groups *g,
                           int64_t line, statistics s) {
    int64_t first = line * l->length;
    int64_t channel = g->runs == 1 ? 0 : line % g->runs * (l->length / g->repeat);
    if (g->repeat == 1) {
        ALONG(l->length, normalize_lanes(dtype, l, first + at, lanes, s,
                                         load_or(g->scale, channel + at, lanes, 1),
                                         load_or(g->bias, channel + at, lanes, 0)));
        return;
    }
    for (; first < (line + 1) * l->length; first += g->repeat, channel++) {
        const floats scale = all_lanes(g->scale ? g->scale[channel] : 1);
        const floats bias = all_lanes(g->bias ? g->bias[channel] : 0);
        ALONG(g->repeat, normalize_lanes(dtype, l, first + at, lanes, s, scale, bias));
    }
}

INLINE void normalize_lines(tc_dtype dtype, tc_omp_lines l, tc_omp_groups g) {
    statistics s = {0};
    for (int64_t line = l.begin; line <= l.end; line++) {
        const float mean = line < l.end && g.centers ? mean_of_line(dtype, &l, line) : 0;
        if (line > l.begin)
            normalize_line(dtype, &l, &g, line - 1, s);
        if (line < l.end)
            s = measure_line(dtype, &l, &g, line, mean);
    }
}

INLINE void add_lanes(float *sums, int64_t at, int lanes, floats terms) {
    store_lanes(TC_FLOAT32, sums, at, lanes, load_lanes(TC_FLOAT32, sums, at, lanes) + terms,
                false);
}

/* x_grad = r·(h - (z·slope + offset)), where h is out_grad·scale and z is x standardized. */
INLINE void normalize_grad_line(tc_dtype dtype, const tc_omp_lines *l, const tc_omp_groups *g,
                                int64_t first, statistics s) {
    const int64_t ahead = lines_ahead(dtype, 1, l->length);
    floats slopes = {0}, offsets = {0};
    ALONG(l->length, {
        const floats z = (load_looking(dtype, l->in[0], first + at, lanes, ahead) - s.mean) * s.r;
        const floats out_grad = load_lanes(dtype, l->in[1], first + at, lanes);
        const floats h = out_grad * load_or(g->scale, at, lanes, 1);
        slopes += first_lanes(h * z, lanes, 0);
        offsets += h;
        add_lanes(g->scale_grad, at, lanes, out_grad * z);
        add_lanes(g->bias_grad, at, lanes, out_grad);
    });
    const float slope = across_lanes(SUMMING, slopes) / (float)l->length;
    const float offset = g->centers ? across_lanes(SUMMING, offsets) / (float)l->length : 0;
    ALONG(l->length, {
        const floats z = (load_lanes(dtype, l->in[0], first + at, lanes) - s.mean) * s.r;
        const floats h = load_looking(dtype, l->in[1], first + at, lanes, ahead) *
                         load_or(g->scale, at, lanes, 1);
        store_lanes(dtype, l->out, first + at, lanes, (h - (z * slope + offset)) * s.r, l->streams);
    });
}

INLINE void normalize_grad_lines(tc_dtype dtype, tc_omp_lines l, tc_omp_groups g) {
    memset(g.scale_grad, 0, (size_t)l.length * sizeof(float));
    memset(g.bias_grad, 0, (size_t)l.length * sizeof(float));
    for (int64_t line = l.begin; line < l.end; line++) {
        const statistics s = {g.mean ? g.mean[line] : 0,
                              g.r ? g.r[line] : 1 / sqrtf(g.variance[line] + g.epsilon)};
        normalize_grad_line(dtype, &l, &g, line * l.length, s);
    }
}

static void sweep_normalize(const tc_omp_lines *lines) {
    FOR_DTYPE(lines->dtype, normalize_lines, *lines, *(const tc_omp_groups *)lines->context);
}

static void sweep_normalize_grad(const tc_omp_lines *lines) {
    FOR_DTYPE(lines->dtype, normalize_grad_lines, *lines, *(const tc_omp_groups *)lines->context);
}

#endif
