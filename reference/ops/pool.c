/* Pooling. */
#include "formula.h"

#include <tc/windows.h>

/* One channel of one sample. */
typedef struct plane {
    const tc_pooling *shape;
    const tc_array *x;
    int64_t index;
} plane;

/* The elements of x in a window, and the count that its mean divides by. */
typedef struct window {
    tc_range rows, columns;
    int64_t elements, divisor;
} window;

/* ---- Indices ---- */

static int64_t index_of(const plane *p, int64_t place, int64_t places) {
    const int64_t channels = p->shape->channels;
    return p->shape->channels_last
               ? (p->index / channels * places + place) * channels + p->index % channels
               : p->index * places + place;
}

static int64_t in_x(const plane *p, int64_t pixel) {
    return index_of(p, pixel, p->shape->height.length * p->shape->width.length);
}

static int64_t window_count(const tc_pooling *shape) {
    return shape->height.count * shape->width.count;
}

static int64_t in_out(const plane *p, int64_t number) {
    return index_of(p, number, window_count(p->shape));
}

static int64_t extent_of(tc_range range) {
    return range.end > range.first ? range.end - range.first : 0;
}

/* What window i covers of a padded axis, in the coordinates of x. */
static tc_range reach(const tc_pooling *shape, const tc_slide *s, int64_t i) {
    if (shape->adaptive)
        return (tc_range){i * s->length / s->count, ((i + 1) * s->length - 1) / s->count + 1};
    const int64_t start = i * s->stride - s->before;
    return tc_overlap((tc_range){start, start + s->size},
                      (tc_range){-s->before, s->length + s->after});
}

static window window_at(const tc_pooling *shape, int64_t number) {
    const tc_range rows = reach(shape, &shape->height, number / shape->width.count);
    const tc_range columns = reach(shape, &shape->width, number % shape->width.count);
    window w = {tc_overlap(rows, (tc_range){0, shape->height.length}),
                tc_overlap(columns, (tc_range){0, shape->width.length})};
    w.elements = extent_of(w.rows) * extent_of(w.columns);
    w.divisor = shape->exclusive ? w.elements : extent_of(rows) * extent_of(columns);
    return w;
}

/* The pixel that is element k of a window, counted row by row. */
static int64_t pixel_at(const plane *p, const window *w, int64_t k) {
    const int64_t width = extent_of(w->columns);
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an empty window has no element */
    return (w->rows.first + k / width) * p->shape->width.length + w->columns.first + k % width;
}

static tc_number element(const plane *p, const window *w, int64_t k) {
    return tc_load(p->x, in_x(p, pixel_at(p, w, k)));
}

/* Sets e->terms and e->too_costly, and gives the number of planes to evaluate. */
static int64_t planes_of(tc_evaluation *e, const tc_pooling *shape) {
    const int64_t planes = shape->batch * shape->channels;
    double all = 0;
    for (int64_t i = 0; planes && i < window_count(shape); i++) {
        const int64_t elements = window_at(shape, i).elements;
        e->terms = shape->averages && elements > e->terms ? elements : e->terms;
        all += (double)elements;
    }
    e->too_costly = all * (double)planes > TC_MAX_TERMS;
    return e->too_costly ? 0 : planes;
}

/* ---- Forward ---- */

static tc_number over_count(tc_math m, tc_number x, int64_t count) {
    const tc_number n = tc_count(m, count);
    return tc_either(m, tc_div(m, x, n), tc_mul(m, x, tc_div(m, tc_constant(1), n)));
}

static tc_number mean(tc_math m, const plane *p, const window *w) {
    tc_sum sum = tc_sum_start(m);
    for (int64_t k = 0; k < w->elements; k++)
        tc_sum_add(&sum, element(p, w, k));
    const tc_number quotient = over_count(tc_wide(m), tc_sum_result(&sum), w->divisor);
    tc_sum_add_times(&sum, tc_constant(0), w->divisor - w->elements);
    return tc_either(m, quotient, tc_sum_running_mean(&sum));
}

