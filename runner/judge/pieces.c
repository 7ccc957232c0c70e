/* The outputs of a case with a period, judged as they arrive. */
#include "judge/trial.h"

#include <tc/pieces.h>

/* The right answers that every piece so far agrees with. As in tc_allow_relaxed_answer, a
 * relaxation adds a second. */
typedef struct tc_answers {
    tc_pieces *items[2];
    int count;
} answers;

static tc_status open_answers(tc_trial *t, const tc_call *bound) {
    tc_settings settings = tc_settings_of(t);
    answers *all = TC_NEW(&t->step_arena, answers, 1);
    all->count = settings.relaxations ? 2 : 1;
    for (int i = 0; i < all->count; i++) {
        settings.fully_relaxed = i == 1;
        TC_TRY(tc_open_pieces(bound, t->loaded->program.period, settings, &t->step_arena,
                              &all->items[i], t->error));
    }
    t->answers = all;
    return TC_OK;
}

/* Drops the answers that the piece contradicts, unless it contradicts all. `found` is about the
 * first that is left. */
static tc_status narrow_answers(tc_trial *t, int32_t index, tc_range window, const void *actual,
                                const void *poison, tc_comparison *found) {
    answers left = {0};
    for (int i = 0; i < t->answers->count; i++) {
        tc_comparison own;
        TC_TRY(tc_compare_piece(t->answers->items[i], index, window, actual, poison, NULL, &own,
                                t->error));
        if (i == 0 || (!own.wrong && left.count == 0))
            *found = own;
        if (!own.wrong)
            left.items[left.count++] = t->answers->items[i];
    }
    if (left.count)
        *t->answers = left;
    return TC_OK;
}

static tc_status judge_piece(tc_trial *t, int32_t index, tc_range window, const char *actual) {
    const tc_step *step = &t->loaded->program.steps[t->step];
    const tc_value *value = step->outputs.items[index];
    tc_dtype dtype = value->tensor.type.dtype;
    if (!t->answers) {
        const tc_call *bound = tc_ledger_bind(&t->ledger, step->call, &t->step_arena);
        if (!bound)
            return TC_OK; /* the answer will be convicted of that */
        TC_TRY(open_answers(t, bound));
    }
    tc_comparison found = {0};
    const void *poison = t->received[index].poisoned ? tc_poison(dtype) : NULL;
    TC_TRY(narrow_answers(t, index, window, actual, poison, &found));
    tc_note_bits(t, value, actual, (size_t)(window.end - window.first) * tc_dtype_size(dtype));
    t->result->elements += window.end - window.first;
    t->result->blunt += found.blunt;
    tc_note_budget(t, found);
    if (!found.wrong)
        return TC_OK;
    uint8_t *wrong = TC_NEW(&t->step_arena, uint8_t, window.end - window.first);
    TC_TRY(tc_compare_piece(t->answers->items[0], index, window, actual, poison, wrong, &found,
                            t->error));
    tc_array *expected;
    TC_TRY(tc_evaluate_piece(t->answers->items[0], index, (tc_range){found.worst, found.worst + 1},
                             &t->step_arena, &expected, t->error));
    tc_report_elements(t, value, expected,
                       actual + (size_t)(found.worst - window.first) * tc_dtype_size(dtype), found,
                       (tc_marks){.first = window.first, .end = window.end, .wrong = wrong});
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
