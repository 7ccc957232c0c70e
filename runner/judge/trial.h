/* One case being judged. */
#ifndef TC_TRIAL_H
#define TC_TRIAL_H

#include "judge/judge.h"
#include "judge/ledger.h"

/* An output as the worker sent it. */
typedef struct tc_received {
    tc_array *array; /* NULL if it has not come */
    bool poisoned;
} tc_received;

typedef struct tc_trial {
    const tc_case *loaded;
    const tc_hello *backend;
    tc_arena *lasting; /* for the result */
    tc_arena arena;    /* for the case */
    tc_ledger ledger;  /* what the backend holds */
    tc_result *result;
    const tc_step *whole;  /* in the program mode: the one step of the trace */
    bool in_step;          /* in the program mode: `step` is set to the one that is being judged */
    int32_t step;          /* that the worker is at, or TC_NO_STEP */
    tc_received *received; /* per output of that step */
    bool decided;          /* the first finding stands */
    bool spoiled;          /* the worker may be damaged */
    tc_status status;      /* not TC_OK if the case is bad */
    tc_error *error;
} tc_trial;

/* Records the case's verdict at the current step, and returns the failure for more detail. Returns
 * NULL if there is a verdict already. */
tc_failure *tc_convict(tc_trial *t, tc_verdict verdict, const char *diagnosis, const char *rule,
                       const char *format, ...) TC_PRINTF(5, 6);

/* Notes that the current step exercises its op and dtype. */
tc_use *tc_note_use(tc_trial *t, const tc_call *call);

/* ---- findings.c ---- */

void tc_judge_inference(tc_trial *t, const tc_answer *answer, const tc_type *types);
/* False if the answer settles the verdict with no look at the reference. */
bool tc_judge_status(tc_trial *t, const tc_answer *answer);
void tc_judge_answer(tc_trial *t, const tc_answer *answer);
void tc_judge_output(tc_trial *t, int32_t index, const tc_array *expected);

/* ---- carry.c ---- */

void tc_judge_program(tc_trial *t, const tc_answer *answer);

/* ---- trace.c ---- */

/* Sends the program to the worker, and judges what comes back. */
void tc_run_trial(tc_trial *t, tc_process *worker, double timeout);

#endif
