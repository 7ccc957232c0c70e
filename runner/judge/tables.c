/* What a table holds after a step, against what it must. */
#include "judge/trial.h"

#include <inttypes.h>
#include <string.h>

static const tc_step *step_of(const tc_trial *t) {
    return &t->loaded->program.steps[t->step];
}

/* The rule that says what the step does to the table as a whole. */
static const char *rule_of_step(const tc_step *step) {
    return tc_is_table_action(step->action) ? tc_action_rule(step->action) : "S4";
}

static const char *rule_of_field(const tc_step *step, const tc_table_config *config,
                                 const tc_row_comparison *found) {
    int64_t at = found->elements.worst;
    bool is_push =
        step->backward || (step->call && !tc_op_has_gradient(tc_op_find(step->call->op)));
    bool is_embedx = at >= TC_ROW_EMBEDX && at < tc_row_layout_of(config).embed_state;
    if (!is_push || step->error)
        return rule_of_step(step);
    if (at == TC_ROW_HAS_EMBEDX || (is_embedx && found->is_drawn))
        return "S8";
    return at < TC_ROW_HAS_EMBEDX ? "S7" : "S9";
}

static void report_row(tc_trial *t, const tc_value *table, const tc_row_comparison *found,
                       int64_t total) {
    const tc_table_config *config = &table->table->config;
    tc_arena *arena = t->lasting;
    int64_t at = found->elements.worst;
    tc_mismatch *worst = TC_NEW(arena, tc_mismatch, 1);
    *worst = (tc_mismatch){
        .output = tc_format(arena, "the table %s", table->name),
        .index = tc_format(arena, "key %" PRId64 ", %s", (int64_t)found->key,
                           tc_row_field(config, (int32_t)at, arena)),
        .expected = tc_element_text(arena, TC_FLOAT32, found->allowed->tensor.memory, at),
        .actual = tc_element_text(arena, TC_FLOAT32, found->actual, at),
        .allowed = tc_allowed_text(arena, found->allowed, at),
        .wrong = found->elements.wrong,
        .total = total};
    tc_failure *failure =
        memcmp((const char *)&found->actual[at], tc_poison(TC_FLOAT32), sizeof(float)) == 0
            ? tc_convict(t, TC_FAIL, "unwritten-output", "S11",
                         "in the export of %s, %s still holds the poison", table->name,
                         worst->index)
            : tc_convict(t, TC_FAIL, "wrong-value", rule_of_field(step_of(t), config, found),
                         "in %s, %s is %s; allowed: %s", table->name, worst->index, worst->actual,
                         worst->allowed);
    if (failure)
        failure->mismatch = worst;
}

static void judge_table(tc_trial *t, const tc_value *value, const tc_rows *actual) {
    tc_table *table = tc_ledger_table(&t->ledger, value);
    tc_row_comparison found = tc_compare_rows(&table->config, table->state, actual,
                                              tc_poison(TC_FLOAT32), &t->step_arena);
    int64_t total = tc_numel(&actual->array->tensor.type);
    tc_note_bits(t, value, actual->array->tensor.memory, tc_bytes(&actual->array->tensor.type));
    t->result->elements += total;
    t->result->blunt += found.elements.blunt;
    tc_note_budget(t, found.elements);
    if (found.fault == TC_ROW_WRONG)
        report_row(t, value, &found, total);
    else if (found.fault == TC_NOT_UNIFORM)
        tc_convict(t, TC_FAIL, "wrong-value", "S8",
                   "in %s, the %" PRId64 " elements of embedx that were drawn are %.3f from a "
                   "uniform distribution; allowed: %.3f",
                   value->name, found.drawn, found.distance, found.limit);
    else if (found.fault != TC_ROWS_AGREE)
        tc_convict(t, TC_FAIL, "wrong-value", rule_of_step(step_of(t)),
                   "%s has %s for the key %" PRId64, value->name,
                   found.fault == TC_ROW_MISSING ? "no row" : "a row too many", (int64_t)found.key);
    table->state = (tc_rows *)actual;
}

void tc_judge_tables(tc_trial *t) {
    const tc_values *tables = &step_of(t)->tables;
    for (int32_t i = 0; i < tables->count && !t->decided; i++) {
        if (t->exported[i])
            judge_table(t, tables->items[i], t->exported[i]);
        else
            tc_convict(t, TC_FAIL, "missing-output", "S11", "%s was not exported",
                       tables->items[i]->name);
    }
}

void tc_judge_table_action(tc_trial *t, const tc_answer *answer) {
    if (!tc_judge_status(t, answer))
        return;
    if (answer->status == TC_INVALID)
        tc_convict(t, TC_FAIL, "refused", rule_of_step(step_of(t)),
                   "refused a valid step with %s: %s", tc_error_kind_name(answer->error.kind),
                   answer->error.message);
    t->status = tc_evaluate_table_action(t->loaded, t->step, tc_settings_of(t), &t->ledger,
                                         &t->step_arena, t->error);
    t->decided = t->decided || t->status != TC_OK;
    tc_judge_tables(t);
}
