/* The node that a finding is about. */
#include "judge/trial.h"

void tc_suspect(tc_trial *t, const tc_model_node *node) {
    if (!t->decided)
        t->culprit = node;
}

const tc_model_node *tc_node_in_question(const tc_trial *t) {
    const tc_step *step = &t->loaded->program.steps[t->step];
    if (step->action == TC_DO_GRAD_FN)
        return tc_symbol_of(step->outputs.items[0])->node;
    if (step->operands.count && step->operands.items[0]->kind == TC_VALUE_NODE)
        return tc_symbol_of(step->operands.items[0])->node;
    return t->loaded->notes[t->step].node;
}

static bool has_saved(const tc_model_node *node, const tc_elements *elements) {
    for (int32_t i = 0; i < node->saved_count; i++)
        if (node->saved[i].kept == &elements->life)
            return true;
    return false;
}

static bool is_gone(const tc_trial *t, const tc_model_node *node) {
    return node->life.ends[TC_LOOSE] < t->step;
}

const tc_model_node *tc_holder_of(const tc_trial *t, const tc_value *value) {
    const tc_symbol *symbol = tc_symbol_of(value);
    if (symbol->hook)
        return symbol->hook->node;
    const tc_model_node *holder = NULL;
    for (int32_t i = 0; i < t->loaded->node_count; i++) {
        const tc_model_node *node = t->loaded->nodes[i];
        if (node->step <= t->step && has_saved(node, symbol->tensor->elements) &&
            (!holder || is_gone(t, holder) || !is_gone(t, node)))
            holder = node;
    }
    return holder;
}
