/* Runs a case on a worker, and judges its trace in lock step with the reference. */
#ifndef TC_JUDGE_H
#define TC_JUDGE_H

#include "judge/process.h"
#include "loader/suite.h"

/* Fills `result` from `arena`, all but tc_failure.repeat. Leaves the worker stopped if it can no
 * longer be trusted. Fails only if the case itself turns out to be bad. */
tc_status tc_judge(const tc_case *loaded, tc_process *worker, const tc_launch *launch,
                   tc_arena *arena, tc_result *result, tc_error *error);

/* The same, `runs` times or until no worker will start. The first of the worst results stands, with
 * a note of what varies and, for a failure, a reproducer. `arena` must be empty. */
tc_status tc_judge_repeatedly(const tc_case *loaded, tc_process *worker, const tc_launch *launch,
                              long runs, tc_arena *arena, tc_result *result, tc_error *error);

/* What a run does before it judges a case `runs` times: the rehearsal, if the case needs one. The
 * case gets precedents in `arena` if they can be of use. Anything but TC_OK means that it is bad.
 */
tc_status tc_prepare_case(tc_case *loaded, const tc_hello *backend, long runs, tc_arena *arena,
                          tc_error *error);

#endif
