#include "fuzz/hints.h"

static tc_type one_element(tc_sketch *s, tc_dtype dtype) {
    return (tc_type){dtype, (int32_t)tc_draw_between(s, 0, 2), {1, 1}};
}

static void hint_full_with_tensor(tc_sketch *s, tc_proposal *p) {
    tc_dtype dtype = (tc_dtype)tc_draw_between(s, 0, TC_DTYPE_COUNT - 1);
    tc_set_operands(s, p, "value", 1, one_element(s, dtype));
}

static void set_number(tc_sketch *s, tc_proposal *p, const char *port, double value) {
    tc_json data = tc_json_of(s->arena, "[%.17g]", value);
    tc_type type = one_element(s, p->lead.dtype);
    tc_set_operands(s, p, port, 1, type)->data = tc_arena_copy(s->arena, &data, sizeof data);
}

/* Floats are in tenths, so that rounding often decides the length. */
static void hint_arange(tc_sketch *s, tc_proposal *p) {
    double unit = tc_dtype_is_inexact(p->lead.dtype) && !s->whole_numbers ? 0.1 : 1;
    int64_t start = tc_draw_between(s, -100, 100);
    int64_t step = tc_draw_between(s, -9, 9);
    int64_t end = start + step * tc_draw_length(s, s->room);
    end += tc_draw_between(s, -2, 2);
    set_number(s, p, "start", unit * (double)start);
    set_number(s, p, "end", unit * (double)end);
    set_number(s, p, "step", unit * (double)step);
    tc_json_set(s->arena, &p->attrs, "dtype", tc_json_of_string(tc_dtype_name(p->lead.dtype)));
}

static void hint_assign_value(tc_sketch *s, tc_proposal *p) {
    static const char *const numbers[] = {"0", "1", "-3", "127", "0.1", "-2.5", "-0", "1.5-2j"};
    tc_type type = {.rank = (int32_t)tc_draw_between(s, 0, 3)};
    for (int d = 0; d < type.rank; d++)
        type.shape[d] = tc_draw_between(s, 0, 6);
    int64_t last = s->whole_numbers ? 2 : tc_draw_between(s, 2, TC_COUNT(numbers) - 1);
    tc_json values = TC_NO_ITEMS;
    for (int64_t left = tc_numel(&type); left > 0; left--)
        tc_json_append(s->arena, &values, tc_json_of_element(numbers[tc_draw_between(s, 0, last)]));
    tc_json_set(s->arena, &p->attrs, "shape", tc_json_of_integers(s->arena, type.shape, type.rank));
    tc_json_set(s->arena, &p->attrs, "values", values);
}

const tc_hint tc_creation_hints[] = {
    {"full_with_tensor", hint_full_with_tensor},
    {"arange", hint_arange},
    {"arange_tensor", hint_arange},
    {"assign_value", hint_assign_value},
    {0},
};
