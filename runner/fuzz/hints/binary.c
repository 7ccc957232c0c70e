#include "fuzz/hints.h"

#include <inttypes.h>

/* Integer divisors of one sign, since a 0 among them is refused. */
static void hint_division(tc_sketch *s, tc_proposal *p) {
    tc_operand *y = tc_operand_at(p, "y");
    if (y->held || tc_dtype_is_inexact(y->type.dtype) || tc_draw_chance(s, 20))
        return;
    int64_t farthest = tc_draw_length(s, INT8_MAX);
    bool negative = tc_draw_chance(s, 50);
    tc_json fill =
        tc_json_of(s->arena, "{'kind': 'integers', 'low': %" PRId64 ", 'high': %" PRId64 "}",
                   negative ? -farthest : 1, negative ? -1 : farthest);
    y->fill = tc_arena_copy(s->arena, &fill, sizeof fill);
}

/* Nothing rounds here, so floats deserve no more turns than other dtypes. Bool does: only it can be
 * overwritten by the result. */
static void hint_truth(tc_sketch *s, tc_proposal *p) {
    if (p->operands[0].held)
        return;
    tc_dtype dtype =
        tc_draw_chance(s, 15) ? TC_BOOL : (tc_dtype)tc_draw_between(s, 0, TC_DTYPE_COUNT - 1);
    for (tc_operand *x = p->operands; x < p->operands + p->operand_count; x++)
        if (!x->held && x->type.dtype == p->lead.dtype)
            x->type.dtype = dtype;
}

static void hint_where(tc_sketch *s, tc_proposal *p) {
    tc_type type = p->lead;
    for (int32_t i = p->operand_count - 1; i > 0; i--)
        type = p->operands[i].held ? p->operands[i].type : type;
    for (int32_t i = 1; i < p->operand_count; i++)
        p->operands[i].type = p->operands[i].held ? p->operands[i].type : type;
    type.dtype = TC_BOOL;
    tc_set_operands(s, p, "condition", 1, type);
}

const tc_hint tc_binary_hints[] = {
    {"remainder", hint_division}, {"floor_divide", hint_division},
    {"equal", hint_truth},        {"not_equal", hint_truth},
    {"less_than", hint_truth},    {"less_equal", hint_truth},
    {"greater_than", hint_truth}, {"greater_equal", hint_truth},
    {"logical_and", hint_truth},  {"logical_or", hint_truth},
    {"logical_xor", hint_truth},  {"logical_not", hint_truth},
    {"where", hint_where},        {0},
};
