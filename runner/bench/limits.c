/* What the machine can do: the best rate of any contestant on a copy that moves about as many bytes
 * as the workload does, or on a large GEMM of its dtype. Both are workloads, and are checked. */
#include "bench/race.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_COPY_BITS = 12, /* bytes read and written, as a power of two */
    MOST_COPY_BITS = 28,
    LEAST_GEMM = 2048,
    MOST_GEMM = 8192,
};
static const double shortest_gemm_seconds = 0.01; /* below it, a GEMM is not large for the device */

#define CASE_OPENING "{\"name\": \"limit\", \"bench\": {\"group\": \"limit\"}, \"tensors\": {"
#define TENSOR(name) "\"" name "\": {\"dtype\": \"%s\", \"shape\": [%d, %d], \"fill\": \"random\"}"

static const char *copy_case(tc_arena *arena, int bits) {
    return tc_format(arena,
                     CASE_OPENING TENSOR("x") "}, \"steps\": [{\"op\": \"assign\", "
                                              "\"in\": {\"x\": \"x\"}, \"out\": [\"copy\"]}]}",
                     "float32", 1, 1 << (bits - 3));
}

static const char *gemm_case(tc_arena *arena, const char *dtype, int size) {
    return tc_format(arena,
                     CASE_OPENING TENSOR("x") ", " TENSOR(
                         "y") "}, \"steps\": [{\"op\": \"matmul\", "
                              "\"in\": {\"x\": \"x\", \"y\": \"y\"}, \"out\": [\"product\"]}]}",
                     dtype, size, size, dtype, size, size);
}

/* Raises `limit` to the rate of each contestant in turn. *seconds is the time of the fastest. */
static tc_status measure(const tc_race *race, const char *text, tc_limit *limit, double *seconds,
                         tc_error *error) {
    tc_json json;
    tc_workload workload;
    tc_measurement measurement;
    tc_entry entry = {limit->name, limit->name, .json = &json,
                      .matrix = &(tc_matrix){.combinations = 1}, .is_workload = true};
    TC_TRY(tc_json_parse(limit->name, text, strlen(text), race->arena, &json, error));
    TC_TRY(tc_load_workload(&entry, race->arena, &workload, error));
    TC_TRY(tc_run_race(race, &workload, &measurement, error));
    *seconds = INFINITY;
    for (size_t i = 0; i < race->count; i++) {
        double rate = tc_rate_of(&measurement, i);
        *seconds = rate > 0 ? fmin(*seconds, workload.amount / rate) : *seconds;
        if (rate > limit->rate)
            *limit = (tc_limit){limit->name, race->contestants[i].name, workload.unit, rate};
    }
    return TC_OK;
}

static tc_status measure_gemm(const tc_race *race, const char *dtype, tc_limit *limit,
                              tc_error *error) {
    double seconds = 0;
    for (int size = LEAST_GEMM; size <= MOST_GEMM && seconds < shortest_gemm_seconds; size *= 2)
        TC_TRY(measure(race, gemm_case(race->arena, dtype, size), limit, &seconds, error));
    return TC_OK;
}

static const char *copy_name(tc_arena *arena, int bits) {
    return tc_format(arena, "copy, %d %s moved", 1 << bits % 10, bits < 20 ? "KiB" : "MiB");
}

static bool has_simulation(const tc_race *race) {
    for (size_t i = 0; i < race->count; i++)
        if (race->contestants[i].worker.hello.flags & TC_SIMULATED)
            return true;
    return false;
}

tc_status tc_find_limit(tc_limits_seen *seen, const tc_workload *workload, const tc_limit **found,
                        tc_error *error) {
    const tc_race *race = &seen->race;
    *found = NULL;
    if (workload->kind != TC_TIMES_CALL || has_simulation(race))
        return TC_OK;
    const char *dtype = tc_dtype_name(tc_call_dtype(workload->loaded.program.steps->call));
    int bits = (int)fmax(LEAST_COPY_BITS, fmin(round(log2(workload->amount)), MOST_COPY_BITS));
    const char *name = workload->unit == TC_FLOPS ? tc_format(race->arena, "GEMM, %s", dtype)
                                                  : copy_name(race->arena, bits);
    seen->by_name.arena = race->arena;
    tc_limit *limit = tc_names_get(&seen->by_name, name);
    if (!limit) {
        double seconds;
        limit = tc_arena_copy(race->arena, &(tc_limit){name}, sizeof *limit);
        TC_TRY(workload->unit == TC_FLOPS
                   ? measure_gemm(race, dtype, limit, error)
                   : measure(race, copy_case(race->arena, bits), limit, &seconds, error));
        tc_names_put(&seen->by_name, name, limit);
        if (limit->rate > 0)
            TC_PUSH(race->arena, seen->reached, seen->count, limit);
    }
    *found = limit->rate > 0 ? limit : NULL;
    return TC_OK;
}
