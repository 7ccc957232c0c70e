/* An image sampled at the points of a grid. */
#include "vision.h"

/* One coordinate of the grid, on its axis of x. */
typedef struct place {
    int64_t length;
    tc_number position;
    tc_number slope; /* of the position, by the coordinate */
    bool is_located, is_on_a_kink;
} place;

/* Mirrors a position at -o and at 2h - o. That brings no two positions further apart. */
static void reflect(tc_math m, place *p, tc_number h, tc_number o) {
    tc_interval from_edge = tc_settle(tc_add(m, p->position, o).re);
    tc_real period = tc_real_mul(h.re.exact, tc_real_of_int(4), MPFR_RNDN);
    tc_real rest = tc_real_binary_op(mpfr_remainder, from_edge.exact, period, MPFR_RNDN);
    tc_interval folded = tc_point(tc_real_abs(rest));
    if (!from_edge.is_point)
        folded = tc_widen(
            folded,
            tc_real_max(tc_real_add(from_edge.high, tc_real_neg(from_edge.exact), MPFR_RNDU),
                        tc_real_add(from_edge.exact, tc_real_neg(from_edge.low), MPFR_RNDU)));
    p->is_located =
        p->is_located && tc_is_below(tc_abs(p->position), tc_constant(1 << 20)) == TC_ALWAYS;
    p->position = tc_sub(m, tc_real_number(folded), o);
    p->slope = tc_real_sign(rest) < 0 ? tc_neg(m, p->slope) : p->slope;
}

static void clamp_to_the_image(place *p) {
    tc_number first = tc_constant(0), last = tc_constant(p->length - 1);
    bool is_clamped =
        tc_is_below(p->position, first) == TC_ALWAYS || tc_is_below(last, p->position) == TC_ALWAYS;
    bool is_free =
        tc_is_below(first, p->position) == TC_ALWAYS && tc_is_below(p->position, last) == TC_ALWAYS;
    p->is_on_a_kink = !is_clamped && !is_free;
    p->slope = is_clamped ? tc_constant(0) : p->slope;
    p->position = within(p->position, 0, p->length - 1);
}

static place locate(const tc_evaluation *e, tc_number g, int64_t length) {
    const tc_math m = e->m;
    bool aligned = tc_call_int(e->call, "align_corners");
    tc_number h = half_of(tc_count(m, length - aligned)), o = half_of(tc_constant(!aligned));
    place p = {length,
               tc_either(m, tc_sub(m, tc_mul(m, tc_add(m, g, tc_constant(1)), h), o),
                         tc_add(m, tc_mul(m, g, h), tc_sub(m, h, o))),
               h};
    p.is_located = tc_is_finite(m, p.position);
    bool moves = length > aligned;
    if (moves && tc_call_is(e->call, "padding_mode", "reflection"))
        reflect(m, &p, h, o);
    if (moves && !tc_call_is(e->call, "padding_mode", "zeros"))
        clamp_to_the_image(&p);
    p.position = within(p.position, -2, length + 1); /* no pixel is in reach from there */
    p.is_located = p.is_located && tc_is_located(m, p.position);
    return p;
}

/* A point of the grid, with the axes of x outermost first. */
typedef struct point {
    place places[3];
    tc_axis_taps taps[3];
    tc_stencil stencil;
} point;

static int64_t points_per_image(const tc_evaluation *e) {
    const tc_type *grid = tc_type_of(tc_operand(e, "grid"));
    return tc_extent(grid, 1, grid->rank - 1);
}

static point point_at(const tc_evaluation *e, int64_t number) {
    const tc_type *x = tc_type_of(tc_operand(e, "x"));
    const int axes = x->rank - 2;
    point p = {.stencil = {number / points_per_image(e), axes}};
    for (int d = 0; d < axes && tc_numel(x); d++) {
        tc_number g = tc_load(tc_operand(e, "grid"), number * axes + axes - 1 - d);
        place at = p.places[d] = locate(e, g, x->shape[2 + d]);
        if (!at.is_located)
            p.stencil.not_judged = true;
        else if (tc_call_is(e->call, "mode", "nearest"))
            p.taps[d] = tc_nearest_taps(at.position, at.length);
        else
            p.taps[d] = tc_linear_taps(e->m, at.position, at.length);
    }
    tc_add_sample(&p.stencil, p.taps, e->arena);
    return p;
}

void tc_evaluate_grid_sample(tc_evaluation *e) {
    const int64_t channels = channels_of(e), per_image = points_per_image(e);
    for (int64_t i = 0; i * channels < tc_length(e->outputs[0]); i++) {
        tc_stencil stencil = point_at(e, i).stencil;
        for (int64_t c = 0; c < channels; c++)
            tc_store(e->outputs[0], output_at(i, per_image, c, channels),
                     tc_sampled(e->m, &stencil, tc_operand(e, "x"), c));
    }
}

static tc_number gradient_of_point(const void *context, int64_t number, int64_t channel) {
    const tc_evaluation *e = context;
    return tc_load(tc_operand(e, "out_grad"),
                   output_at(number, points_per_image(e), channel, channels_of(e)));
}

/* Kernels may subtract neighbours first, and multiply out_grad by pixels that are outside. */
static tc_number slope_along(const tc_evaluation *e, int64_t number, point p, int axis) {
    const tc_math m = e->m;
    const place *at = &p.places[axis];
    if (p.stencil.not_judged)
        return tc_not_judged(tc_constant(0));
    if (at->length == 0 || tc_call_is(e->call, "mode", "nearest"))
        return tc_constant(0);
    tc_range floors = tc_floors(at->position);
    bool is_judged = !at->is_on_a_kink && floors.end - floors.first == 1;
    p.taps[axis].count = 0;
    tc_add_tap(&p.taps[axis], floors.first, tc_constant(-1));
    tc_add_tap(&p.taps[axis], floors.first + 1, tc_constant(1));
    tc_stencil rise = {p.stencil.image, p.stencil.axes};
    tc_add_sample(&rise, p.taps, e->arena);
    tc_sum sum = tc_sum_start(m);
    for (int64_t c = 0; c < channels_of(e); c++) {
        tc_number g = gradient_of_point(e, number, c);
        is_judged = is_judged && tc_is_finite(m, g);
        for (const tc_tap *tap = rise.taps; tap < rise.taps + rise.count; tap++) {
            tc_number x = tc_pixel(tc_operand(e, "x"), rise.image, c, tap->pixel);
            is_judged = is_judged && tc_is_finite(m, tc_add(m, x, x));
            tc_sum_add_product(&sum, tc_weighed(m, x, &rise, tap), g);
        }
    }
    tc_number slope = tc_mul(m, tc_sum_result(&sum), at->slope);
    return is_judged ? slope : tc_not_judged(slope);
}

void tc_evaluate_grid_sample_grad(tc_evaluation *e) {
    const tc_type *grid = tc_type_of(tc_operand(e, "grid"));
    const int axes = grid->rank - 2;
    const int64_t points = tc_numel(grid) / axes;
    tc_array *x_grad = tc_output(e, "x_grad"), *grid_grad = tc_output(e, "grid_grad");
    tc_stencil *stencils = TC_NEW(e->arena, tc_stencil, points);
    for (int64_t i = 0; i < points; i++) {
        point p = point_at(e, i);
        stencils[i] = p.stencil;
        for (int d = 0; d < axes && grid_grad; d++)
            tc_store(grid_grad, i * axes + axes - 1 - d, slope_along(e, i, p, d));
    }
    if (x_grad)
        tc_spread(e, x_grad, stencils, points, gradient_of_point, e);
}
