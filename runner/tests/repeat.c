/* --repeat shows what varies between runs, and fails only what is wrong. */
#include "harness.h"

#include <stdlib.h>

/* From the left the small terms are lost one by one, and from the right they are not. */
static const char order_matters[] =
    "{'format': 1, 'cases': [{'name': 'sample', "
    "'tensors': {'x': {'dtype': 'float32', 'shape': [3], 'data': [16777216, 1, 1]}}, "
    "'steps': [{'op': 'sum', 'in': {'x': 'x'}, 'out': ['total']}]}]}";

static tc_session_log run(const char *mood, int runs) {
    tc_write_json("cases.json", order_matters);
    return tc_shell("\"$RUNNER\" --backend '%s' --cases cases.json --option mood=%s --repeat %d",
                    TC_MOODY, mood, runs);
}

static const struct {
    const char *mood;
    int runs, exit;
    const char *status, *varies;
} moods[] = {
    {"steady", 3, 0, "pass", ""},
    {"slips", 1, 0, "pass", ""},
    {"reorders", 3, 0, "pass", "the bits of total vary between runs, as the spec allows"},
    {"slips", 3, 1, "fail", "the status varies between runs: 2 pass, 1 fail"},
    {"tired", 3, 3, "unsupported", "the status varies between runs: 2 pass, 1 unsupported"},
};

START_TEST(every_run_is_judged)
{
    tc_session_log log = run(moods[_i].mood, moods[_i].runs);
    ck_assert_exit(log, moods[_i].exit);
    ck_assert_str_eq(tc_reported("cases.0.status"), moods[_i].status);
    ck_assert_str_eq(tc_reported("cases.0.varies"), moods[_i].varies);
    ck_assert_str_eq(tc_reported("repeat"), moods[_i].runs > 1 ? "3" : "");
    ck_assert_contains(log.output, moods[_i].varies);
    ck_assert_int_eq(tc_shell("grep -q 'between runs' conformance-report/junit.xml").status,
                     *moods[_i].varies ? 0 : 1);
}
END_TEST

/* With three calls a run, the first sum goes from the left, then from the right, then from the
 * left. The later ones are exact, and so pass only on the total of their own run. */
START_TEST(each_run_is_judged_on_its_own_values)
{
    tc_write_json("chain.json",
                  "{'format': 1, 'cases': [{'name': 'sample', "
                  "'tensors': {'x': {'dtype': 'float32', 'shape': [3], 'data': [16777216, 1, 1]}}, "
                  "'steps': [{'op': 'sum', 'in': {'x': 'x'}, 'out': ['a']}, "
                  "{'op': 'sum', 'in': {'x': 'a'}, 'out': ['b']}, "
                  "{'op': 'sum', 'in': {'x': 'b'}, 'out': ['c']}]}]}");
    tc_session_log log =
        tc_shell("\"$RUNNER\" --backend '%s' --cases chain.json --repeat 3 --option mood=reorders",
                 TC_MOODY);
    ck_assert_exit(log, 0);
    ck_assert_contains(log.output, "the bits of a vary");
}
END_TEST

/* Only the second run, which adds from the right, loses the small terms. */
START_TEST(the_share_of_the_budget_is_the_largest_of_all_runs)
{
    tc_write_json("right.json",
                  "{'format': 1, 'cases': [{'name': 'sample', "
                  "'tensors': {'x': {'dtype': 'float32', 'shape': [3], 'data': [1, 1, 16777216]}}, "
                  "'steps': [{'op': 'sum', 'in': {'x': 'x'}, 'out': ['total']}]}]}");
    for (int runs = 1; runs <= 3; runs++) {
        ck_assert_exit(tc_shell("\"$RUNNER\" --backend '%s' --cases right.json --repeat %d "
                                "--option mood=reorders",
                                TC_MOODY, runs),
                       0);
        ck_assert_str_eq(tc_reported("cases.0.budget_used.0"), runs == 1 ? "0" : "1");
    }
    ck_assert_exit(run("slips", 3), 1);
    ck_assert_double_gt(strtod(tc_reported("cases.0.budget_used.0"), NULL), 1);
}
END_TEST

START_TEST(the_command_of_a_failure_repeats_too)
{
    ck_assert_exit(run("slips", 3), 1);
    tc_session_log again = tc_shell("%s", tc_reported("cases.0.failure.repeat"));
    ck_assert_exit(again, 1);
    ck_assert_contains(again.output, "2 pass, 1 fail");
}
END_TEST

/* This backend gets its second call wrong, as if the first had damaged it. */
START_TEST(an_intermittent_case_leaves_no_worker_behind)
{
    tc_write_json("cases.json",
                  "{'format': 1, 'cases': [{'name': 'sample', 'matrix': {'N': [2, 3]}, "
                  "'tensors': {'x': {'dtype': 'float32', 'shape': ['$N'], 'fill': 'random'}}, "
                  "'steps': [{'op': 'sum', 'in': {'x': 'x'}}]}]}");
    tc_write_json("known.json", "{'format': 1, 'failures': [{'cases': ['*N=2]'], "
                                "'reason': 'an overrun', 'intermittent': true}]}");
    ck_assert_exit(
        tc_shell("\"$RUNNER\" --backend '%s' --cases cases.json --option mood=slips --jobs 1 %s",
                 TC_MOODY, _i ? "--known-failures known.json" : ""),
        _i ? 0 : 1);
    ck_assert_str_eq(tc_reported("cases.1.status"), _i ? "pass" : "fail");
}
END_TEST

/* The first run fails in the loss, which is no part of inference, and the second in the sum. */
START_TEST(every_run_counts_for_inference)
{
    tc_write_json("cases.json",
                  "{'format': 1, 'cases': [{'name': 'sample', "
                  "'tensors': {'x': {'dtype': 'float32', 'shape': [2], 'data': [1, 0]}}, "
                  "'steps': [{'op': 'sum', 'in': {'x': 'x'}, 'out': ['y']}, "
                  "{'op': 'label_smooth', 'in': {'label': 'y'}}]}]}");
    ck_assert_exit(tc_shell("\"$RUNNER\" --backend '%s' --cases cases.json "
                            "--option mood=slips-later --repeat %d",
                            TC_MOODY, _i + 1),
                   1);
    ck_assert_str_eq(tc_reported("sets.0.name"), "inference");
    ck_assert_str_eq(tc_reported("sets.0.passed"), _i ? "0" : "1");
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, every_run_is_judged, 0, TC_COUNT(moods));
    tcase_add_loop_test(tests, every_run_counts_for_inference, 0, 2);
    tcase_add_test(tests, each_run_is_judged_on_its_own_values);
    tcase_add_test(tests, the_share_of_the_budget_is_the_largest_of_all_runs);
    tcase_add_test(tests, the_command_of_a_failure_repeats_too);
    tcase_add_loop_test(tests, an_intermittent_case_leaves_no_worker_behind, 0, 2);
}
