/* What one step of the `eager` mode says about the backend's engine (rules A1 to A14). */
#include "judge/trial.h"

#include <tc/vjp.h>

#include <string.h>

static const tc_step *step_of(const tc_trial *t) {
    return &t->loaded->program.steps[t->step];
}

#define convict(t, ...)                                                                            \
    (tc_suspect(t, tc_node_in_question(t)),                                                        \
     tc_convict(t, TC_FAIL, "wrong-graph", tc_action_rule(step_of(t)->action), __VA_ARGS__))

static const char *flag_text(bool flag) {
    return flag ? "true" : "false";
}

/* ---- Tensors ---- */

static void judge_flag(tc_trial *t, int32_t index) {
    const tc_value *value = step_of(t)->outputs.items[index];
    if (t->received[index].stop_gradient == value->needs_gradient)
        convict(t, "the stop_gradient of %s is %s; it should be %s", value->name,
                flag_text(value->needs_gradient), flag_text(!value->needs_gradient));
}

static void judge_absence(tc_trial *t, int32_t index) {
    const tc_step *step = step_of(t);
    const tc_value *of =
        step->backward ? step->backward->leaves.items[index] : step->operands.items[index / 2];
    if (t->received[index].array)
        convict(t, "%s has a gradient; it should have none", of->name);
}

static void judge_tensors(tc_trial *t) {
    const tc_step *step = step_of(t);
    int32_t first_hook = step->backward ? step->backward->leaves.count : step->outputs.count;
    for (int32_t i = first_hook; i < step->outputs.count && !t->decided; i++) {
        if (t->received[i].array)
            continue;
        const tc_value *hook = step->backward->hooks.items[i - first_hook];
        tc_suspect(t, tc_holder_of(t, hook));
        tc_convict(t, TC_FAIL, "wrong-hook", "A11", "the hook %s was not called", hook->name);
    }
    /* What hooks saw comes first, since the other gradients follow from it. */
    for (int32_t n = 0; n < step->outputs.count && !t->decided; n++) {
        int32_t i = (first_hook + n) % step->outputs.count;
        const tc_value *value = step->outputs.items[i];
        if (!value) {
            judge_absence(t, i);
            continue;
        }
        tc_judge_output(t, i, tc_ledger_get(&t->ledger, value->alias));
        if (i < first_hook)
            judge_flag(t, i);
    }
}

static void judge_meta(tc_trial *t, int32_t index) {
    const tc_value *value = step_of(t)->outputs.items[index];
    const tc_type *type = &tc_ledger_get(&t->ledger, value)->tensor.type;
    const tc_meta *meta = t->received[index].meta;
    if (!meta || !tc_type_is_within_limits(&meta->type))
        convict(t, "entry %d is malformed", index);
    else if (!tc_type_equal(&meta->type, type) || meta->stop_gradient == value->needs_gradient)
        convict(t, "entry %d is %s with stop_gradient %s; it should be %s with %s", index,
                tc_type_text(&t->arena, &meta->type), flag_text(meta->stop_gradient),
                tc_type_text(&t->arena, type), flag_text(!value->needs_gradient));
}

/* ---- Nodes ---- */

/* A handle, and what the engine said that it is. */
typedef struct witness {
    const tc_symbol *handle;
    uint64_t identity;
} witness;

static const witness *held_witness(const tc_trial *t, const tc_directory *directory, uint64_t key) {
    const witness *found = tc_directory_get(directory, key);
    return found && found->handle->released >= t->step ? found : NULL;
}

/* Nodes of one name are told apart by comparing handles that are held at the same time. */
static void judge_identity(tc_trial *t, const tc_symbol *handle, uint64_t identity) {
    const witness *same = held_witness(t, &t->by_node, (uintptr_t)handle->node);
    const witness *alike = held_witness(t, &t->by_identity, identity);
    if (alike && alike->handle->node != handle->node)
        convict(t, "%s is the same node as %s; it should be %s", handle->value.name,
                alike->handle->value.name, tc_node_text(&t->arena, handle->node));
    else if (same && same->identity != identity)
        convict(t, "%s is another node than %s; both should be %s", handle->value.name,
                same->handle->value.name, tc_node_text(&t->arena, handle->node));
    if (same && same->handle->released >= handle->released)
        return;
    const witness *longest =
        tc_arena_copy(&t->arena, &(witness){handle, identity}, sizeof *longest);
    tc_directory_put(&t->by_node, (uintptr_t)handle->node, longest);
    tc_directory_put(&t->by_identity, identity, longest);
}

static void judge_node(tc_trial *t, int32_t index) {
    const tc_symbol *handle = tc_symbol_of(step_of(t)->outputs.items[index]);
    const tc_model_node *node = handle->node;
    const tc_sighting *got = t->received[index].node;
    if (!node && !got)
        return;
    const char *name =
        node ? tc_node_name(node->call ? tc_op_find(node->call->op) : NULL, &t->step_arena) : NULL;
    bool is_observed = got && got->allocation != TC_NONE;
    const char *found = is_observed ? tc_allocation_text(t, got->allocation) : NULL;
    if (!node || !got || strcmp(got->info.name, name) != 0)
        convict(t, "%s is %s; it should be %s", handle->value.name, got ? got->info.name : "null",
                node ? tc_node_text(&t->arena, node) : "null");
    else if (is_observed && tc_allocated_node(t, got->allocation) != node)
        convict(t, "%s is %s; it should be %s", handle->value.name, found ? found : "no node",
                tc_node_text(&t->arena, node));
    else
        judge_identity(t, handle, got->info.identity);
}

/* ---- Steps ---- */

static void judge_call(tc_trial *t, const tc_answer *answer) {
    tc_judge_answer(t, answer);
    for (int32_t i = 0; i < step_of(t)->outputs.count && !t->decided && !step_of(t)->error; i++)
        judge_flag(t, i);
    tc_ledger_share(&t->ledger, t->loaded, t->step);
}

static void judge_action(tc_trial *t, const tc_answer *answer) {
    const tc_step *step = step_of(t);
    if (!tc_judge_status(t, answer))
        return;
    if (step->error) {
        tc_judge_refusal(t, answer, t->loaded->notes[t->step].refusal);
    } else if (answer->status == TC_INVALID) {
        tc_convict(t, TC_FAIL, "refused", tc_action_rule(step->action),
                   "refused a valid step with %s: %s", tc_error_kind_name(answer->error.kind),
                   answer->error.message);
    } else if (step->action == TC_DO_GRAD_FN || step->action == TC_DO_NEXT) {
        for (int32_t i = 0; i < step->outputs.count && !t->decided; i++)
            judge_node(t, i);
    } else if (step->action == TC_DO_INPUT_META || step->action == TC_DO_OUTPUT_META) {
        for (int32_t i = 0; i < step->outputs.count && !t->decided; i++)
            judge_meta(t, i);
    } else if (step->action != TC_DO_HOOK) {
        tc_carry_parts(t, t->step);
        judge_tensors(t);
        tc_judge_tables(t);
    }
}

void tc_judge_eager_step(tc_trial *t, const tc_answer *answer) {
    (step_of(t)->call || tc_is_table_action(step_of(t)->action) ? judge_call
                                                                : judge_action)(t, answer);
    tc_judge_lives(t);
}
