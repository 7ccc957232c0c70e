/* Operands whose axes pair up. */
#include "fuzz/hints.h"

#include <string.h>

enum { LETTERS = 5, MOST_AXES = 4 };

static void hint_bmm(tc_sketch *s, tc_proposal *p) {
    tc_type type = p->operands[0].type;
    if (type.rank != 3) {
        type = (tc_type){p->lead.dtype, 3};
        for (int d = 0; d < 3; d++)
            type.shape[d] = tc_draw_length(s, d ? 33 : 4);
        tc_set_operands(s, p, "x", 1, type);
    }
    type.shape[1] = type.shape[2];
    type.shape[2] = tc_draw_length(s, 33);
    tc_set_operands(s, p, "y", 1, type);
}

/* Appends an operand's letters to the equation, and gives it their lengths. */
static void draw_operand(tc_sketch *s, const int64_t *lengths, tc_type *type, tc_text *equation) {
    const int64_t broadcast = tc_draw_between(s, 0, 3 * (int64_t)LETTERS);
    type->rank = (int32_t)tc_draw_between(s, 0, MOST_AXES);
    for (int d = 0; d < type->rank; d++) {
        const int letter = (int)tc_draw_between(s, 0, LETTERS - 1);
        type->shape[d] = letter == broadcast ? 1 : lengths[letter];
        tc_text_printf(equation, "%c", 'a' + letter);
    }
}

static void hint_einsum(tc_sketch *s, tc_proposal *p) {
    int64_t lengths[LETTERS];
    int64_t order[LETTERS];
    for (int i = 0; i < LETTERS; i++) {
        lengths[i] = tc_draw_chance(s, 2) ? 0 : tc_draw_length(s, 5);
        order[i] = 'a' + i;
    }
    const int32_t count = tc_draw_chance(s, 75) ? 2 : 1;
    tc_operand *x = tc_set_operands(s, p, "x", count, p->lead);
    tc_text equation = {s->arena};
    for (int32_t i = 0; i < count; i++) {
        draw_operand(s, lengths, &x[i].type, &equation);
        tc_text_printf(&equation, i + 1 < count ? "," : "->");
    }
    tc_shuffle(s, order, LETTERS);
    for (int i = 0; i < LETTERS; i++)
        if (strchr(equation.data, (int)order[i]) && tc_draw_chance(s, 55))
            tc_text_printf(&equation, "%c", (int)order[i]);
    tc_json_set(s->arena, &p->attrs, "equation", tc_json_of_string(equation.data));
}

const tc_hint tc_einsum_hints[] = {
    {"bmm", hint_bmm},
    {"einsum", hint_einsum},
    {0},
};
