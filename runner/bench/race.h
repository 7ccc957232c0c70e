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
    bool is_for_best; /* only the fastest counts, so those that are clearly slower stop early */
} tc_race;

/* A race on one workload. */
typedef struct tc_heat {
    const tc_race *race;
    const tc_workload *workload;
    tc_measurement *measurement; /* gets all but its limit */
} tc_heat;

/* The heats share their rounds, but no contestant. Fails only if a workload turns out to be bad. */
tc_status tc_run_heats(const tc_heat *heats, size_t count, tc_error *error);

#endif
