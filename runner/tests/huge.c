/* Cases with a period and of the huge tier, from the outside and on small tensors. */
#include "harness.h"
#include "worker/room.h"

#define CASE(body) "{'format': 1, 'cases': [{'name': 'sample', " body "}]}"
#define HUGE_CASE(body) CASE("'tier': 'huge', 'period': 127, " body)
#define PAIR(length, more)                                                                         \
    "'tensors': {'x': {'dtype': 'float32', 'shape': [" length                                      \
    "], 'count': 2, 'fill': 'random'" more "}}, "
#define ADD "{'op': 'add', 'in': {'x': 'x0', 'y': 'x1'}, 'out': ['z']}"
#define SUM "{'op': 'sum', 'in': {'x': 'x0'}, 'out': ['z']}"

static tc_session_log run(const char *cases, const char *backend, const char *more) {
    tc_write_json("cases.json", cases);
    return tc_shell("\"$RUNNER\" --backend \"%s\" --cases cases.json %s", backend, more);
}

/* A piece has 262,144 of these elements. */
static const char three_pieces[] = HUGE_CASE(PAIR("600000", "") "'steps': [" ADD "]");

static const char *const memories[] = {"host", "device"};
static const struct {
    const char *fault, *diagnosis, *message, *total;
} faults[] = {
    {"wrong-at-0", "wrong-value", "z[0] is ", "262144"},
    {"wrong-at-262143", "wrong-value", "its later pieces were not judged", "262144"},
    {"wrong-at-262144", "wrong-value", "z[262144] is ", "524288"},
    {"wrong-at-400000", "wrong-value", "z[400000] is ", "524288"},
    {"wrong-at-599999", "wrong-value", "z[599999] is ", "600000"},
    {"wrong-at-600000", "overrun", "past the end of z", ""},
    {"wrong-at--1", "overrun", "before the start of z", ""},
    {"unwritten-at-400000", "unwritten-output", "1 of the 524288 elements of z", "524288"},
    {"changed-at-400000", "changed-input", "x0, at byte 160000", ""},
};

START_TEST(every_element_is_judged)
{
    const char *options = tc_format(&tc_test_arena, "--option memory=%s", memories[_i]);
    ck_assert_exit(run(three_pieces, "$BROKEN", options), 0);
    ck_assert_str_eq(tc_reported("cases.0.elements"), "600000");
}
END_TEST

START_TEST(a_fault_is_found_in_any_piece)
{
    const char *options = tc_format(&tc_test_arena, "--option memory=%s --option fault=%s",
                                    memories[_i % 2], faults[_i / 2].fault);
    ck_assert_exit(run(three_pieces, "$BROKEN", options), 1);
    ck_assert_str_eq(tc_reported("cases.0.failure.diagnosis"), faults[_i / 2].diagnosis);
    ck_assert_contains(tc_reported("cases.0.message"), faults[_i / 2].message);
    ck_assert_str_eq(tc_reported("cases.0.failure.mismatch.total"), faults[_i / 2].total);
}
END_TEST

START_TEST(the_map_of_a_fault_in_a_piece_is_that_of_the_whole_output)
{
    ck_assert_exit(run(three_pieces, "$BROKEN", "--option fault=wrong-at-599999"), 1);
    ck_assert_str_eq(tc_reported("cases.0.failure.mismatch.where"), "the last element");
    ck_assert_str_eq(tc_reported("cases.0.failure.mismatch.map.axes.0.bins"),
                     "...............................9");
    ck_assert_exit(run(three_pieces, "$BROKEN", "--option fault=wrong-at-262144"), 1);
    ck_assert_str_eq(tc_reported("cases.0.failure.mismatch.where"),
                     "element 262144, as far as it was judged");
    /* Bins 4 to 27 hold about 25,000 elements each, and 524,288 were judged. */
    ck_assert_str_eq(tc_reported("cases.0.failure.mismatch.map.axes.0.bins"),
                     "..............1..........???????");
}
END_TEST

/* The products pass 2^32 only in the second piece. */
START_TEST(a_relaxation_holds_in_pieces_only_if_declared)
{
    static const char wraps[] =
        CASE("'period': 3, 'tensors': {"
             "'x': {'dtype': 'int64', 'shape': [2, 1], 'data': [1, 2000000000]},"
             "'y': {'dtype': 'int64', 'shape': [140000], 'fill': {'kind': 'iota', 'start': 3}}},"
             "'steps': [{'op': 'multiply', 'in': {'x': 'x', 'y': 'y'}, 'out': ['z']}]");
    ck_assert_exit(run(wraps, "faulty", ""), 0);
    ck_assert_exit(run(wraps, "faulty", "--option variant=narrow-64"), 0);
    ck_assert_exit(run(wraps, "faulty", "--option fault=undeclared-narrow-64"), 1);
    ck_assert_contains(tc_reported("cases.0.message"),
                       "z[1,1] is -589934592; allowed: exactly 8000000000");
}
END_TEST

START_TEST(each_runs_alone_in_a_fresh_worker)
{
    ck_assert_exit(
        run(HUGE_CASE("'matrix': {'N': [4, 5, 6]}, " PAIR("'$N'", "") "'steps': [" SUM "]"),
            TC_MOODY, "--jobs 3 --option mood=jealous"),
        0);
    ck_assert_str_eq(tc_reported("summary.pass"), "3");
}
END_TEST

