/* What one step's answer says about the backend. */
#include "judge/trial.h"

#include <tc/rules.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const tc_step *current_step(const tc_trial *t) {
    return t->step == TC_NO_STEP || (t->whole && !t->in_step) ? NULL
                                                              : &t->loaded->program.steps[t->step];
}

tc_use *tc_note_use(tc_trial *t, const tc_call *call) {
    tc_result *result = t->result;
    tc_use *uses = (tc_use *)result->uses;
    tc_use use = {call->op, tc_call_dtype(call), false};
    for (size_t i = 0; i < result->use_count; i++)
        if (uses[i].op == use.op && uses[i].dtype == use.dtype)
            return &uses[i];
    TC_PUSH(t->lasting, uses, result->use_count, use);
    result->uses = uses;
    return &uses[result->use_count - 1];
}

void tc_note_budget(tc_trial *t, tc_comparison found) {
    const tc_step *step = current_step(t);
    if (!found.has_budget || !step || !step->call)
        return;
    tc_use *use = tc_note_use(t, step->call);
    use->has_budget = true;
    use->budget_used =
        fmax(use->budget_used, fmin(ceil(1000 * found.budget_used) / 1000, TC_MOST_BUDGET_USED));
}

void tc_merge_budgets(tc_result *result, const tc_result *other) {
    for (size_t i = 0; i < other->use_count; i++) {
        const tc_use *from = &other->uses[i];
        for (size_t j = 0; from->has_budget && j < result->use_count; j++) {
            tc_use *use = (tc_use *)&result->uses[j];
            if (use->op == from->op && use->dtype == from->dtype) {
                use->has_budget = true;
                use->budget_used = fmax(use->budget_used, from->budget_used);
            }
        }
    }
}

/* The step's own op, and the composition that it is a part of. */
static void blame_uses(tc_trial *t) {
    for (int32_t at = current_step(t) ? t->step : -1; at >= 0; at = t->loaded->notes[at].whole)
        if (t->loaded->program.steps[at].call)
            tc_note_use(t, t->loaded->program.steps[at].call)->blamed = true;
}

tc_failure *tc_convict(tc_trial *t, tc_verdict verdict, const char *diagnosis, const char *rule,
                       const char *format, ...) {
    if (t->decided)
        return NULL;
    t->decided = true;
    const tc_step *step = current_step(t);
    tc_text message = {t->lasting};
    if (t->mode != TC_MODE_KERNELS)
        tc_text_printf(&message, "in the %s mode: ", tc_mode_name(t->mode));
    if (step)
        tc_text_printf(&message,
                       "%s: ", step->call ? step->call->op : tc_action_name(step->action));
    va_list arguments;
    va_start(arguments, format);
    tc_text_vprintf(&message, format, arguments);
    va_end(arguments);
    for (char *newline = message.data; (newline = strchr(newline, '\n'));)
        *newline = ' ';
    t->result->verdict = verdict;
    t->result->message = message.data;
    /* A leak shows late, and a whole program that is declined says nothing against its kernels. */
    if (step || !t->whole || verdict != TC_NOT_SUPPORTED)
        t->result->sound_steps =
            step && !(diagnosis && strcmp(diagnosis, "leak") == 0) ? t->step : 0;
    blame_uses(t);
    if (verdict == TC_NOT_SUPPORTED)
        return NULL;

    tc_failure *failure = TC_NEW(t->lasting, tc_failure, 1);
    failure->diagnosis = diagnosis;
    failure->step = step ? t->step + 1 : 0;
    failure->call = step ? tc_format(t->lasting, "%s", tc_step_text(&t->arena, step)) : NULL;
    failure->rule = tc_format(t->lasting, "%s", rule);
    failure->rule_text = tc_rule_text(t->lasting, rule);
    t->result->failure = failure;
    return failure;
}

/* ---- Rule T5 ---- */

static bool infers_enough(const tc_type *given, const tc_type *least, const tc_type *known) {
    if (given->dtype != least->dtype || given->rank != least->rank)
        return false;
    for (int d = 0; d < least->rank; d++)
        if (given->shape[d] != least->shape[d] && given->shape[d] != known->shape[d])
            return false;
    return true;
}

