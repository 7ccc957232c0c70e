#include "fuzz/hints.h"

/* All x have one number of sequences, and cvm, which comes last, has a row for each. */
static void hint_cvm(tc_sketch *s, tc_proposal *p) {
    tc_operand *first = &p->operands[0];
    tc_operand *cvm = &p->operands[p->operand_count - 1];
    int64_t offset = 2;
    if (tc_attr_index(p->op, "cvm_offset") >= 0) {
        offset = tc_draw_between(s, 2, 4);
        tc_json_set(s->arena, &p->attrs, "cvm_offset", tc_json_of_integer(s->arena, offset));
    }
    int64_t sequences = first->held && first->type.rank
                            ? tc_sequence_count(&first->held->value.tensor)
                            : tc_draw_length(s, s->room / 16);
    for (tc_operand *x = first; x < cvm; x++) {
        if (x->held)
            continue;
        x->sequences = tc_draw_chance(s, 75) ? sequences : 0;
        x->type = (tc_type){p->lead.dtype, 2, {sequences, offset - 1 + tc_draw_length(s, 40)}};
        if (x->sequences)
            x->type.shape[0] = tc_draw_between(s, 0, 4 * sequences);
    }
    *cvm = (tc_operand){cvm->port, .type = {p->lead.dtype, 2, {sequences, offset}}};
}

const tc_hint tc_embedding_hints[] = {
    {"cvm", hint_cvm},
    {"fused_seqpool_cvm", hint_cvm},
    {0},
};
