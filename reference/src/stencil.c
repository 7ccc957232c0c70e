#include "stencil.h"

#include "selection.h"

/* ---- One axis ---- */

static int64_t whole(tc_real x) {
    uint64_t bits = 0;
    tc_truncate(TC_INT64, tc_real_binary(x), &bits);
    return (int64_t)bits;
}

tc_range tc_floors(tc_number position) {
    tc_interval floor = tc_floor(tc_real_number(tc_settle(position.re))).re;
    return (tc_range){whole(floor.low), whole(floor.high) + 1};
}

bool tc_is_located(tc_math m, tc_number position) {
    tc_interval p = tc_settle(position.re);
    return tc_is_finite(m, position) &&
           tc_real_compare(tc_real_add(p.high, tc_real_neg(p.low), MPFR_RNDU), tc_real_of_int(1)) <
               0;
}

void tc_add_tap(tc_axis_taps *taps, int64_t pixel, tc_number weight) {
    if (pixel >= 0 && pixel < taps->length)
        taps->at[taps->count++] = (tc_tap){pixel, tc_settle(weight.re)};
}

tc_axis_taps tc_linear_taps(tc_math m, tc_number position, int64_t length) {
    tc_axis_taps taps = {length};
    tc_range floors = tc_floors(position);
    for (int64_t pixel = floors.first; pixel <= floors.end; pixel++) {
        tc_number distance = tc_abs(tc_sub(m, position, tc_constant(pixel)));
        tc_add_tap(&taps, pixel, tc_max(tc_sub(m, tc_constant(1), distance), tc_constant(0)));
    }
    return taps;
}

tc_axis_taps tc_nearest_taps(tc_number position, int64_t length) {
    tc_axis_taps taps = {length};
    tc_interval nearest = tc_rint(tc_real_number(tc_settle(position.re))).re;
    int64_t first = whole(nearest.low), last = whole(nearest.high);
    for (int64_t pixel = first; pixel <= last; pixel++) {
        bool is_right = pixel == whole(nearest.exact);
        tc_interval weight = tc_constant(is_right).re;
        tc_add_tap(
            &taps, pixel,
            tc_real_number(first < last ? tc_hull(weight, tc_constant(!is_right).re) : weight));
    }
    return taps;
}

/* ---- Stencils ---- */

void tc_add_sample(tc_stencil *stencil, const tc_axis_taps *axes, tc_arena *arena) {
    int corners = 1;
    for (int d = 0; d < stencil->axes; d++)
        corners *= axes[d].count;
    for (int corner = 0; corner < corners; corner++) {
        tc_tap tap = axes[0].at[corner % axes[0].count];
        for (int d = 1, rest = corner / axes[0].count; d < stencil->axes; rest /= axes[d++].count) {
            const tc_tap *own = &axes[d].at[rest % axes[d].count];
            tap.pixel = tap.pixel * axes[d].length + own->pixel;
            tap.weight = tc_interval_mul(TC_UNDEFINED, tap.weight, own->weight);
        }
        TC_PUSH(arena, stencil->taps, stencil->count, tap);
    }
}

tc_number tc_weighed(tc_math m, tc_number value, const tc_stencil *stencil, const tc_tap *tap) {
    tc_number term = tc_mul(m, value, tc_real_number(tc_flushed(m, tap->weight)));
    for (int factor = 1; factor < stencil->axes; factor++)
        term.re = tc_owing(tc_settle(term.re), m.format);
    bool may_be_left_out = tc_interval_holds_zero(tap->weight) && !tc_is_finite(m, value);
    return may_be_left_out ? tc_either(m, term, tc_constant(0)) : term;
}

tc_number tc_pixel(const tc_array *x, int64_t image, int64_t channel, int64_t pixel) {
    return tc_load(x, image * x->tensor.strides[0] + channel * x->tensor.strides[1] + pixel);
}

tc_number tc_sampled(tc_math m, const tc_stencil *stencil, const tc_array *x, int64_t channel) {
    tc_sum sum = tc_sum_start(m);
    for (const tc_tap *tap = stencil->taps; tap < stencil->taps + stencil->count; tap++)
        tc_sum_add(&sum,
                   tc_weighed(m, tc_pixel(x, stencil->image, channel, tap->pixel), stencil, tap));
    return stencil->not_judged ? tc_not_judged(tc_sum_result(&sum)) : tc_sum_result(&sum);
}

/* ---- The adjoint ---- */

typedef struct use {
    int64_t stencil;
    const tc_tap *tap;
} use;

void tc_spread(tc_evaluation *e, tc_array *x_grad, const tc_stencil *stencils, int64_t count,
               tc_share share, const void *context) {
    const tc_type *type = tc_type_of(x_grad);
    const int64_t images = type->shape[0], channels = type->shape[1];
    const int64_t plane = tc_extent(type, 2, type->rank);
    bool *not_judged = TC_NEW(e->arena, bool, images);
    tc_picks picks = {0};
    use *uses = NULL;
    for (int64_t s = 0, used = 0; s < count; s++) {
        not_judged[stencils[s].image] |= stencils[s].not_judged;
        for (const tc_tap *tap = stencils[s].taps; tap < stencils[s].taps + stencils[s].count;
             tap++) {
            TC_PUSH(e->arena, uses, used, ((use){s, tap}));
            TC_PUSH(e->arena, picks.at, picks.count, stencils[s].image * plane + tap->pixel);
        }
    }
    tc_pickers pickers = tc_pickers_of(e, picks, images * plane);
    tc_number *shares = TC_NEW(e->arena, tc_number, count);
    for (int64_t c = 0; c < channels; c++) {
        for (int64_t s = 0; s < count; s++)
            shares[s] = share(context, s, c);
        for (int64_t at = 0; at < images * plane; at++) {
            tc_sum sum = tc_sum_start(e->m);
            for (int64_t link = pickers.first[at]; link; link = pickers.next[link - 1]) {
                const use *u = &uses[link - 1];
                /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a link is a use */
                const int64_t s = u->stencil;
                tc_sum_add(&sum, tc_weighed(e->m, shares[s], &stencils[s], u->tap));
            }
            tc_number total = tc_sum_result(&sum);
            tc_store(x_grad, (at / plane * channels + c) * plane + at % plane,
                     not_judged[at / plane] ? tc_not_judged(total) : total);
        }
    }
}
