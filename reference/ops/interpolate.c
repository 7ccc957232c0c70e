/* Resizing images. Each axis has a table of taps: the pixels of x that an output pixel may read. */
#include "formula.h"

#include <tc/infer.h>
#include <tc/resize.h>

/* Rounding a position decides between the pixels from `low` to `high`. They are mostly the same. */
typedef struct tap {
    int64_t pixel, low, high;
    tc_number position; /* for bilinear_interp */
} tap;

typedef struct axis {
    int64_t from, to; /* lengths */
    double scale;     /* 0 unless it gives the ratio */
    tap *taps;
} axis;

/* x as [outer, depth, height, width, inner]. An image of rank 4 has depth 1. */
enum { DEPTH, HEIGHT, WIDTH, AXES };
typedef struct resizing {
    int64_t inner;
    axis axes[AXES];
    bool align_corners, half_pixel;
} resizing;

typedef struct place {
    int64_t outer, at[AXES], inner;
} place;

static place place_of(const resizing *r, int64_t index, bool in_output) {
    place p = {.inner = index % r->inner};
    p.outer = index / r->inner;
    for (int d = WIDTH; d >= DEPTH; d--) {
        int64_t length = in_output ? r->axes[d].to : r->axes[d].from;
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an empty tensor has no index */
        p.at[d] = p.outer % length;
        p.outer /= length;
    }
    return p;
}

static int64_t index_of(const resizing *r, place p, bool in_output) {
    int64_t index = p.outer;
    for (int d = DEPTH; d <= WIDTH; d++)
        index = index * (in_output ? r->axes[d].to : r->axes[d].from) + p.at[d];
    return index * r->inner + p.inner;
}

/* ---- Positions ---- */

static tc_real real_of(double value) {
    return tc_real_of(tc_decode(TC_FLOAT64, tc_get_bits(TC_FLOAT64, &value, 0)));
}

/* TC_UNDEFINED leaves it exact. */
static tc_real rounded_to(tc_dtype format, tc_real x) {
    return format == TC_UNDEFINED
               ? x
               : tc_real_of(tc_decode(format, tc_encode(format, tc_real_binary(x))));
}

static tc_real quotient(tc_real a, tc_real b) {
    return tc_real_binary_op(mpfr_div, a, b, MPFR_RNDN);
}

/* The pixel in which a position that is not negative lies. */
static int64_t pixel_at(const axis *a, tc_real position) {
    uint64_t pixel = 0;
    tc_truncate(TC_INT64, tc_real_binary(tc_real_min(position, tc_real_of_int(a->from - 1))),
                &pixel);
    return (int64_t)pixel;
}

typedef struct fraction {
    tc_real above, below;
} fraction;

/* Rule 6, with the scale in `format`. */
static fraction ratio_of(const resizing *r, const axis *a, tc_dtype format) {
    if (r->align_corners)
        return (fraction){tc_real_of_int(a->to > 1 ? a->from - 1 : 0),
                          tc_real_of_int(a->to > 1 ? a->to - 1 : 1)};
    if (a->scale > 0)
        return (fraction){tc_real_of_int(1), rounded_to(format, real_of(a->scale))};
    return (fraction){tc_real_of_int(a->from), tc_real_of_int(a->to)};
}

/* The exact position takes one division, so that it is whole where it should be. */
static int64_t nearest_pixel(const resizing *r, const axis *a, fraction ratio, tc_dtype format,
                             int64_t i) {
    tc_real index = rounded_to(format, tc_real_of_int(i));
    tc_real position =
        format == TC_UNDEFINED
            ? quotient(tc_real_mul(ratio.above, index, MPFR_RNDN), ratio.below)
            : tc_real_mul(rounded_to(format, quotient(ratio.above, ratio.below)), index, MPFR_RNDN);
    tc_real half = real_of(r->align_corners ? 0.5 : 0);
    return pixel_at(a, tc_real_add(rounded_to(format, position), half, MPFR_RNDN));
}

