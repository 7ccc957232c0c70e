/* Judges a workload's first iteration, at the timed size and in the timed form, on samples. */
#ifndef TC_CHECK_H
#define TC_CHECK_H

#include "bench/contestant.h"
#include "judge/trial.h"

typedef struct tc_check {
    const tc_workload *workload;
    tc_contestant *contestant;
    tc_trial trial;        /* for its ledger, its arena and its error */
    int64_t judged, blunt; /* elements, since the last tc_demand_sharpness */
    bool after_push;
} tc_check;

/* Runs that iteration, and disqualifies the contestant unless it passes. Fails only if the workload
 * turns out to be bad. */
tc_status tc_check_workload(const tc_workload *workload, tc_contestant *contestant,
                            tc_error *error);

/* ---- Each of these fails if the workload is bad, or the contestant is disqualified. ---- */

/* Elements of a result, which has the type `type`. */
typedef struct tc_stretch {
    int32_t result;
    const tc_type *type;
    int64_t first, count;
} tc_stretch;

/* Compares them with those that `expected` holds from its element `at` on. */
tc_status tc_check_stretch(tc_check *check, tc_stretch e, const tc_array *expected, int64_t at);
/* A check that could not tell a wrong answer from the right one must not pass. */
tc_status tc_demand_sharpness(tc_check *check, const char *what);
tc_status tc_check_table(tc_check *check);

/* Where sample `number` lies among `places`: at the start, at the end, and then anywhere. */
int64_t tc_sample_place(int64_t number, int32_t result, int64_t places);

#endif
