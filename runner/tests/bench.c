/* `bench` times only what it has checked. No test here looks at a time. */
#include "bench/workload.h"
#include "harness.h"

#include <stdlib.h>
#include <string.h>

#define WORKLOADS TC_TESTS_DIR "/workloads.json"

static tc_session_log bench(const char *cases, const char *arguments) {
    return tc_shell("\"$RUNNER\" bench --cases '%s' --time 0.001 --rounds 3 --threads 1 %s", cases,
                    arguments);
}

static const char *of_workload(size_t index, const char *path) {
    return tc_reported(tc_format(&tc_test_arena, "bench.workloads.%zu.%s", index, path));
}

static double figure(size_t index, const char *path) {
    return strtod(of_workload(index, path), NULL);
}

START_TEST(every_kind_is_checked_and_timed)
{
    static const struct {
        const char *unit, *amount, *limit, *form;
    } due[] = {
        {"bytes", "541800", "copy, 541800 bytes moved, beside cast", "cast"},
        {"bytes", "524792", "copy, 524792 bytes moved, beside scale", "scale"},
        {"bytes", "1200", "copy, 4096 bytes moved, beside column_stack", "column_stack"},
        {"bytes", "500", "copy, 4096 bytes moved, beside promotion", "cast, add"},
        {"bytes", "528384", "copy, 528384 bytes moved, beside max", "max"},
        {"bytes", "240", "copy, 4096 bytes moved, beside reshape", "reshape, assign"},
        {"bytes", "36004", "copy, 36000 bytes moved, beside sgd", "sgd in place"},
        {"ids", "128", "", "pull_gpups_sparse, push_gpups_sparse"},
        {"nodes", "3", "", "apply, run_pass and release of the SDK's engine"},
    };
    tc_session_log log = bench(WORKLOADS, "--backend openmp --against openmp");
    ck_assert_exit(log, 0);
    ck_assert_contains(log.output, "geometric means");
    ck_assert_str_eq(tc_reported("bench.backends.1.name"), "openmp #2");
    ck_assert_contains(tc_reported("bench.backends.1.device"), "1 thread)");
    for (size_t i = 0; i < TC_COUNT(due); i++) {
        ck_assert_str_eq(of_workload(i, "unit"), due[i].unit);
        ck_assert_str_eq(of_workload(i, "amount"), due[i].amount);
        ck_assert_str_eq(of_workload(i, "limit"), due[i].limit);
        ck_assert_str_eq(of_workload(i, "timings.0.form"), due[i].form);
        ck_assert(figure(i, "timings.0.checked") > 0);
        ck_assert(*of_workload(i, "timings.1.samples.2") &&
                  !*of_workload(i, "timings.1.samples.3"));
        double ratio = figure(i, "timings.1.median") / figure(i, "timings.0.median");
        ck_assert_double_eq_tol(figure(i, "ratio") / ratio, 1, 1e-9);
    }
}
END_TEST

START_TEST(a_device_that_admits_one_process_has_limits)
{
    tc_session_log log =
        bench(WORKLOADS, "--backend openmp --launcher 'flock -n device' --filter cast");
    ck_assert_exit(log, 0);
    ck_assert_str_eq(of_workload(0, "limit"), "copy, 541800 bytes moved, after cast");
    double share = figure(0, "timings.0.rate") / strtod(tc_reported("bench.limits.0.rate"), NULL);
    ck_assert_double_eq_tol(figure(0, "timings.0.share") / share, 1, 1e-9);
}
END_TEST

START_TEST(a_simulation_is_labelled)
{
    tc_session_log log =
        bench(WORKLOADS, "--backend cuda-sim --filter sgd --filter table --filter graph");
    ck_assert_exit(log, 0);
    ck_assert_str_eq(tc_reported("summary.pass"), "3");
    ck_assert_contains(log.output, "no evidence of speed");
    ck_assert_str_eq(tc_reported("bench.backends.0.simulated"), "true");
    ck_assert_str_eq(of_workload(0, "limit"), "");
}
END_TEST

static const struct {
    const char *fault, *workload, *message;
} faults[] = {
    {"cast-truncates", "cast", "allowed: "},
    {"scale-skips-a-tail", "scale", "y[655"},
    {"column-stack-is-hstack", "column_stack", "float32[150]"},
    {"last-duplicate-wins", "table", "after a push"},
    {"add-grad-sums-only-y", "graph", "x@GRAD"},
};

START_TEST(what_is_wrong_is_not_timed)
{
    tc_session_log log = bench(
        WORKLOADS,
        tc_format(&tc_test_arena, "--backend faulty --option fault=%s --against faulty --filter %s",
                  faults[_i].fault, faults[_i].workload));
    ck_assert_exit(log, 1);
    ck_assert_str_eq(of_workload(0, "timings.0.status"), "fail");
    ck_assert_contains(of_workload(0, "timings.0.message"), faults[_i].message);
    ck_assert_str_eq(of_workload(0, "timings.0.median"), "");
    ck_assert_str_eq(of_workload(0, "ratio"), "");
    ck_assert_str_eq(of_workload(0, "timings.1.status"), "pass");
}
END_TEST

START_TEST(a_wrong_peer_fails_no_run)
{
    tc_session_log log = bench(WORKLOADS, "--backend openmp --against faulty --option "
                                          "fault=cast-truncates --filter cast --filter sgd");
    ck_assert_exit(log, 0);
    ck_assert_contains(log.output, "cast was not timed on faulty");
    ck_assert_str_eq(of_workload(0, "ratio"), "");
    ck_assert_str_eq(of_workload(1, "timings.1.status"), "pass");
    ck_assert_str_eq(tc_reported("bench.groups.0.compared"), "1");
}
END_TEST

