/* A report that is read and written again is the same, so --resume and merge lose nothing. */
#include "harness.h"
#include "results/read.h"

static const char *const sources[] = {
    "'" TC_SAMPLE "' mixed first",
    "'" TC_SAMPLE "' graphs first",
    "\"$RUNNER\" --backend \"$BROKEN\" --filter 'add/*float32*' --out first",
    "\"$RUNNER\" --backend openmp --filter 'graph/backward/*' --out first",
};

START_TEST(a_report_comes_back_whole)
{
    tc_shell("%s", sources[_i]);
    tc_filed_report filed;
    tc_error error;
    ck_assert_msg(tc_read_report("first", &tc_test_arena, &filed, &error) == TC_OK, "%s",
                  error.message);
    ck_assert_uint_gt(filed.report.result_count, 1);
    ck_assert_int_eq(tc_report_write(&filed.report, "second", &error), TC_OK);
    tc_session_log difference = tc_shell("diff first/report.json second/report.json");
    ck_assert_exit(difference, 0);
}
END_TEST

static const struct {
    const char *rest, *message;
} damaged[] = {
    {"'cases': [{'id': 'a'}]", "r.json:1:40: \"status\" is missing"},
    {"'cases': [{'id': 'a', 'status': 'passed'}]", "unknown status \"passed\""},
    {"'cases': [{'id': 'a', 'status': 'pass', 'uses': ['add']}]", "\"add\" is not op:dtype"},
    {"'cases': [], 'errors': [3]", "expected a string, not a number"},
    {"'cases': [], 'selection': {'digest': '', 'shard': 3, 'shards': 2}", "3 is not from 1 to 2"},
    {"'cases': [{'id': 'a', 'status': 'pass', 'graph': {'nodes': [{'name': '', 'origin': '', "
     "'next': [{'label': '0', 'node': 0}]}]}}]",
     "0 is not from 1 to 0"},
};

START_TEST(a_damaged_report_is_refused_with_its_place)
{
    tc_write_json("r.json",
                  tc_format(&tc_test_arena, "{'format': 1, 'summary': {}, %s}", damaged[_i].rest));
    tc_filed_report filed;
    tc_error error;
    ck_assert_int_ne(tc_read_report("r.json", &tc_test_arena, &filed, &error), TC_OK);
    ck_assert_contains(error.message, damaged[_i].message);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, a_report_comes_back_whole, 0, TC_COUNT(sources));
    tcase_add_loop_test(tests, a_damaged_report_is_refused_with_its_place, 0, TC_COUNT(damaged));
}