static tc_number maximum(const plane *p, const window *w) {
    tc_number top = element(p, w, 0);
    for (int64_t k = 1; k < w->elements; k++)
        top = tc_max(top, element(p, w, k));
    return tc_may_be_nan(top) ? tc_not_judged(top) : top;
}

static void pool2d(tc_evaluation *e) {
    const tc_pooling shape = tc_pooling_of(e->call);
    const int64_t planes = planes_of(e, &shape);
    for (plane p = {&shape, tc_operand(e, "x")}; p.index < planes; p.index++) {
        for (int64_t i = 0; i < window_count(&shape); i++) {
            const window w = window_at(&shape, i);
            tc_number result = tc_not_judged(tc_constant(0));
            if (w.elements)
                result = shape.averages ? mean(e->m, &p, &w) : maximum(&p, &w);
            tc_store(e->outputs[0], in_out(&p, i), result);
        }
    }
}

/* ---- Backward: each window adds to the sums of its pixels ---- */

static void share_mean(tc_math m, const plane *p, const window *w, tc_number g, tc_sum *sums) {
    const tc_number share = over_count(m, g, w->divisor);
    for (int64_t k = 0; k < w->elements; k++)
        tc_sum_add(&sums[pixel_at(p, w, k)], share);
}

/* The position of the first largest element, or -1 if any may be NaN. */
static int64_t winner_of(const plane *p, const window *w) {
    int64_t winner = 0;
    tc_number top = element(p, w, 0);
    for (int64_t k = 0; k < w->elements; k++) {
        const tc_number x = element(p, w, k);
        if (tc_may_be_nan(x))
            return -1;
        if (tc_real_compare(x.re.exact, top.re.exact) > 0) {
            winner = k;
            top = x;
        }
    }
    return winner;
}

/* Where x has bounds, any element that may beat the winner may get g in its place. */
static void share_maximum(tc_math m, const plane *p, const window *w, tc_number g, tc_sum *sums) {
    const tc_number zero = tc_constant(0);
    const int64_t winner = winner_of(p, w);
    if (winner < 0) {
        for (int64_t k = 0; k < w->elements; k++)
            tc_sum_add(&sums[pixel_at(p, w, k)], tc_not_judged(zero));
        return;
    }
    const tc_number top = element(p, w, winner);
    bool contested = false;
    for (int64_t k = 0; k < w->elements; k++) {
        const tc_number x = element(p, w, k);
        if (k == winner || (k < winner ? tc_is_at_least(x, top) : tc_is_below(top, x)) == TC_NEVER)
            continue;
        contested = true;
        tc_sum_add(&sums[pixel_at(p, w, k)], tc_either(m, zero, g));
    }
    tc_sum_add(&sums[pixel_at(p, w, winner)], contested ? tc_either(m, g, zero) : g);
}

static void pool2d_grad(tc_evaluation *e) {
    const tc_pooling shape = tc_pooling_of(e->call);
    const tc_array *out_grad = tc_operand(e, "out_grad");
    const int64_t planes = planes_of(e, &shape);
    const int64_t pixels = planes ? shape.height.length * shape.width.length : 0;
    tc_sum *sums = tc_arena_try(e->arena, (size_t)pixels * sizeof *sums);
    e->too_costly |= !sums;
    for (plane p = {&shape, tc_operand(e, "x")}; sums && p.index < planes; p.index++) {
        for (int64_t i = 0; i < pixels; i++)
            sums[i] = tc_sum_start_in_output(e->m);
        for (int64_t i = 0; i < window_count(&shape); i++) {
            const window w = window_at(&shape, i);
            if (w.elements)
                (shape.averages ? share_mean : share_maximum)(
                    e->m, &p, &w, tc_load(out_grad, in_out(&p, i)), sums);
        }
        for (int64_t i = 0; i < pixels; i++)
            tc_store(e->outputs[0], in_x(&p, i), tc_sum_result(&sums[i]));
    }
}

const tc_definition tc_pool_definitions[] = {
    {"pool2d", pool2d},
    {"pool2d_grad", pool2d_grad},
    {0},
};