static tap nearest_tap(const resizing *r, const axis *a, int64_t i) {
    static const tc_dtype formats[] = {TC_UNDEFINED, TC_FLOAT64, TC_FLOAT32};
    int64_t exact = nearest_pixel(r, a, ratio_of(r, a, TC_FLOAT64), TC_UNDEFINED, i);
    tap t = {exact, exact, exact};
    for (tc_dtype of_scale = TC_FLOAT32; of_scale <= TC_FLOAT64; of_scale++) {
        for (size_t k = 0; k < TC_COUNT(formats); k++) {
            int64_t pixel = nearest_pixel(r, a, ratio_of(r, a, of_scale), formats[k], i);
            t.low = pixel < t.low ? pixel : t.low;
            t.high = pixel > t.high ? pixel : t.high;
        }
    }
    return t;
}

/* What positions and weights may be computed in. */
static tc_math single(void) {
    return tc_math_for(TC_FLOAT32, TC_PROFILE_STANDARD);
}

static tc_number number_of(tc_real x) {
    return tc_real_number(tc_point(x));
}

static tc_number settled(tc_number x) {
    return tc_real_number(tc_settle(x.re));
}

static tap linear_tap(const resizing *r, const axis *a, int64_t i) {
    tc_math m = single();
    fraction given = ratio_of(r, a, TC_FLOAT64);
    fraction narrow = ratio_of(r, a, TC_FLOAT32);
    tc_number ratio = tc_either(m, number_of(quotient(given.above, given.below)),
                                number_of(quotient(narrow.above, narrow.below)));
    tc_number half = number_of(real_of(r->half_pixel ? 0.5 : 0));
    tc_number centre = tc_add(m, tc_count(m, i), half);
    tc_number position = tc_mul(m, tc_rounded(m, ratio), centre);
    position = tc_max(r->half_pixel ? tc_sub(m, position, half) : position, tc_constant(0));
    return (tap){pixel_at(a, position.re.exact), pixel_at(a, position.re.low),
                 pixel_at(a, position.re.high), position};
}

/* ---- Setting out ---- */

static const void *data_of(void *context, const tc_tensor *tensor) {
    (void)context;
    return tensor->memory;
}

static const tc_call *with_sizes(const tc_evaluation *e) {
    return tc_with_sizes_read(e->call, e->arena, data_of, NULL);
}

/* The output in the size that the tensors give it, or NULL if they give none. */
static tc_array *sized_output(tc_evaluation *e) {
    tc_types types;
    tc_status status = tc_infer(with_sizes(e), e->arena, &types, e->error);
    e->too_costly = status == TC_UNSUPPORTED;
    return status == TC_OK ? tc_resize_output(e, 0, types.items) : NULL;
}

static resizing resizing_of(tc_evaluation *e, const tc_array *output,
                            tap (*tap_at)(const resizing *, const axis *, int64_t)) {
    const tc_type *x = tc_type_of(tc_operand(e, "x"));
    const tc_attr *scale = tc_call_attr(with_sizes(e), "scale");
    bool is_scaled = scale->count && !tc_type_equal(x, tc_type_of(output));
    int first = tc_first_resized_axis(e->call);
    resizing r = {tc_extent(x, first + x->rank - 2, x->rank),
                  {{1, 1}},
                  .align_corners = tc_call_int(e->call, "align_corners")};
    r.half_pixel = !r.align_corners && tc_call_int(e->call, "align_mode") == 0;
    for (int i = 0, d = AXES - (x->rank - 2); d < AXES; i++, d++)
        r.axes[d] = (axis){x->shape[first + i], tc_type_of(output)->shape[first + i],
                           is_scaled ? scale->reals[i] : 0};
    for (axis *a = r.axes; a < r.axes + AXES && tc_length(output); a++) {
        a->taps = TC_NEW(e->arena, tap, a->to);
        for (int64_t i = 0; i < a->to; i++)
            a->taps[i] = tap_at(&r, a, i);
    }
    return r;
}

/* The output pixels whose taps may start from pixel `low` to `high`. Taps never fall. */
static tc_range readers_of(const axis *a, int64_t low, int64_t high) {
    tc_range readers = {0, a->to};
    for (int64_t end = a->to; readers.first < end;) {
        int64_t middle = (readers.first + end) / 2;
        if (a->taps[middle].high < low)
            readers.first = middle + 1;
        else
            end = middle;
    }
    for (readers.end = readers.first; readers.end < a->to && a->taps[readers.end].low <= high;)
        readers.end++;
    return readers;
}

/* ---- nearest_interp ---- */

static bool is_disputed(const resizing *r, place output) {
    for (int d = DEPTH; d <= WIDTH; d++)
        if (r->axes[d].taps[output.at[d]].low != r->axes[d].taps[output.at[d]].high)
            return true;
    return false;
}

