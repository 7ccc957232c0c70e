/* Convolutions. Each of the image, the filter and the features is a sum of products of the other
 * two, so every op and every gradient is one of three functions. */
#include "formula.h"

#include <tc/windows.h>

enum { OUTSIDE = -1 };

typedef struct convolution {
    tc_convolution shape;
    int64_t pixels, taps, windows; /* in a channel of the image, the filter and the features */
    const tc_array *image, *filter, *features;
    tc_math m;
} convolution;

/* ---- Indices ---- */

/* An element of the image or the features. `channel` counts within the group. */
typedef struct site {
    int64_t sample, group, channel, place;
} site;

static int64_t index_of(const convolution *c, site at, int64_t channels, int64_t places) {
    if (at.place == OUTSIDE)
        return OUTSIDE;
    int64_t channel = at.group * channels + at.channel;
    channels *= c->shape.groups;
    return c->shape.channels_last ? (at.sample * places + at.place) * channels + channel
                                  : (at.sample * channels + channel) * places + at.place;
}

static site site_of(const convolution *c, int64_t index, int64_t channels, int64_t places) {
    int64_t all = channels * c->shape.groups;
    int64_t channel = c->shape.channels_last ? index % all : index / places % all;
    return (site){index / places / all, channel / channels, channel % channels,
                  c->shape.channels_last ? index / all % places : index % places};
}

static int64_t in_image(const convolution *c, site at) {
    return index_of(c, at, c->shape.channels, c->pixels);
}

static int64_t in_features(const convolution *c, site at) {
    return index_of(c, at, c->shape.filters, c->windows);
}

static int64_t in_filter(const convolution *c, int64_t group, int64_t filter, int64_t channel,
                         int64_t tap) {
    return ((group * c->shape.filters + filter) * c->shape.channels + channel) * c->taps + tap;
}

/* The pixel under one tap of a window, or OUTSIDE if that is padding. */
static int64_t pixel_under(const convolution *c, int64_t window, int64_t tap) {
    int64_t pixel = 0;
    int64_t step = 1;
    for (int d = TC_WIDTH; d >= TC_DEPTH; d--) {
        const tc_slide *s = &c->shape.axes[d];
        int64_t at = window % s->count * s->stride + tap % s->size * s->dilation - s->before;
        if (at < 0 || at >= s->length)
            return OUTSIDE;
        pixel += at * step;
        step *= s->length;
        window /= s->count;
        tap /= s->size;
    }
    return pixel;
}

/* The window that has this tap on the pixel, or OUTSIDE if there is none. */
static int64_t window_over(const convolution *c, int64_t pixel, int64_t tap) {
    int64_t window = 0;
    int64_t step = 1;
    for (int d = TC_WIDTH; d >= TC_DEPTH; d--) {
        const tc_slide *s = &c->shape.axes[d];
        int64_t start = s->before + pixel % s->length - tap % s->size * s->dilation;
        if (start < 0 || start % s->stride || start / s->stride >= s->count)
            return OUTSIDE;
        window += start / s->stride * step;
        step *= s->count;
        pixel /= s->length;
        tap /= s->size;
    }
    return window;
}

/* ---- A dot product, whole or in parts that are added into the output (rule conv2d.8) ---- */

typedef struct dot {
    tc_math m;
    bool has_parts; /* a part that keeps float32 is only another order of the whole */
    bool may_be_nan;
    tc_sum whole, part, parts;
} dot;

static dot dot_start(tc_math m, bool in_parts) {
    tc_sum empty = tc_sum_start(m);
    return (dot){m,     in_parts && m.format != tc_wide(m).format,
                 false, empty,
                 empty, tc_sum_start_in_output(m)};
}

/* Adds a[i]·b[j], where a[OUTSIDE] is a zero that may be skipped (rule conv2d.7). */
static void dot_add(dot *d, const tc_array *a, int64_t i, const tc_array *b, int64_t j) {
    tc_number factor = tc_load(b, j);
    if (i == OUTSIDE) {
        d->may_be_nan = d->may_be_nan || !tc_is_finite(d->m, factor);
        return;
    }
    tc_number term = tc_mul(tc_wide(d->m), tc_load(a, i), factor);
    tc_sum_add(&d->whole, term);
    if (d->has_parts)
        tc_sum_add(&d->part, term);
}

static void dot_end_part(dot *d) {
    if (!d->has_parts || d->part.re.count == 0)
        return;
    tc_sum_add(&d->parts, tc_rounded(d->m, tc_sum_result(&d->part)));
    d->part = tc_sum_start(d->m);
}

