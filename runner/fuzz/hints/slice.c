#include "fuzz/hints.h"

/* A box with a known shape, written down in one of the many ways that mean it. */
typedef struct box {
    tc_json axes, starts, ends, steps, decreased;
    tc_type shape; /* without the decreased axes */
} box;

static void append(tc_sketch *s, tc_json *list, int64_t value) {
    tc_json_append(s->arena, list, tc_json_of_integer(s->arena, value));
}

/* An index from -1 to `length`, counted from either end, or further out if it is outside. */
static int64_t spelled(tc_sketch *s, int64_t index, int64_t length) {
    if (index < 0)
        return -length - tc_draw_between(s, 1, 3);
    if (index >= length)
        return length + tc_draw_between(s, 0, 3);
    return tc_draw_chance(s, 40) ? index - length : index;
}

/* Slices one axis, and gives the length that is left. */
static int64_t draw_range(tc_sketch *s, box *b, int64_t length, bool stepped) {
    int64_t step = stepped ? tc_draw_between(s, 1, 3) : 1;
    int64_t low = tc_draw_between(s, 0, length / 2);
    int64_t high = tc_draw_chance(s, 40) ? length : tc_draw_between(s, low, length);
    bool backward = stepped && tc_draw_chance(s, 40);
    append(s, &b->starts, spelled(s, backward ? high - 1 : low, length));
    append(s, &b->ends, spelled(s, backward ? low - 1 : high, length));
    append(s, &b->steps, backward ? -step : step);
    return (high - low + step - 1) / step;
}

/* Sets the attributes that have these names, of which the last two may be NULL. */
static tc_type draw_box(tc_sketch *s, tc_proposal *p, const char *steps, const char *decreased) {
    box b = {TC_NO_ITEMS, TC_NO_ITEMS, TC_NO_ITEMS, TC_NO_ITEMS, TC_NO_ITEMS, {p->lead.dtype}};
    for (int d = 0; d < p->lead.rank; d++) {
        int64_t length = p->lead.shape[d];
        bool is_sliced = d == p->axis || tc_draw_chance(s, 30);
        if (is_sliced) {
            append(s, &b.axes, !steps && tc_draw_chance(s, 30) ? d - p->lead.rank : d);
            length = draw_range(s, &b, length, steps != NULL);
        }
        if (is_sliced && decreased && length == 1 && tc_draw_chance(s, 60))
            append(s, &b.decreased, d);
        else
            b.shape.shape[b.shape.rank++] = length;
    }
    p->attrs = TC_NO_MEMBERS;
    tc_json_set(s->arena, &p->attrs, "axes", b.axes);
    tc_json_set(s->arena, &p->attrs, "starts", b.starts);
    tc_json_set(s->arena, &p->attrs, "ends", b.ends);
    if (steps)
        tc_json_set(s->arena, &p->attrs, steps, b.steps);
    if (decreased)
        tc_json_set(s->arena, &p->attrs, decreased, b.decreased);
    return b.shape;
}

static void hint_slice(tc_sketch *s, tc_proposal *p) {
    draw_box(s, p, NULL, "decrease_axis");
    tc_json flags = TC_NO_ITEMS;
    while (flags.count < tc_json_get(&p->attrs, "axes")->count)
        append(s, &flags, 1);
    if (tc_draw_chance(s, 50))
        tc_json_set(s->arena, &p->attrs, "infer_flags", flags);
}

static void hint_strided_slice(tc_sketch *s, tc_proposal *p) {
    draw_box(s, p, "strides", NULL);
}

/* Draws the box of an assignment, and gives a type of at most `room` elements that fills it. */
static tc_type draw_values(tc_sketch *s, tc_proposal *p, int64_t room) {
    tc_type target = draw_box(s, p, "steps", "decrease_axes");
    if (target.rank < TC_MAX_RANK && tc_draw_chance(s, 20)) {
        target.shape[target.rank++] = 1;
        tc_json_set(s->arena, &p->attrs, "none_axes", tc_json_of(s->arena, "[%d]", p->lead.rank));
    }
    tc_type values = {target.dtype, (int32_t)tc_draw_between(s, 0, target.rank)};
    for (int back = 1; back <= values.rank; back++) {
        int64_t length = target.shape[target.rank - back];
        length = length > room || tc_draw_chance(s, 25) ? 1 : length;
        values.shape[values.rank - back] = length;
        room /= length ? length : 1;
    }
    return values;
}

static void hint_set_value(tc_sketch *s, tc_proposal *p) {
    tc_type type = draw_values(s, p, 40);
    tc_json values = TC_NO_ITEMS;
    for (int64_t i = 0; i < tc_numel(&type); i++)
        append(s, &values, tc_draw_between(s, -3, 9));
    tc_json_set(s->arena, &p->attrs, "shape", tc_json_of_integers(s->arena, type.shape, type.rank));
    tc_json_set(s->arena, &p->attrs, "values", values);
}

static void hint_set_value_with_tensor(tc_sketch *s, tc_proposal *p) {
    tc_set_operands(s, p, "values", 1, draw_values(s, p, INT64_MAX));
}

const tc_hint tc_slice_hints[] = {
    {"slice", hint_slice},
    {"strided_slice", hint_strided_slice},
    {"set_value", hint_set_value},
    {"set_value_with_tensor", hint_set_value_with_tensor},
    {0},
};