static int64_t nearest_index(const resizing *r, place p) {
    for (int d = DEPTH; d <= WIDTH; d++)
        p.at[d] = r->axes[d].taps[p.at[d]].pixel;
    return index_of(r, p, false);
}

static void nearest(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    tc_array *out = sized_output(e);
    if (!out)
        return;
    resizing r = resizing_of(e, out, nearest_tap);
    for (int64_t i = 0, count = tc_length(out); i < count; i++) {
        place p = place_of(&r, i, true);
        if (is_disputed(&r, p))
            tc_store(out, i, tc_not_judged(tc_load(x, nearest_index(&r, p))));
        else
            tc_move(out, i, x, nearest_index(&r, p), 1);
    }
}

static tc_number sum_of_copies(tc_math m, const resizing *r, const tc_array *g, int64_t index) {
    place p = place_of(r, index, false);
    tc_range readers[AXES];
    for (int d = DEPTH; d <= WIDTH; d++)
        readers[d] = readers_of(&r->axes[d], p.at[d], p.at[d]);
    tc_sum sum = tc_sum_start_in_output(m);
    bool disputed = false;
    for (p.at[0] = readers[0].first; p.at[0] < readers[0].end; p.at[0]++) {
        for (p.at[1] = readers[1].first; p.at[1] < readers[1].end; p.at[1]++) {
            for (p.at[2] = readers[2].first; p.at[2] < readers[2].end; p.at[2]++) {
                disputed = disputed || is_disputed(r, p);
                if (nearest_index(r, p) == index)
                    tc_sum_add(&sum, tc_load(g, index_of(r, p, true)));
            }
        }
    }
    return disputed ? tc_not_judged(tc_sum_result(&sum)) : tc_sum_result(&sum);
}

static void nearest_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "output_grad");
    resizing r = resizing_of(e, g, nearest_tap);
    for (int64_t i = 0, count = tc_length(e->outputs[0]); i < count; i++)
        tc_store(e->outputs[0], i, sum_of_copies(e->m, &r, g, i));
}

/* ---- bilinear_interp ---- */

/* Two neighbours and their weights, for a position that starts from the first. */
typedef struct pair {
    int64_t pixels[2];
    tc_number weights[2];
} pair;

/* Weights may be rounded to float32, or to a narrower dtype. */
static tc_math weighing(tc_math m) {
    return m.format == TC_FLOAT64 ? single() : m;
}

static pair pair_from(tc_math m, const axis *a, int64_t i, int64_t pixel) {
    tc_number t = tc_sub(single(), a->taps[i].position, tc_constant(pixel));
    t = tc_clamp(settled(t), tc_constant(0), tc_constant(1));
    t = settled(tc_rounded(weighing(m), t));
    return (pair){{pixel, pixel + (pixel < a->from - 1)},
                  {settled(tc_sub(weighing(m), tc_constant(1), t)), t}};
}

/* The three factors may be multiplied in any order, which can take one more rounding. */
static tc_number weighted(tc_math m, tc_number value, tc_number down, tc_number across) {
    tc_number weight = tc_mul(weighing(m), down, across);
    tc_number term = tc_rounded(m, settled(tc_mul(m, value, weight)));
    return tc_interval_holds_zero(weight.re) ? tc_either(m, term, tc_constant(0)) : term;
}

static tc_number lerp(tc_math m, tc_number a, tc_number b, tc_number t) {
    return tc_add(m, a, tc_mul(m, tc_sub(m, b, a), t));
}

static tc_number blend(tc_math m, const resizing *r, const tc_array *x, place p, const pair *rows,
                       const pair *columns) {
    tc_sum sum = tc_sum_start(m);
    tc_number corners[2][2];
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++) {
            p.at[HEIGHT] = rows->pixels[i];
            p.at[WIDTH] = columns->pixels[j];
            corners[i][j] = tc_load(x, index_of(r, p, false));
            tc_sum_add(&sum, weighted(m, corners[i][j], rows->weights[i], columns->weights[j]));
        }
    }
    tc_number top = lerp(m, corners[0][0], corners[0][1], columns->weights[1]);
    tc_number bottom = lerp(m, corners[1][0], corners[1][1], columns->weights[1]);
    return tc_either(m, tc_sum_result(&sum), lerp(m, top, bottom, rows->weights[1]));
}