static tc_number dot_result(const dot *d) {
    tc_number result = tc_sum_result(&d->whole);
    if (d->has_parts)
        result = tc_either(d->m, result, tc_sum_result(&d->parts));
    return d->may_be_nan ? tc_either(d->m, result, tc_real_number(tc_point((tc_real){0}))) : result;
}

/* ---- One element of each tensor ---- */

static tc_number feature(const convolution *c, int64_t index) {
    const site at = site_of(c, index, c->shape.filters, c->windows);
    dot d = dot_start(c->m, false);
    for (int64_t tap = 0; tap < c->taps; tap++) {
        site from = {at.sample, at.group, 0, pixel_under(c, at.place, tap)};
        for (; from.channel < c->shape.channels; from.channel++)
            dot_add(&d, c->image, in_image(c, from), c->filter,
                    in_filter(c, at.group, at.channel, from.channel, tap));
    }
    return dot_result(&d);
}

static tc_number pixel(const convolution *c, int64_t index) {
    const site at = site_of(c, index, c->shape.channels, c->pixels);
    dot d = dot_start(c->m, true);
    for (int64_t tap = 0; tap < c->taps; tap++) {
        site from = {at.sample, at.group, 0, window_over(c, at.place, tap)};
        for (; from.channel < c->shape.filters; from.channel++)
            dot_add(&d, c->features, in_features(c, from), c->filter,
                    in_filter(c, at.group, from.channel, at.channel, tap));
        dot_end_part(&d);
    }
    return dot_result(&d);
}

static tc_number weight(const convolution *c, int64_t index) {
    const int64_t tap = index % c->taps;
    const int64_t channel = index / c->taps % c->shape.channels;
    const int64_t filter = index / c->taps / c->shape.channels;
    dot d = dot_start(c->m, true);
    for (int64_t sample = 0; sample < c->shape.batch; sample++) {
        site at = {sample, filter / c->shape.filters, filter % c->shape.filters, 0};
        for (; at.place < c->windows; at.place++) {
            site from = {sample, at.group, channel, pixel_under(c, at.place, tap)};
            dot_add(&d, c->image, in_image(c, from), c->features, in_features(c, at));
        }
        dot_end_part(&d);
    }
    return dot_result(&d);
}

/* ---- The ops ---- */

/* `result` stands for the output of the forward op. */
static convolution convolution_of(tc_evaluation *e, const tc_array *result) {
    convolution c = {tc_convolution_of(e->call), 1, 1, 1, .m = e->m};
    const tc_array *input = tc_listed(e->call->inputs, 0);
    c.image = c.shape.transposed ? result : input;
    c.filter = tc_operand(e, "filter");
    c.features = c.shape.transposed ? input : result;
    for (const tc_slide *s = c.shape.axes; s < c.shape.axes + TC_SPATIAL_AXES; s++) {
        c.pixels *= s->length;
        c.taps *= s->size;
        c.windows *= s->count;
    }
    const int64_t places = c.pixels > c.windows ? c.pixels : c.windows;
    e->too_costly =
        tc_is_whole(e->outputs[0]) &&
        (double)c.shape.batch * (double)places * (double)tc_length(c.filter) > TC_MAX_TERMS;
    return c;
}

static void fill(const tc_evaluation *e, int output, const convolution *c,
                 tc_number (*element)(const convolution *c, int64_t index)) {
    tc_array *out = e->outputs[output];
    for (int64_t i = out->window.first;
         e->call->wanted[output] && !e->too_costly && i < out->window.end; i++)
        tc_store(out, i, element(c, i));
}

static void convolve(tc_evaluation *e) {
    const convolution c = convolution_of(e, e->outputs[0]);
    e->terms = c.taps * (c.shape.transposed ? c.shape.filters : c.shape.channels);
    fill(e, 0, &c, c.shape.transposed ? pixel : feature);
}

static void convolve_grad(tc_evaluation *e) {
    const convolution c = convolution_of(e, tc_operand(e, "out_grad"));
    fill(e, 0, &c, c.shape.transposed ? feature : pixel);
    fill(e, 1, &c, weight);
}

const tc_definition tc_conv_definitions[] = {
    {"conv2d", convolve, .has_windows = true},
    {"conv2d_grad", convolve_grad, .has_windows = true},
    {"depthwise_conv2d", convolve, .has_windows = true},
    {"depthwise_conv2d_grad", convolve_grad, .has_windows = true},
    {"conv3d", convolve},
    {"conv3d_grad", convolve_grad},
    {"conv2d_transpose", convolve},
    {"conv2d_transpose_grad", convolve_grad},
    {0},
};
