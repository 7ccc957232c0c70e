#include "sample_bench.h"

static tc_timing timed(tc_arena *arena, const double *samples, size_t bytes) {
    return (tc_timing){TC_PASS,
                       NULL,
                       "a form",
                       64,
                       10,
                       tc_arena_copy(arena, samples, bytes),
                       bytes / sizeof *samples};
}

#define TIMED(...) timed(arena, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}))

const tc_bench *tc_sample_bench(const char *hostile, tc_arena *arena) {
    static const tc_identity backends[] = {
        {"sample", .abi_version = 1}, {"quick", .abi_version = 1}, {"slow", .abi_version = 1}};
    static const tc_limit copy = {"copy", "quick", TC_BYTES, 1e9};
    static const tc_limit *const limits[] = {&copy};
    tc_timing timings[][3] = {
        {TIMED(2, 50, 1.5, 2.5, 1), TIMED(6, 3, 5, 2), TIMED(8)},
        {TIMED(1), {TC_FAIL, hostile}, TIMED(7, 9)},
        {{TC_NOT_SUPPORTED, "it has no engine"}, TIMED(3), TIMED(2)},
    };
    tc_timing(*kept)[3] = tc_arena_copy(arena, timings, sizeof timings);
    tc_measurement workloads[] = {{"all", hostile, "copies", TC_BYTES, 1e9, &copy, kept[0]},
                                  {"one-peer", NULL, "copies", TC_BYTES, 1.25e8, &copy, kept[1]},
                                  {hostile, NULL, hostile, TC_NODES, 100, NULL, kept[2]}};
    tc_bench bench = {2,
                      backends,
                      TC_COUNT(backends),
                      tc_arena_copy(arena, workloads, sizeof workloads),
                      TC_COUNT(workloads),
                      limits,
                      TC_COUNT(limits)};
    return tc_arena_copy(arena, &bench, sizeof bench);
}
