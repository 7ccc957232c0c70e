/* The outputs of a case with a period, judged as they arrive. */
#include "judge/trial.h"

#include <tc/pieces.h>

static tc_status judge_piece(tc_trial *t, int32_t index, tc_range window, const char *actual) {
    const tc_step *step = &t->loaded->program.steps[t->step];
    const tc_value *value = step->outputs.items[index];
    tc_dtype dtype = value->tensor.type.dtype;
    if (!t->pieces) {
        const tc_call *bound = tc_ledger_bind(&t->ledger, step->call, &t->step_arena);
        if (!bound)
            return TC_OK; /* the answer will be convicted of that */
        TC_TRY(tc_open_pieces(bound, t->loaded->program.period, tc_settings_of(t), &t->step_arena,
                              &t->pieces, t->error));
    }
    tc_comparison found;
    TC_TRY(tc_compare_piece(t->pieces, index, window, actual,
                            t->received[index].poisoned ? tc_poison(dtype) : NULL, &found,
                            t->error));
    tc_note_bits(t, value, actual, (size_t)(window.end - window.first) * tc_dtype_size(dtype));
    t->result->elements += window.end - window.first;
    t->result->blunt += found.blunt;
    if (!found.wrong)
        return TC_OK;
    tc_array *expected;
    TC_TRY(tc_evaluate_piece(t->pieces, index, (tc_range){found.worst, found.worst + 1},
                             &t->step_arena, &expected, t->error));
    tc_report_elements(t, value, expected,
                       actual + (size_t)(found.worst - window.first) * tc_dtype_size(dtype), found,
                       window.end);
    return TC_OK;
}

void tc_judge_piece(tc_trial *t, int32_t index, tc_range window, const void *actual) {
    const tc_step *step = &t->loaded->program.steps[t->step];
    /* The wrong type is found when the step is answered. */
    if (t->decided || !step->call->wanted[index] ||
        !tc_type_equal(&t->received[index].array->tensor.type,
                       &step->outputs.items[index]->tensor.type))
        return;
    if (judge_piece(t, index, window, actual) != TC_OK) {
        t->status = TC_FAILED;
        tc_convict(t, TC_NOT_SUPPORTED, NULL, NULL, "the case is bad: %s", t->error->message);
    }
}