static const char *const declined[][2] = {
    {"--option mood=simulated", "a simulation is too slow for huge tensors"},
    {"--option mood=greedy", "no room for its scratch int8[12884901888]"},
};

START_TEST(what_cannot_run_is_unsupported)
{
    ck_assert_exit(run(HUGE_CASE(PAIR("4", "") "'steps': [" SUM "]"), TC_MOODY, declined[_i][0]),
                   3);
    ck_assert_str_eq(tc_reported("cases.0.status"), "unsupported");
    ck_assert_contains(tc_reported("cases.0.message"), declined[_i][1]);
}
END_TEST

START_TEST(room_is_what_both_machine_and_container_have)
{
    ck_assert_uint_eq(tc_room_left("."), SIZE_MAX);
    tc_shell("mkdir -p proc sys/fs/cgroup; echo max >sys/fs/cgroup/memory.max;"
             "printf 'MemFree: 1 kB\\nMemAvailable:   8 kB\\n' >proc/meminfo;"
             "printf 'anon 1000\\nanon_thp 7\\nfile 900\\n' >sys/fs/cgroup/memory.stat");
    ck_assert_uint_eq(tc_room_left("."), 8192);
    tc_shell("echo 5000 >sys/fs/cgroup/memory.max");
    ck_assert_uint_eq(tc_room_left("."), 4000);
    tc_shell("echo 500 >sys/fs/cgroup/memory.max");
    ck_assert_uint_eq(tc_room_left("."), 0);
}
END_TEST

static const char *const refusals[][2] = {
    {CASE("'period': 128, " PAIR("4", "") "'steps': [" ADD "]"), "a period is odd"},
    {CASE("'period': 127, " PAIR("70000000", "") "'steps': [" ADD "]"), "2^26 elements"},
    {CASE("'tier': 'huge', " PAIR("70000000", "") "'steps': [" ADD "]"), "2^26 elements"},
    {HUGE_CASE(PAIR("900000000", "") "'steps': [" ADD "]"), "the limit of 10 GiB"},
    {HUGE_CASE(PAIR("4", "") "'steps': [" ADD ", {'op': 'exp', 'in': {'x': 'z'}}]"),
     "it reads z, the output of another step"},
    {HUGE_CASE(PAIR("4", "") "'steps': [{'op': 'softmax', 'in': {'x': 'x0'}}]"),
     "evaluates softmax only whole"},
    {HUGE_CASE(PAIR("4", "") "'steps': [{'op': 'hstack', 'in': {'x': ['x*']}}]"), "a composition"},
    {HUGE_CASE(PAIR("4", ", 'layout': 'stepped'") "'steps': [" ADD "]"), "x0 is strided"},
    {HUGE_CASE(PAIR("", "") "'steps': [{'op': 'scale', 'in': {'x': 'x0'}, "
                            "'attrs': {'scale': {'tensor': 'x1'}}}]"),
     "`scale` is a tensor"},
    {HUGE_CASE(PAIR("4", "") "'steps': [" ADD ", {'do': 'release', 'names': ['z']}]"),
     "neither a call nor"},
    {HUGE_CASE(PAIR("4", "") "'mode': 'eager', 'steps': [" ADD "]"), "only in the kernels mode"},
    {HUGE_CASE(PAIR("4", "") "'steps': [" ADD "], 'expect': {'z': null}"), "has no pins"},
};

START_TEST(what_cannot_be_judged_in_pieces_is_refused)
{
    tc_write_json("cases.json", refusals[_i][0]);
    tc_session_log log = tc_shell("\"$RUNNER\" check cases.json");
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "cases.json:1:");
    ck_assert_contains(log.output, refusals[_i][1]);
}
END_TEST

/* 1 + 2 + 3, 715,827,883 times, and then 1 + 2. */
START_TEST(the_reference_counts_past_32_bits)
{
    tc_write_json("cases.json",
                  CASE("'tier': 'huge', 'period': 3, 'tensors': {'x': {'dtype': 'int8', "
                       "'shape': [2147483651], 'fill': {'kind': 'iota', 'start': 1}}}, 'steps': "
                       "[{'op': 'sum', 'in': {'x': 'x'}, 'attrs': {'dtype': 'float64'}}]"));
    tc_session_log log = tc_shell("\"$RUNNER\" eval cases.json");
    ck_assert_exit(log, 0);
    ck_assert_contains(log.output, "exactly 4294967301");
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_test(tests, the_map_of_a_fault_in_a_piece_is_that_of_the_whole_output);
    tcase_add_loop_test(tests, every_element_is_judged, 0, TC_COUNT(memories));
    tcase_add_loop_test(tests, a_fault_is_found_in_any_piece, 0, 2 * TC_COUNT(faults));
    tcase_add_test(tests, a_relaxation_holds_in_pieces_only_if_declared);
    tcase_add_test(tests, each_runs_alone_in_a_fresh_worker);
    tcase_add_loop_test(tests, what_cannot_run_is_unsupported, 0, TC_COUNT(declined));
    tcase_add_test(tests, room_is_what_both_machine_and_container_have);
    tcase_add_loop_test(tests, what_cannot_be_judged_in_pieces_is_refused, 0, TC_COUNT(refusals));
    tcase_add_test(tests, the_reference_counts_past_32_bits);
}
