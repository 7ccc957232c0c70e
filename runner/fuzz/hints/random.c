#include "fuzz/hints.h"

static void hint_multinomial(tc_sketch *s, tc_proposal *p) {
    int64_t width = tc_draw_length(s, 70);
    tc_type type = {p->lead.dtype, 1, {width}};
    if (tc_draw_chance(s, 70))
        type = (tc_type){type.dtype, 2, {tc_draw_length(s, 1 + s->room / width), width}};
    tc_json *fill = TC_NEW(s->arena, tc_json, 1);
    *fill =
        tc_json_of(s->arena, "{'kind': 'zipf', 'zeros': %s}", tc_draw_chance(s, 50) ? "0" : "0.1");
    tc_set_operands(s, p, "x", 1, type)->fill = fill;
}

static void hint_dropout(tc_sketch *s, tc_proposal *p) {
    tc_set_operands(s, p, "seed_tensor", tc_draw_chance(s, 25), (tc_type){TC_INT32, 1, {1}});
}

const tc_hint tc_random_hints[] = {
    {"multinomial", hint_multinomial},
    {"dropout", hint_dropout},
    {0},
};
