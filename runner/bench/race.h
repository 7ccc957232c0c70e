/* Checks and times workloads on several backends in turn. */
#ifndef TC_RACE_H
#define TC_RACE_H

#include "bench/contestant.h"

typedef struct tc_race {
    tc_arena *arena;            /* for the results */
    tc_contestant *contestants; /* all paused */
    size_t count;
    double seconds; /* of samples, for each contestant */
    long rounds;
} tc_race;

/* Fills all of `measurement` but its limit. Fails only if the workload turns out to be bad. */
tc_status tc_run_race(const tc_race *race, const tc_workload *workload, tc_measurement *measurement,
                      tc_error *error);

/* ---- limits.c ---- */

/* Starts with its race, whose last contestant is the parallel memcpy. */
typedef struct tc_limits_seen {
    tc_race race;
    tc_names by_name;
    const tc_limit **reached;
    size_t count;
} tc_limits_seen;

/* Measures the workload's limit, unless an earlier one had the same. *found may be NULL. */
tc_status tc_find_limit(tc_limits_seen *seen, const tc_workload *workload, const tc_limit **found,
                        tc_error *error);

#endif
