/* Reducing a case while it keeps failing in the same way. */
#ifndef TC_SHRINK_H
#define TC_SHRINK_H

#include "fuzz/draft.h"
#include "judge/judge.h"

/* The longest element takes 52 bytes, so these many fit into a case file. */
enum { TC_MAX_LITERAL_ELEMENTS = 1 << 18 };

/* A case, and what came of running it. */
typedef struct tc_finding {
    tc_json json;
    tc_case loaded;
    tc_result result;
    /* "wrong-value at matmul_grad (rule matmul.6)". Cases that agree in it fail in the same way.
     * NULL if the case passed or is unsupported. */
    const char *symptom;
} tc_finding;

/* Runs a case, on a worker that it starts if need be. `json` is borrowed. Fails if the case is bad
 * or the worker does not start. */
tc_status tc_try_draft(const tc_json *json, tc_process *worker, const tc_launch *launch,
                       tc_arena *arena, tc_finding *finding, tc_error *error);

/* Replaces a finding by a smaller one with literal data, which has failed as the first case of a
 * worker. It tries no further reduction after `seconds`. If it fails, the finding is still a case
 * that failed in that way, and `error` says what it lacks. */
tc_status tc_shrink(tc_finding *finding, tc_process *worker, const tc_launch *launch,
                    double seconds, tc_arena *arena, tc_error *error);

#endif
