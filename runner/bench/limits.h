/* What the machine can do while a workload is timed: the best rate of any backend on a copy that
 * moves as many bytes, or on a large GEMM of its dtype. Both are workloads, and are checked. */
#ifndef TC_BENCH_LIMITS_H
#define TC_BENCH_LIMITS_H

#include "bench/race.h"

/* Starts with the first two members. */
typedef struct tc_limits_seen {
    tc_race pacers; /* each backend, and the parallel memcpy */
    /* The pacers are workers of their own, which take turns in the workload's rounds. Otherwise
     * they are the workload's own workers, and run straight after it. */
    bool are_twins;
    tc_names gemm_sizes; /* by dtype */
    const tc_limit **reached;
    size_t count;
} tc_limits_seen;

/* Runs the heat, and gives its measurement a limit if the workload has one. */
tc_status tc_run_with_limit(tc_limits_seen *seen, tc_heat heat, tc_error *error);

#endif
