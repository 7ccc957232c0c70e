/* Boxes cut into bins, each the mean of some samples. */
#include "vision.h"

#include <inttypes.h>
#include <math.h>

/* The bins of all boxes, in the order of out. */
typedef struct bins {
    const tc_evaluation *e;
    int64_t per_box, count;
    tc_stencil *stencils;
    int64_t *samples; /* per box: what the sum of a bin is divided by */
} bins;

/* A box along one axis of x. */
typedef struct side {
    int64_t length, bins;
    tc_number start, bin;
    double samples; /* per bin; they may be too many for an integer */
    bool is_judged;
} side;

static double as_double(tc_real x) {
    uint64_t bits = tc_encode(TC_FLOAT64, tc_real_binary(x));
    return tc_part_as_double(TC_FLOAT64, &bits, 0);
}

/* The quotient is exact here: a rounded one lands on no integer that the exact one is above. */
static double samples_in(tc_real size, int64_t parts) {
    tc_real bin = tc_real_binary_op(mpfr_div, size, tc_real_of_int(parts), MPFR_RNDU);
    return fmax(0, as_double(tc_real_unary(mpfr_rint_ceil, bin, MPFR_RNDN)));
}

static side side_of(const tc_evaluation *e, int64_t box, bool is_vertical) {
    const tc_math m = e->m;
    const tc_array *boxes = tc_operand(e, "boxes");
    bool aligned = tc_call_int(e->call, "aligned");
    tc_number scale = float32_attribute(e, tc_call_real(e->call, "spatial_scale"));
    tc_number shift = half_of(tc_constant(aligned));
    tc_number start = tc_sub(m, tc_mul(m, tc_load(boxes, 4 * box + is_vertical), scale), shift);
    tc_number end = tc_sub(m, tc_mul(m, tc_load(boxes, 4 * box + 2 + is_vertical), scale), shift);
    tc_number size = settled(tc_sub(m, end, start));
    size = aligned ? size : tc_max(size, tc_constant(1));
    side s = {tc_type_of(tc_operand(e, "x"))->shape[is_vertical ? 2 : 3],
              tc_call_int(e->call, is_vertical ? "pooled_height" : "pooled_width"), start,
              .samples = (double)tc_call_int(e->call, "sampling_ratio"), .is_judged = true};
    s.bin = tc_div(m, size, tc_count(m, s.bins));
    if (s.samples <= 0) {
        s.samples = samples_in(size.re.exact, s.bins);
        s.is_judged = samples_in(size.re.low, s.bins) == samples_in(size.re.high, s.bins);
    }
    return s;
}

static tc_axis_taps sample_taps(tc_math m, side *s, int64_t bin, int64_t sample) {
    tc_number k = tc_count(m, bin), n = tc_count(m, (int64_t)s->samples);
    tc_number middle = half_of(tc_count(m, 2 * sample + 1));
    tc_number position =
        tc_either(m,
                  tc_add(m, tc_add(m, s->start, tc_mul(m, k, s->bin)),
                         tc_div(m, tc_mul(m, middle, s->bin), n)),
                  tc_add(m, s->start, tc_mul(m, s->bin, tc_add(m, k, tc_div(m, middle, n)))));
    tc_truth before = tc_is_below(position, tc_constant(-1));
    tc_truth after = tc_is_below(tc_constant(s->length), position);
    if (before == TC_ALWAYS || after == TC_ALWAYS || s->length == 0)
        return (tc_axis_taps){s->length};
    position = within(position, 0, s->length - 1);
    if (!tc_is_located(m, position)) {
        s->is_judged = false;
        return (tc_axis_taps){s->length};
    }
    tc_axis_taps taps = tc_linear_taps(m, position, s->length);
    if (tc_floors(position).end == s->length)
        tc_add_tap(&taps, s->length - 1, tc_constant(0));
    for (int i = 0; i < taps.count && (before == TC_MAYBE || after == TC_MAYBE); i++)
        taps.at[i].weight = tc_hull(taps.at[i].weight, tc_constant(0).re);
    return taps;
}

/* Those of every sample along a side, bin by bin. */
static const tc_axis_taps *taps_along(const tc_evaluation *e, side *s) {
    int64_t samples = (int64_t)s->samples;
    tc_axis_taps *taps = TC_NEW(e->arena, tc_axis_taps, s->bins * samples);
    for (int64_t i = 0; i < s->bins * samples; i++)
        taps[i] = sample_taps(e->m, s, i / samples, i % samples);
    return taps;
}

