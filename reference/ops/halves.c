#include "halves.h"

static tc_array *new_half(const tc_evaluation *e) {
    tc_type type = *tc_type_of(tc_operand(e, "x"));
    type.shape[type.rank - 1] /= 2;
    return tc_array_new(e->arena, &type, e->outputs[0]->numbers != NULL);
}

static int64_t width_of(const tc_array *half) {
    return tc_type_of(half)->shape[tc_type_of(half)->rank - 1];
}

static const tc_tensor *cut(tc_array *half, const tc_array *whole, int side) {
    for (int64_t at = 0, width = width_of(half); at < tc_length(half); at += width)
        tc_move(half, at, whole, 2 * at + side * width, width);
    return &half->tensor;
}

static void paste(tc_array *whole, const tc_array *half, int side) {
    for (int64_t at = 0, width = width_of(half); at < tc_length(half); at += width)
        tc_move(whole, 2 * at + side * width, half, at, width);
}

void tc_evaluate_on_halves(tc_evaluation *e, const tc_definition *formulas) {
    if (tc_operand(e, "y")) {
        tc_evaluate_elementwise(e, formulas);
        return;
    }
    tc_array *operands[] = {new_half(e), new_half(e)};
    tc_array *gradients[] = {new_half(e), new_half(e)};
    if (!operands[0] || !operands[1] || !gradients[0] || !gradients[1]) {
        e->too_costly = true;
        return;
    }
    tc_call *call = tc_call_map(e->call, e->arena, NULL, NULL);
    tc_call_set_tensor(call, e->arena, "x", cut(operands[0], tc_operand(e, "x"), 0));
    tc_call_set_tensor(call, e->arena, "y", cut(operands[1], tc_operand(e, "x"), 1));
    tc_evaluation on_halves = *e;
    on_halves.call = call;
    bool is_gradient = tc_op_find(call->op)->forward;
    if (is_gradient) {
        tc_call_set_outputs(call, e->arena, 2);
        on_halves.outputs = gradients;
    }
    tc_evaluate_elementwise(&on_halves, formulas);
    for (int side = 0; side < 2 && is_gradient; side++)
        paste(e->outputs[0], gradients[side], side);
}