void tc_judge_inference(tc_trial *t, const tc_answer *answer, const tc_type *types) {
    const tc_step *step = current_step(t);
    if (answer->status == TC_UNSUPPORTED) {
        if (t->loaded->program.tests_inference)
            tc_convict(t, TC_NOT_SUPPORTED, NULL, NULL, "%s", answer->error.message);
        return;
    }
    if (answer->status != TC_OK)
        tc_convict(t, TC_FAIL, "wrong-inference", "T5", "inference refused a valid call: %s",
                   answer->error.message);
    for (int32_t i = 0; i < step->outputs.count && !t->decided; i++) {
        const tc_value *value = step->outputs.items[i];
        if (step->call->wanted[i] && !value->opaque &&
            !infers_enough(&types[i], &step->inferred[i], &value->tensor.type))
            tc_convict(t, TC_FAIL, "wrong-inference", "T5", "%s is inferred as %s; it should be %s",
                       value->name, tc_type_text(&t->arena, &types[i]),
                       tc_type_text(&t->arena, &step->inferred[i]));
    }
    t->result->checked_by_sdk |= t->backend->checked_by_sdk && t->loaded->program.tests_inference;
}

/* ---- Values ---- */

static const char *rule_of_results(tc_trial *t) {
    const tc_step *step = current_step(t);
    if (step->call)
        return tc_op_result_rule(tc_op_find(step->call->op), &t->step_arena);
    return step->backward ? "E4" : tc_action_rule(step->action);
}

/* By the call's "data_format", which says nothing of a filter. */
static int channel_axis_of(const tc_trial *t, const tc_value *output) {
    const tc_step *step = current_step(t);
    const tc_attr *format = NULL;
    for (int32_t i = 0; step->call && i < step->call->attr_count; i++)
        if (strcmp(step->call->attrs[i]->name, "data_format") == 0)
            format = step->call->attrs[i];
    if (!format || !format->text || !*format->text)
        return 0;
    const tc_port *ports = tc_op_find(step->call->op)->outputs;
    for (int32_t i = 0; i < step->outputs.count && i < TC_MAX_PORTS; i++)
        if (step->outputs.items[i] == output && ports[i].name && strstr(ports[i].name, "filter"))
            return 0;
    return strchr(format->text, '\0')[-1] == 'C' ? output->tensor.type.rank - 1 : 1;
}

void tc_report_elements(tc_trial *t, const tc_value *value, const tc_array *expected,
                        const void *actual, tc_comparison found, tc_marks marks) {
    const tc_type *type = &expected->tensor.type;
    int64_t judged = marks.end;
    marks.type = type;
    marks.channel_axis = channel_axis_of(t, value);
    const char *name = value->name;
    int64_t held_at = found.worst - expected->window.first;
    tc_arena *arena = t->lasting;
    tc_mismatch *worst = TC_NEW(arena, tc_mismatch, 1);
    *worst = (tc_mismatch){
        .output = tc_format(arena, "%s: %s", name, tc_type_text(arena, type)),
        .index = tc_index_text(arena, type, found.worst),
        .expected = tc_element_text(arena, type->dtype, expected->tensor.memory, held_at),
        .actual = tc_element_text(arena, type->dtype, actual, held_at),
        .allowed = tc_allowed_text(arena, expected, held_at),
        .wrong = found.wrong,
        .total = judged,
        .where = marks.wrong ? tc_locate_errors(&marks, arena) : NULL,
        .map = marks.wrong ? tc_map_errors(&marks, arena) : NULL};
    const char *rest = judged < tc_numel(type) ? "; its later pieces were not judged" : "";
    /* A wrong byte can equal the poison by chance, so a few among many prove nothing. */
    bool unwritten =
        2 * found.poisoned > found.wrong || (found.poisoned && tc_dtype_size(type->dtype) > 2);
    tc_failure *failure =
        unwritten
            ? tc_convict(t, TC_FAIL, "unwritten-output", "M1",
                         "%" PRId64 " of the %" PRId64 " elements of %s still hold the poison%s",
                         found.poisoned, judged, name, rest)
            : tc_convict(t, TC_FAIL, "wrong-value", rule_of_results(t), "%s%s is %s; allowed: %s%s",
                         name, worst->index, worst->actual, worst->allowed, rest);
    if (failure)
        failure->mismatch = worst;
}

