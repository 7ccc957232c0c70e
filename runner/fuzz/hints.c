#include "fuzz/hints.h"

#include <string.h>

tc_operand *tc_operand_at(const tc_proposal *p, const char *port) {
    for (int32_t i = 0; i < p->operand_count; i++)
        if (strcmp(p->operands[i].port->name, port) == 0)
            return &p->operands[i];
    return NULL;
}

tc_operand *tc_set_operands(tc_sketch *s, tc_proposal *p, const char *port, int32_t count,
                            tc_type type) {
    const tc_port *replaced = &p->op->inputs[tc_port_index(p->op->inputs, port)];
    tc_proposal before = *p;
    p->operands = NULL;
    p->operand_count = 0;
    for (const tc_port *at = p->op->inputs; at->name; at++) {
        for (int32_t i = 0; at == replaced && i < count; i++)
            TC_PUSH(s->arena, p->operands, p->operand_count, ((tc_operand){at, .type = type}));
        for (int32_t i = 0; at != replaced && i < before.operand_count; i++)
            if (before.operands[i].port == at)
                TC_PUSH(s->arena, p->operands, p->operand_count, before.operands[i]);
    }
    return tc_operand_at(p, port);
}

void tc_apply_hint(tc_sketch *s, tc_proposal *p) {
    static const tc_hint *const families[] = {
        tc_embedding_hints, tc_unary_hints, tc_binary_hints,      tc_creation_hints,
        tc_rearrange_hints, tc_slice_hints, tc_gather_hints,      tc_conv_hints,
        tc_einsum_hints,    tc_norm_hints,  tc_loss_hints,        tc_optimizer_hints,
        tc_attention_hints, tc_rnn_hints,   tc_interpolate_hints, tc_vision_hints,
        tc_random_hints};
    for (size_t i = 0; i < TC_COUNT(families); i++)
        for (const tc_hint *hint = families[i]; hint->op; hint++)
            if (strcmp(hint->op, p->op->name) == 0)
                hint->apply(s, p);
}
