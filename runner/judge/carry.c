/* Rule E4. A foreign engine shows only the ends of its backward pass, so the reference carries
 * its bounds from one end to the other. */
#include "judge/precedents.h"
#include "judge/trial.h"

#include <tc/compose.h>

/* The gradients that a chain of additions has gathered so far. */
typedef struct tc_gathering {
    const tc_array **terms;
    int32_t count;
} gathering;

static const tc_tensor *mark_input(void *is_input, const tc_tensor *tensor) {
    for (const tc_value *value = tc_value_of(tensor); value; value = value->alias)
        ((bool *)is_input)[value->id] = true;
    return tensor;
}

static bool is_input(tc_trial *t, const tc_value *value) {
    const tc_program *program = &t->loaded->program;
    if (!t->is_input) {
        t->is_input = TC_NEW(&t->arena, bool, program->values.count);
        for (int32_t i = 0; i < program->step_count; i++) {
            tc_arena scratch = {0};
            if (program->steps[i].call)
                tc_call_map(program->steps[i].call, &scratch, mark_input, t->is_input);
            tc_arena_free(&scratch);
        }
    }
    return t->is_input[value->id];
}

/* False where no bounds come into a part of a pass, and none go on from it or within it. It is then
 * the plain call of the kernels mode, which has a precedent and needs a tenth of the memory. */
static bool carries_bounds(tc_trial *t, const tc_step *part, const tc_call *bound) {
    for (int32_t i = 0; i < part->outputs.count; i++)
        if (is_input(t, part->outputs.items[i]))
            return true;
    return t->backend->relaxations || tc_is_composed(bound) ||
           !tc_takes_only_bits(bound, &t->arena);
}

static bool evaluate(tc_trial *t, int32_t index, bool in_pass, tc_arrays *outputs) {
    const tc_step *step = &t->loaded->program.steps[index];
    const tc_call *bound = tc_ledger_bind(&t->ledger, step->call, &t->arena);
    tc_settings settings =
        index == t->step ? tc_settings_with_claims(t, &t->arena) : tc_settings_of(t);
    settings.unrounded = in_pass && bound && carries_bounds(t, step, bound);
    t->status =
        bound ? tc_evaluate_step(t->loaded, index, bound, settings, &t->arena, outputs, t->error)
              : tc_fail(t->error, "there is no memory for case %s", t->result->id);
    t->decided = t->decided || t->status != TC_OK;
    if (t->status == TC_OK && outputs->rows)
        ((tc_table *)bound->table)->state = outputs->rows;
    return t->status == TC_OK;
}

static void accumulate(tc_trial *t, int32_t index) {
    const tc_step *add = &t->loaded->program.steps[index];
    if (!t->sums)
        t->sums = TC_NEW(&t->arena, gathering, t->loaded->program.values.count);
    gathering *by_value = t->sums;
    gathering sum = {0};
    for (int side = 0; side < 2; side++) {
        const tc_value *value = tc_value_of(add->call->inputs[side].tensors[0]);
        if (side == 0 && by_value[value->id].count)
            sum = by_value[value->id];
        else
            TC_PUSH(&t->arena, sum.terms, sum.count, tc_ledger_get(&t->ledger, value));
    }
    int32_t id = add->outputs.items[0]->id;
    if (t->loaded->notes[index].continued) {
        by_value[id] = sum;
        /* A second derivative still asks for its type. */
        t->ledger.arrays[id] = tc_array_of(&t->arena, &sum.terms[0]->tensor.type, NULL);
        return;
    }
    t->ledger.arrays[id] = tc_accumulate(sum.terms, sum.count, tc_settings_of(t), &t->arena);
    if (!t->ledger.arrays[id]) {
        t->status = tc_fail(t->error, "there is no memory for case %s", t->result->id);
        t->decided = true;
    }
}

void tc_carry_parts(tc_trial *t, int32_t whole) {
    const tc_program *program = &t->loaded->program;
    bool is_backward = program->steps[whole].backward;
    for (int32_t i = whole + 1; i <= whole + program->steps[whole].parts && !t->decided; i++) {
        const tc_step *part = &program->steps[i];
        tc_arrays outputs;
        if (t->loaded->notes[i].accumulates)
            accumulate(t, i);
        else if ((is_backward || part->saved) && evaluate(t, i, is_backward, &outputs))
            for (int32_t j = 0; j < outputs.count; j++)
                t->ledger.arrays[part->outputs.items[j]->id] = outputs.items[j];
    }
}

static void judge_step(tc_trial *t) {
    const tc_step *step = &t->loaded->program.steps[t->step];
    tc_arrays expected = {step->outputs.count, TC_NEW(&t->arena, tc_array *, step->outputs.count)};
    tc_carry_parts(t, t->step);
    if (t->decided || (step->call && !evaluate(t, t->step, false, &expected)))
        return;
    if (step->call && t->backend->relaxations)
        tc_allow_relaxed_answer(t, tc_ledger_bind(&t->ledger, step->call, &t->arena), &t->arena,
                                &expected);
    for (int32_t i = 0; i < expected.count && step->backward; i++)
        expected.items[i] = tc_ledger_get(&t->ledger, step->outputs.items[i]->alias);
    tc_judge_outputs(t, &expected);
}

void tc_judge_program(tc_trial *t, const tc_answer *answer) {
    if (!tc_judge_status(t, answer))
        return;
    const tc_program *program = &t->loaded->program;
    tc_received *all = t->received;
    t->in_step = true;
    for (t->step = 0; t->step < program->step_count && !t->decided;) {
        const tc_step *step = &program->steps[t->step];
        judge_step(t);
        t->received += step->outputs.count;
        t->step += 1 + step->parts;
    }
    t->in_step = false;
    t->step = 0;
    t->received = all;
}