/* Rule T12. Paddle passes a LoD on through many ops that do not promise it. */
static bool lod_is_judged(const tc_step *step, int32_t index) {
    return step->call && !tc_symbol_of(step->outputs.items[index])->lod_is_open &&
           (tc_lod_source(step->call, index) || tc_inplace_target(step->call, index));
}

static void judge_elements(tc_trial *t, const tc_value *value, const tc_received *got,
                           const tc_array *expected) {
    const tc_type *type = &expected->tensor.type;
    const void *actual = got->array->tensor.memory;
    const void *poison = got->poisoned ? tc_poison(type->dtype) : NULL;
    tc_comparison found = tc_compare(expected, actual, poison);
    tc_note_bits(t, value, actual, tc_bytes(type));
    t->result->elements += tc_numel(type);
    t->result->blunt += found.blunt;
    tc_note_budget(t, found);
    t->ledger.arrays[value->id] = got->array;
    if (!found.wrong)
        return;
    uint8_t *wrong = tc_arena_try(&t->step_arena, (size_t)tc_numel(type));
    if (wrong)
        tc_mark_wrong(expected, actual, poison, wrong);
    tc_report_elements(t, value, expected, actual, found,
                       (tc_marks){.end = tc_numel(type), .wrong = wrong});
}

void tc_judge_output(tc_trial *t, int32_t index, const tc_array *expected) {
    const tc_step *step = current_step(t);
    const tc_value *value = step->outputs.items[index];
    const tc_received *got = &t->received[index];
    const tc_type *type = &expected->tensor.type;
    if (!got->array) {
        tc_convict(t, TC_FAIL, "missing-output", "T2", "%s was not made", value->name);
    } else if (value->opaque) {
        t->ledger.arrays[value->id] = tc_array_of(&t->arena, type, got->array->tensor.memory);
    } else if (!tc_type_equal(&got->array->tensor.type, type)) {
        tc_convict(t, TC_FAIL, "wrong-type", "T2", "%s is %s; it should be %s", value->name,
                   tc_type_text(&t->arena, &got->array->tensor.type),
                   tc_type_text(&t->arena, type));
    } else if (!t->whole && lod_is_judged(step, index) &&
               got->lod_digest != tc_lod_digest(&value->tensor)) {
        tc_convict(t, TC_FAIL, "wrong-type", "T12", "%s has %s", value->name,
                   got->lod_digest ? "the wrong LoD" : "no LoD");
    } else if (t->loaded->program.period) {
        t->ledger.arrays[value->id] = got->array; /* its elements were judged as they came */
    } else {
        judge_elements(t, value, got, expected);
    }
}

void tc_judge_refusal(tc_trial *t, const tc_answer *answer, const tc_error *expected) {
    const char *wanted = tc_error_kind_name(expected->kind);
    if (answer->status == TC_OK)
        tc_convict(t, TC_FAIL, "not-refused", expected->rule,
                   "ran, but should be refused with %s: %s", wanted, expected->message);
    else if (answer->error.kind != expected->kind)
        tc_convict(t, TC_FAIL, "wrong-error", expected->rule, "refused with %s, not %s: %s",
                   tc_error_kind_name(answer->error.kind), wanted, answer->error.message);
    t->result->checked_by_sdk |= t->backend->checked_by_sdk && !t->loaded->notes[t->step].refusal &&
                                 current_step(t)->outputs.count == 0;
}

static bool are_received(const tc_trial *t, const tc_arrays *expected) {
    if (expected->rejection)
        return false;
    for (int32_t i = 0; i < expected->count; i++) {
        const tc_array *got = t->received[i].array;
        if (got && !current_step(t)->outputs.items[i]->opaque &&
            (!tc_type_equal(&got->tensor.type, &expected->items[i]->tensor.type) ||
             tc_compare(expected->items[i], got->tensor.memory, NULL).wrong))
            return false;
    }
    return true;
}