static void cut_box(bins *all, int64_t box, int64_t image, side tall, side wide) {
    const tc_evaluation *e = all->e;
    if (tall.samples == 0 || wide.samples == 0)
        tall.samples = wide.samples = 0;
    const int64_t rows = (int64_t)tall.samples, columns = (int64_t)wide.samples;
    const tc_axis_taps *down = taps_along(e, &tall), *across = taps_along(e, &wide);
    all->samples[box] = rows ? rows * columns : 1;
    for (int64_t bin = 0; bin < all->per_box; bin++) {
        tc_stencil *stencil = &all->stencils[all->count++];
        *stencil = (tc_stencil){image, 2, !tall.is_judged || !wide.is_judged};
        for (int64_t i = 0; i < rows * columns; i++)
            tc_add_sample(stencil,
                          (tc_axis_taps[]){down[bin / wide.bins * rows + i / columns],
                                           across[bin % wide.bins * columns + i % columns]},
                          e->arena);
    }
}

/* The image of each box, or NULL if the call is refused. */
static const int64_t *images_of_boxes(tc_evaluation *e) {
    const tc_array *boxes = tc_operand(e, "boxes"), *counts = tc_operand(e, "boxes_num");
    const int64_t total = tc_type_of(boxes)->shape[0];
    int64_t *images = TC_NEW(e->arena, int64_t, total + 1);
    int64_t box = 0;
    bool adds_up = true, is_finite = true;
    for (int64_t image = 0; adds_up && image < tc_type_of(tc_operand(e, "x"))->shape[0]; image++) {
        int64_t own = counts ? (int64_t)tc_load(counts, image).integer
                             : tc_sequence_start(&boxes->tensor, image + 1) - box;
        adds_up = own >= 0 && own <= total - box;
        while (adds_up && own-- > 0)
            images[box++] = image;
    }
    for (int64_t i = 0; i < tc_length(boxes); i++)
        is_finite = is_finite && tc_real_is_finite(tc_load(boxes, i).re.exact);
    if (!adds_up || box != total)
        tc_refuse_data(e, TC_INVALID_ARGUMENT, 6, "boxes_num does not count %" PRId64 " boxes",
                       total);
    else if (!is_finite)
        tc_refuse_data(e, TC_INVALID_ARGUMENT, 6, "a box is not finite");
    return e->error->kind ? NULL : images;
}

static bins bins_of(tc_evaluation *e, const tc_type *out) {
    enum { TAPS = 4, CHANNELS_AT_LEAST = 32 }; /* few channels still cost a stencil's memory */
    const int64_t *images = images_of_boxes(e);
    const int64_t boxes = images && tc_numel(out) ? out->shape[0] : 0;
    bins all = {e, tc_extent(out, 2, 4), .samples = TC_NEW(e->arena, int64_t, boxes)};
    all.stencils = TC_NEW(e->arena, tc_stencil, boxes * all.per_box);
    double terms = 0;
    for (int64_t box = 0; box < boxes && !e->too_costly; box++) {
        side tall = side_of(e, box, true), wide = side_of(e, box, false);
        terms += TAPS * tall.samples * wide.samples * (double)all.per_box *
                 fmax((double)out->shape[1], CHANNELS_AT_LEAST);
        e->too_costly = !(terms <= TC_MAX_TERMS);
        if (!e->too_costly)
            cut_box(&all, box, images[box], tall, wide);
    }
    return all;
}

void tc_evaluate_roi_align(tc_evaluation *e) {
    const bins all = bins_of(e, tc_type_of(e->outputs[0]));
    const int64_t channels = channels_of(e);
    for (int64_t i = 0; i < all.count; i++) {
        e->terms = all.stencils[i].count > e->terms ? all.stencils[i].count : e->terms;
        for (int64_t c = 0; c < channels; c++)
            tc_store(e->outputs[0], output_at(i, all.per_box, c, channels),
                     tc_over_count(e->m, tc_sampled(e->m, &all.stencils[i], tc_operand(e, "x"), c),
                                   all.samples[i / all.per_box]));
    }
}

static tc_number gradient_of_sample(const void *context, int64_t bin, int64_t channel) {
    const bins *all = context;
    int64_t at = output_at(bin, all->per_box, channel, channels_of(all->e));
    return tc_over_count(all->e->m, tc_load(tc_operand(all->e, "out_grad"), at),
                         all->samples[bin / all->per_box]);
}

void tc_evaluate_roi_align_grad(tc_evaluation *e) {
    const bins all = bins_of(e, tc_type_of(tc_operand(e, "out_grad")));
    tc_spread(e, e->outputs[0], all.stencils, all.count, gradient_of_sample, &all);
}
