#include "fuzz/hints.h"

/* One element, at any rank. */
static void hint_increment(tc_sketch *s, tc_proposal *p) {
    tc_type type = p->lead;
    for (int d = 0; d < type.rank; d++)
        type.shape[d] = 1;
    if (tc_numel(&p->lead) != 1)
        tc_set_operands(s, p, "x", 1, type);
}

/* y has the type of x, and without y the last axis is even. */
static void hint_swiglu(tc_sketch *s, tc_proposal *p) {
    tc_type type = tc_operand_at(p, "x")->type;
    if (tc_operand_at(p, "y")) {
        tc_set_operands(s, p, "y", 1, type);
    } else if (type.rank && type.shape[type.rank - 1] % 2) {
        type.shape[type.rank - 1]++;
        tc_set_operands(s, p, "x", 1, type);
    }
}

const tc_hint tc_unary_hints[] = {
    {"increment", hint_increment},
    {"swiglu", hint_swiglu},
    {0},
};