tc_settings tc_settings_with_claims(const tc_trial *t, tc_arena *arena) {
    const tc_step *step = current_step(t);
    tc_settings settings = tc_settings_of(t);
    const tc_array **claimed = TC_NEW(arena, const tc_array *, step->outputs.count);
    for (int32_t i = 0; i < step->outputs.count; i++)
        claimed[i] = t->received[i].array;
    settings.claimed = step->error || t->loaded->program.period ? NULL : claimed;
    return settings;
}

void tc_judge_outputs(tc_trial *t, const tc_arrays *expected) {
    const tc_call *call = current_step(t)->call;
    if (expected->rejection)
        tc_convict(t, TC_FAIL, "wrong-value", expected->rejection->rule, "%s",
                   expected->rejection->message);
    for (int32_t i = 0; i < expected->count && !t->decided; i++)
        if (!call || call->wanted[i])
            tc_judge_output(t, i, expected->items[i]);
    tc_judge_seed(t, call, expected->draw);
}

void tc_allow_relaxed_answer(const tc_trial *t, const tc_call *bound, tc_arena *scratch,
                             tc_arrays *expected) {
    tc_settings settings = tc_settings_with_claims(t, scratch);
    settings.fully_relaxed = true;
    tc_arrays other;
    if (settings.relaxations && !are_received(t, expected) &&
        tc_evaluate(bound, settings, scratch, &other, &(tc_error){0}) == TC_OK &&
        other.count == expected->count && are_received(t, &other))
        *expected = other;
}

static void judge_against_reference(tc_trial *t, const tc_answer *answer, tc_arena *scratch) {
    const tc_step *step = current_step(t);
    const tc_call *bound = tc_ledger_bind(&t->ledger, step->call, scratch);
    tc_arrays expected = {0};
    if (!bound) {
        t->spoiled = true;
        tc_convict(t, TC_CRASH, "crash", "E2", "the worker ran a step before its inputs were made");
        return;
    }
    t->status = tc_evaluate_step(t->loaded, t->step, bound, tc_settings_with_claims(t, scratch),
                                 scratch, &expected, t->error);
    if (t->status != TC_OK)
        tc_convict(t, TC_NOT_SUPPORTED, NULL, NULL, "the case is bad: %s", t->error->message);
    else if (step->error)
        tc_judge_refusal(t, answer, t->error);
    else if (answer->status == TC_INVALID)
        tc_convict(t, TC_FAIL, "refused", "T11", "refused a valid call with %s: %s",
                   tc_error_kind_name(answer->error.kind), answer->error.message);
    else if (!t->loaded->program.period)
        tc_allow_relaxed_answer(t, bound, scratch, &expected);
    tc_judge_outputs(t, &expected);
    if (expected.rows)
        ((tc_table *)bound->table)->state = expected.rows;
    tc_judge_tables(t);
}

bool tc_judge_status(tc_trial *t, const tc_answer *answer) {
    if (answer->status == TC_UNSUPPORTED) {
        tc_convict(t, TC_NOT_SUPPORTED, NULL, NULL, "%s",
                   answer->error.message[0] ? answer->error.message : "not supported");
    } else if (answer->status != TC_OK && answer->status != TC_INVALID) {
        t->spoiled = true; /* a device error may be sticky */
        tc_convict(t, TC_FAIL, "failed", "T11", "failed: %s", answer->error.message);
    } else if (t->whole && answer->status == TC_INVALID) {
        tc_convict(t, TC_FAIL, "refused", "T11", "refused a valid program with %s: %s",
                   tc_error_kind_name(answer->error.kind), answer->error.message);
    }
    return !t->decided;
}

void tc_judge_answer(tc_trial *t, const tc_answer *answer) {
    if (!current_step(t)->call) {
        tc_judge_table_action(t, answer);
        return;
    }
    tc_note_use(t, current_step(t)->call);
    if (!tc_judge_status(t, answer))
        return;
    tc_arena scratch = {0};
    judge_against_reference(t, answer, &scratch);
    tc_arena_free(&scratch);
}
