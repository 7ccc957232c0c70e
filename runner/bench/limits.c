#include "bench/limits.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_COPY_BYTES = 1 << 12, /* read and written */
    MOST_COPY_BYTES = 1 << 28,
    LEAST_GEMM = 2048,
    MOST_GEMM = 8192,
};
static const double shortest_gemm_seconds = 0.01; /* below it, a GEMM is not large for the device */

#define CASE_OPENING "{\"name\": \"limit\", \"bench\": {\"group\": \"limit\"}, \"tensors\": {"
#define TENSOR(name) "\"" name "\": {\"dtype\": \"%s\", \"shape\": [%d, %d], \"fill\": \"random\"}"

static const char *copy_case(tc_arena *arena, int elements) {
    return tc_format(arena,
                     CASE_OPENING TENSOR("x") "}, \"steps\": [{\"op\": \"assign\", "
                                              "\"in\": {\"x\": \"x\"}, \"out\": [\"copy\"]}]}",
                     "float32", 1, elements);
}

static const char *gemm_case(tc_arena *arena, const char *dtype, int size) {
    return tc_format(arena,
                     CASE_OPENING TENSOR("x") ", " TENSOR(
                         "y") "}, \"steps\": [{\"op\": \"matmul\", "
                              "\"in\": {\"x\": \"x\", \"y\": \"y\"}, \"out\": [\"product\"]}]}",
                     dtype, size, size, dtype, size, size);
}

static tc_status load(const char *text, tc_arena *arena, tc_workload *workload, tc_error *error) {
    tc_json *json = TC_NEW(arena, tc_json, 1);
    tc_matrix *matrix = tc_arena_copy(arena, &(tc_matrix){.combinations = 1}, sizeof *matrix);
    tc_entry entry = {"limit", "limit", .json = json, .matrix = matrix, .is_workload = true};
    TC_TRY(tc_json_parse("limit", text, strlen(text), arena, json, error));
    return tc_load_workload(tc_arena_copy(arena, &entry, sizeof entry), arena, workload, error);
}

static tc_limit best_of(const tc_race *pacers, const tc_measurement *paced) {
    tc_limit best = {.unit = paced->unit};
    for (size_t i = 0; i < pacers->count; i++)
        if (tc_rate_of(paced, i) > best.rate)
            best = (tc_limit){NULL, pacers->contestants[i].name, paced->unit, tc_rate_of(paced, i)};
    return best;
}

/* Tries sizes until one is large for the device, and chooses that of the best rate. */
static tc_status choose_gemm(const tc_race *pacers, const char *dtype, int *chosen,
                             tc_error *error) {
    double best = 0;
    *chosen = LEAST_GEMM;
    for (int size = LEAST_GEMM; size <= MOST_GEMM; size *= 2) {
        tc_workload gemm;
        tc_measurement paced;
        TC_TRY(load(gemm_case(pacers->arena, dtype, size), pacers->arena, &gemm, error));
        TC_TRY(tc_run_heats(&(tc_heat){pacers, &gemm, &paced}, 1, error));
        double rate = best_of(pacers, &paced).rate;
        *chosen = rate > best ? size : *chosen;
        best = fmax(best, rate);
        if (gemm.amount >= rate * shortest_gemm_seconds)
            break;
    }
    return TC_OK;
}

/* The workload whose rate is the limit of `workload`, and its name. */
static tc_status find_pace(tc_limits_seen *seen, const tc_workload *workload, tc_workload *pace,
                           const char **name, tc_error *error) {
    tc_arena *arena = seen->gemm_sizes.arena = seen->pacers.arena;
    if (workload->unit != TC_FLOPS) {
        const int each = 2 * sizeof(float);
        int elements = (int)fmax(LEAST_COPY_BYTES, fmin(workload->amount, MOST_COPY_BYTES)) / each;
        *name = tc_format(arena, "copy, %d bytes moved", elements * each);
        return load(copy_case(arena, elements), arena, pace, error);
    }
    const char *dtype = tc_dtype_name(tc_call_dtype(workload->loaded.program.steps->call));
    int *size = tc_names_get(&seen->gemm_sizes, dtype);
    if (!size) {
        size = TC_NEW(arena, int, 1);
        TC_TRY(choose_gemm(&seen->pacers, dtype, size, error));
        tc_names_put(&seen->gemm_sizes, dtype, size);
    }
    *name = tc_format(arena, "GEMM, %s, %d wide", dtype, *size);
    return load(gemm_case(arena, dtype, *size), arena, pace, error);
}

static bool has_simulation(const tc_race *race) {
    for (size_t i = 0; i < race->count; i++)
        if (race->contestants[i].worker.hello.flags & TC_SIMULATED)
            return true;
    return false;
}

tc_status tc_run_with_limit(tc_limits_seen *seen, tc_heat heat, tc_error *error) {
    if (heat.workload->kind != TC_TIMES_CALL || has_simulation(heat.race))
        return tc_run_heats(&heat, 1, error);
    tc_arena *arena = seen->pacers.arena;
    tc_workload pace;
    tc_measurement paced;
    const char *name;
    TC_TRY(find_pace(seen, heat.workload, &pace, &name, error));
    const tc_heat heats[] = {heat, {&seen->pacers, &pace, &paced}};
    const size_t together = seen->are_twins ? TC_COUNT(heats) : 1;
    for (size_t i = 0; i < TC_COUNT(heats); i += together)
        TC_TRY(tc_run_heats(&heats[i], together, error));
    tc_limit best = best_of(&seen->pacers, &paced);
    if (best.rate > 0) {
        best.name = tc_format(arena, "%s, %s %s", name, seen->are_twins ? "beside" : "after",
                              heat.measurement->id);
        heat.measurement->limit = tc_arena_copy(arena, &best, sizeof best);
        TC_PUSH(arena, seen->reached, seen->count, heat.measurement->limit);
    }
    return TC_OK;
}