START_TEST(a_crash_costs_one_workload)
{
    tc_write_json(
        "cases.json",
        "{'format': 1, 'cases': [{'name': 'concat', 'bench': {'group': 'g'}, "
        "'matrix': {'A': [-1, 0]}, "
        "'tensors': {'x': {'dtype': 'float32', 'shape': [4], 'fill': 'random'}}, "
        "'steps': [{'op': 'concat', 'in': {'x': ['x', 'x']}, 'attrs': {'axis': '$A'}}]}]}");
    tc_session_log log =
        bench("cases.json", "--backend faulty --option fault=concat-keeps-a-negative-axis");
    ck_assert_exit(log, 1);
    ck_assert_str_eq(tc_reported("cases.0.status"), "crash");
    ck_assert_str_eq(tc_reported("cases.1.status"), "pass");
}
END_TEST

START_TEST(a_blunt_check_is_no_pass)
{
    tc_write_json("cases.json",
                  "{'format': 1, 'cases': [{'name': 'sum', 'bench': {'group': 'g'}, "
                  "'tensors': {'x': {'dtype': 'float32', 'shape': [1000000], 'fill': 'random'}}, "
                  "'steps': [{'op': 'sum', 'in': {'x': 'x'}, 'out': ['y']}]}]}");
    tc_session_log log = bench("cases.json", "--backend openmp");
    ck_assert_exit(log, 3);
    ck_assert_contains(of_workload(0, "timings.0.message"), "most of y is blunt");
}
END_TEST

static const struct {
    const char *bench, *steps, *message;
} mistakes[] = {
    {"{}", "{'op': 'exp', 'in': {'x': 'x'}}", "\"group\""},
    {"{'group': 'g', 'judged': 2}", "{'op': 'exp', 'in': {'x': 'x'}}", "cases.json:1:"},
    {"{'group': 'g', 'batches': 2}", "{'op': 'exp', 'in': {'x': 'x'}}", "cases.json:1:"},
    {"{'group': 'g'}", "{'op': 'exp', 'in': {'x': 'x'}}, {'op': 'exp', 'in': {'x': 'x'}}",
     "more than one step"},
    {"{'group': 'g'}", "{'op': 'nonzero', 'in': {'condition': 'x'}}", "depends on data"},
    {"{'group': 'g'}", "{'do': 'create_table', 'name': 't', 'embedx_dim': 1}", "one pull"},
    {"null", "{'op': 'exp', 'in': {'x': 'x'}}", "none is a workload"},
};

START_TEST(a_bad_workload_is_refused)
{
    tc_write_json(
        "cases.json",
        tc_format(&tc_test_arena,
                  "{'format': 1, 'cases': [{'name': 'w', 'bench': %s, 'steps': [%s], "
                  "'tensors': {'x': {'dtype': 'float32', 'shape': [4], 'fill': 'random'}}}]}",
                  mistakes[_i].bench, mistakes[_i].steps));
    tc_session_log log = bench("cases.json", "--backend openmp");
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, mistakes[_i].message);
}
END_TEST

START_TEST(threads_are_equal)
{
    tc_session_log log = bench(WORKLOADS, "--backend openmp --against openmp --option threads=2");
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "use --threads");
}
END_TEST

START_TEST(workloads_belong_to_no_tier)
{
    tc_session_log log = tc_shell("\"$RUNNER\" list --tier huge 'bench/*'");
    ck_assert_exit(log, 3);
    log = tc_shell("\"$RUNNER\" --backend openmp --cases '%s'", WORKLOADS);
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "only `bench` runs");
}
END_TEST

START_TEST(the_shipped_workloads_load)
{
    static const struct {
        const char *id;
        double amount;
    } due[] = {
        {"bench/matmul/attention[T=float32]", 2.0 * 4 * 16 * 512 * 512 * 64},
        {"bench/conv2d/stem", 2.0 * 16 * 64 * 112 * 112 * 3 * 7 * 7},
        {"bench/matmul_grad/projection", 4.0 * 2048 * 1024 * 1024},
        {"bench/sparse/train[S=10M-zipf]", 26 * 4096},
        {"bench/graph/chain", 100},
    };
    tc_suite suite = {&tc_test_arena, .takes_workloads = true};
    tc_error error;
    size_t weighed = 0;
    ck_assert(tc_suite_add(&suite, TC_TESTS_DIR "/../../cases/bench", &error) == TC_OK);
    ck_assert_uint_ge(suite.count, 40);
    for (size_t i = 0; i < suite.count; i++) {
        tc_workload w;
        ck_assert_msg(tc_load_workload(&suite.entries[i], &tc_test_arena, &w, &error) == TC_OK,
                      "%s", error.message);
        for (size_t j = 0; j < TC_COUNT(due); j++)
            weighed += strcmp(due[j].id, suite.entries[i].id) == 0 && w.amount == due[j].amount;
    }
    ck_assert_uint_eq(weighed, TC_COUNT(due));
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_test(tests, every_kind_is_checked_and_timed);
    tcase_add_test(tests, a_device_that_admits_one_process_has_limits);
    tcase_add_test(tests, a_simulation_is_labelled);
    tcase_add_loop_test(tests, what_is_wrong_is_not_timed, 0, TC_COUNT(faults));
    tcase_add_test(tests, a_wrong_peer_fails_no_run);
    tcase_add_test(tests, a_crash_costs_one_workload);
    tcase_add_test(tests, a_blunt_check_is_no_pass);
    tcase_add_loop_test(tests, a_bad_workload_is_refused, 0, TC_COUNT(mistakes));
    tcase_add_test(tests, threads_are_equal);
    tcase_add_test(tests, workloads_belong_to_no_tier);
    tcase_add_test(tests, the_shipped_workloads_load);
}