/* Adds to a hull over positions, whose exact value is that of the exact position. */
static tc_number joined(tc_math m, tc_number hull, tc_number more, bool is_first, bool is_exact) {
    if (is_first)
        return more;
    return is_exact ? tc_either(m, more, hull) : tc_either(m, hull, more);
}

/* The hull over the cells that the position may lie in. */
static tc_number sample(tc_math m, const resizing *r, const tc_array *x, place p) {
    const tap *down = &r->axes[HEIGHT].taps[p.at[HEIGHT]];
    const tap *across = &r->axes[WIDTH].taps[p.at[WIDTH]];
    tc_number result = {0};
    for (int64_t row = down->low; row <= down->high; row++) {
        pair rows = pair_from(m, &r->axes[HEIGHT], p.at[HEIGHT], row);
        for (int64_t column = across->low; column <= across->high; column++) {
            pair columns = pair_from(m, &r->axes[WIDTH], p.at[WIDTH], column);
            result = joined(m, result, blend(m, r, x, p, &rows, &columns),
                            row == down->low && column == across->low,
                            row == down->pixel && column == across->pixel);
        }
    }
    return result;
}

static void bilinear(tc_evaluation *e) {
    tc_array *out = sized_output(e);
    if (!out)
        return;
    resizing r = resizing_of(e, out, linear_tap);
    for (int64_t i = 0, count = tc_length(out); i < count; i++)
        tc_store(out, i, sample(e->m, &r, tc_operand(e, "x"), place_of(&r, i, true)));
}

/* A weight that an output pixel gives to a pixel of x. */
typedef struct share {
    int64_t reader;
    tc_number weight;
} share;

typedef struct shares {
    share *items;
    int32_t count;
} shares;

/* What output pixel i may give to a pixel. The one past the last stands for the last as its own
 * next. */
static tc_number weight_on(tc_math m, const axis *a, int64_t i, int64_t pixel) {
    const tap *t = &a->taps[i];
    tc_number weight = {0};
    for (int64_t start = t->low; start <= t->high; start++) {
        bool touches = start == pixel || start + 1 == pixel;
        tc_number own = touches ? pair_from(m, a, i, start).weights[pixel - start] : tc_constant(0);
        weight = joined(m, weight, own, start == t->low, start == t->pixel);
    }
    return weight;
}

/* For each pixel of x along an axis. */
static shares *shares_along(tc_evaluation *e, const axis *a) {
    shares *all = TC_NEW(e->arena, shares, a->from);
    for (int64_t i = 0; i < a->to; i++) {
        for (int64_t pixel = a->taps[i].low; pixel <= a->taps[i].high + 1; pixel++) {
            shares *own = &all[pixel < a->from ? pixel : pixel - 1];
            TC_PUSH(e->arena, own->items, own->count, ((share){i, weight_on(e->m, a, i, pixel)}));
        }
    }
    return all;
}

static void bilinear_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "output_grad");
    if (tc_length(g) == 0)
        return;
    resizing r = resizing_of(e, g, linear_tap);
    const shares *rows = shares_along(e, &r.axes[HEIGHT]);
    const shares *columns = shares_along(e, &r.axes[WIDTH]);
    for (int64_t i = 0, count = tc_length(e->outputs[0]); i < count; i++) {
        place p = place_of(&r, i, false);
        shares down = rows[p.at[HEIGHT]];
        shares across = columns[p.at[WIDTH]];
        tc_sum sum = tc_sum_start_in_output(e->m);
        for (int32_t j = 0; j < down.count; j++) {
            for (int32_t k = 0; k < across.count; k++) {
                p.at[HEIGHT] = down.items[j].reader;
                p.at[WIDTH] = across.items[k].reader;
                tc_sum_add(&sum, weighted(e->m, tc_load(g, index_of(&r, p, true)),
                                          down.items[j].weight, across.items[k].weight));
            }
        }
        tc_store(e->outputs[0], i, tc_sum_result(&sum));
    }
}

const tc_definition tc_interpolate_definitions[] = {
    {"nearest_interp", nearest},
    {"nearest_interp_grad", nearest_grad},
    {"bilinear_interp", bilinear},
    {"bilinear_interp_grad", bilinear_grad},
    {0},
};
