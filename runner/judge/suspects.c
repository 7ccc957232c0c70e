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

static bool has_held(const tc_model_node *node, const tc_symbol *symbol) {
    for (const tc_model_hook *hook = node->hooks; hook; hook = hook->next)
        if (hook == symbol->hook)
            return true;
    for (int32_t i = 0; symbol->tensor && i < node->saved_count; i++)
        if (node->saved[i].kept == &symbol->tensor->elements->life)
            return true;
    return false;
}

const tc_model_node *tc_holder_of(const tc_trial *t, const tc_value *value) {
    const tc_case *loaded = t->loaded;
    int32_t step = t->step;
    const tc_model_node *holder = NULL;
    for (int32_t i = 0; i < loaded->node_count && loaded->nodes[i]->step <= step; i++) {
        const tc_model_node *node = loaded->nodes[i];
        if (has_held(node, tc_symbol_of(value)) &&
            (!holder || holder->life.ends[TC_LOOSE] < step || node->life.ends[TC_LOOSE] >= step))
            holder = node;
    }
    return holder;
}
