/* One case being judged. */
#ifndef TC_TRIAL_H
#define TC_TRIAL_H

#include "judge/drawing.h"
#include "judge/judge.h"
#include "judge/ledger.h"
#include "program/directory.h"

/* An output as the worker sent it. */
typedef struct tc_received {
    tc_array *array; /* NULL if it has not come */
    bool poisoned;
    uint64_t lod_digest;
    /* In the eager mode: */
    bool stop_gradient;
    const tc_sighting *node; /* NULL if it has not come */
    const tc_meta *meta;
} tc_received;

typedef struct tc_trial {
    const tc_case *loaded;
    const tc_hello *backend;
    tc_arena *lasting; /* for the result */
    tc_arena arena;    /* for the case */
    tc_ledger ledger;  /* what the backend holds */
    tc_result *result;
    tc_mode mode;
    tc_arena step_arena;               /* for the current step */
    struct tc_lives *lives;            /* of the worker's allocations */
    struct tc_gathering *sums;         /* by value id, once there has been a pass */
    bool *is_input;                    /* likewise: some call reads the value */
    tc_directory by_identity, by_node; /* → the handle that was last seen, and is held longest */
    const tc_step *whole;              /* in the program mode: the one step of the trace */
    bool in_step;          /* in the program mode: `step` is set to the one that is being judged */
    int32_t step;          /* that the worker is at, or TC_NO_STEP */
    tc_received *received; /* per output of that step */
    tc_rows **exported;    /* per table of that step; NULL if it has not come */
    struct tc_answers *answers;   /* of that step, once a piece has come */
    struct tc_past_draws *draws;  /* of the last random steps */
    bool decided;                 /* the first finding stands */
    const tc_model_node *culprit; /* the node that it is about, or NULL */
    bool spoiled;                 /* the worker may be damaged */
    tc_status status;             /* not TC_OK if the case is bad */
    tc_error *error;
    uint64_t *digests; /* NULL, or by value id: of the bits that the backend has given */
} tc_trial;

/* What the backend has asked to be held to. */
static inline tc_settings tc_settings_of(const tc_trial *t) {
    return (tc_settings){(tc_profile)t->backend->profile, .relaxations = t->backend->relaxations};
}

/* Records the case's verdict at the current step, and returns the failure for more detail. Returns
 * NULL if there is a verdict already. */
tc_failure *tc_convict(tc_trial *t, tc_verdict verdict, const char *diagnosis, const char *rule,
                       const char *format, ...) TC_PRINTF(5, 6);

/* Notes that the current step exercises its op and dtype. */
tc_use *tc_note_use(tc_trial *t, const tc_call *call);
/* Notes what an output of the current step used of its budget. */
void tc_note_budget(tc_trial *t, tc_comparison found);
/* Raises the shares of the budget in `result` to those of another run of its case. */
void tc_merge_budgets(tc_result *result, const tc_result *other);

/* ---- judge.c ---- */

/* A failure is worse than unsupported, and that is worse than a pass. */
bool tc_is_worse(tc_verdict a, tc_verdict b);
/* tc_judge, with the `digests` of its trials. */
tc_status tc_judge_noting_bits(const tc_case *loaded, tc_process *worker, const tc_launch *launch,
                               uint64_t *digests, tc_arena *arena, tc_result *result,
                               tc_error *error);

/* ---- repeat.c ---- */

/* The backend has given these bytes for a tensor or a table. */
void tc_note_bits(tc_trial *t, const tc_value *value, const void *bytes, size_t count);

/* ---- findings.c ---- */

void tc_judge_inference(tc_trial *t, const tc_answer *answer, const tc_type *types);
/* False if the answer settles the verdict with no look at the reference. */
bool tc_judge_status(tc_trial *t, const tc_answer *answer);
void tc_judge_answer(tc_trial *t, const tc_answer *answer);
/* Rules N12 and N15: integers and shapes have no bounds, so they have two right answers. Puts the
 * second in the place of `expected`, if that is the one that was received. */
void tc_allow_relaxed_answer(const tc_trial *t, const tc_call *bound, tc_arena *scratch,
                             tc_arrays *expected);
/* Rule T14: the backend's settings, with what it gave for the current step. */
tc_settings tc_settings_with_claims(const tc_trial *t, tc_arena *arena);
/* Those that the current step wants. */
void tc_judge_outputs(tc_trial *t, const tc_arrays *expected);
void tc_judge_output(tc_trial *t, int32_t index, const tc_array *expected);
/* Convicts for the wrong ones among the first `marks.end` elements of an output. `actual` holds
 * those in the window of `expected`. With no `marks.wrong`, the failure gets no map. */
void tc_report_elements(tc_trial *t, const tc_value *value, const tc_array *expected,
                        const void *actual, tc_comparison found, tc_marks marks);

void tc_judge_refusal(tc_trial *t, const tc_answer *answer, const tc_error *expected);

/* ---- seeds.c ---- */

/* After the outputs of the current step, which makes this call, have been judged. */
void tc_judge_seed(tc_trial *t, const tc_call *call, tc_draw_facts facts);

/* ---- pieces.c ---- */

/* In a case with a period: `actual` holds the elements in `window` of output `index`. */
void tc_judge_piece(tc_trial *t, int32_t index, tc_range window, const void *actual);

/* ---- tables.c ---- */

/* Compares the step's tables with the ledger's, which then takes the backend's rows. */
void tc_judge_tables(tc_trial *t);
void tc_judge_table_action(tc_trial *t, const tc_answer *answer);

/* ---- eager.c ---- */

void tc_judge_eager_step(tc_trial *t, const tc_answer *answer);

/* ---- suspects.c ---- */

/* Names the node, or NULL, that the tc_convict which follows is about. */
void tc_suspect(tc_trial *t, const tc_model_node *node);
/* The node that the current step makes or asks about, or NULL. */
const tc_model_node *tc_node_in_question(const tc_trial *t);
/* The node of a hook; or the youngest so far that saved a tensor's elements, or NULL. One that may
 * still be alive comes before one that is gone. */
const tc_model_node *tc_holder_of(const tc_trial *t, const tc_value *value);

/* ---- lives.c: rules M4 and A15 to A17. Each returns false for a number that cannot be. ---- */

struct tc_lives *tc_lives_new(tc_trial *t);
bool tc_note_allocation(tc_trial *t, int32_t number, const tc_allocation *allocation);
bool tc_note_release(tc_trial *t, int32_t number);
/* The allocation holds the elements of `value`. */
bool tc_note_claim(tc_trial *t, int32_t number, const tc_value *value);
/* "MultiplyGradNode of step 2", or NULL. */
const char *tc_allocation_text(tc_trial *t, int64_t number);
/* The node that the allocation is, or NULL. */
const tc_model_node *tc_allocated_node(const tc_trial *t, int64_t number);
/* Suspects the node that the allocation is, or that holds or held it. */
void tc_suspect_holder(tc_trial *t, int64_t number);
/* At the end of a step in the eager mode. */
void tc_judge_lives(tc_trial *t);
/* At the end of the case. */
void tc_judge_scratch(tc_trial *t);
tc_evidence tc_gather_evidence(tc_trial *t);

/* ---- carry.c ---- */

/* Evaluates the parts of step `whole` whose results the backend does not show. */
void tc_carry_parts(tc_trial *t, int32_t whole);
void tc_judge_program(tc_trial *t, const tc_answer *answer);

/* ---- trace.c ---- */

/* Sends the program to the worker, and judges what comes back. */
void tc_run_trial(tc_trial *t, tc_process *worker, double timeout);

#endif
