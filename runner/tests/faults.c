/* Broken backends are caught, each with its diagnosis, and the run goes on. */
#include "harness.h"

#define TENSORS                                                                                    \
    "'tensors': {'x': {'dtype': 'float32', 'shape': ['$N'], 'count': 2, 'fill': 'random'"
#define ADD "{'op': 'add', 'in': {'x': 'x0', 'y': 'x1'}, 'out': ['z']"
#define CASE(body) "{'format': 1, 'cases': [{'name': 'sample', " body "}]}"

static const char three_sizes[] =
    CASE("'matrix': {'N': [2, 3, 4]}, " TENSORS "}}, 'steps': [" ADD "}]");
static const char refusal[] =
    CASE("'tensors': {'x': {'dtype': 'float32', 'shapes': [[2], [4]], 'fill': 'random'}}, "
         "'steps': [" ADD ", 'error': 'InvalidArgument'}]");

static tc_session_log run(const char *cases, const char *fault, const char *more) {
    tc_write_json("cases.json", cases);
    return tc_shell(
        "\"$RUNNER\" --backend \"$BROKEN\" --cases cases.json --jobs 1 --option fault=%s %s", fault,
        more);
}

static const struct {
    const char *fault, *status, *diagnosis, *rule, *message, *more;
} faults[] = {
    {"wrong-value", "fail", "wrong-value", "add.1", "z[1] is "},
    {"unwritten", "fail", "unwritten-output", "M1", "1 of the 3 elements of z"},
    {"overrun", "fail", "overrun", "M2", "past the end of z"},
    {"overrun", "fail", "overrun", "M2", "past the end of z", "--option memory=device"},
    {"underrun", "fail", "overrun", "M2", "before the start of z"},
    {"overread", "fail", "overrun", "M2", "past the end of x0"},
    {"scratch-overrun", "fail", "overrun", "M2", "its scratch float32[3]"},
    {"changed-input", "fail", "changed-input", "M3", "x0"},
    {"changed-input", "fail", "changed-input", "M3", "x0", "--option memory=device"},
    {"leak", "fail", "leak", "M4", "float32[3] was never released"},
    {"released-twice", "fail", "misuse", "M4", "twice"},
    {"made-twice", "fail", "misuse", "M5", "made z twice"},
    {"missing-output", "fail", "missing-output", "T2", "z was not made"},
    {"wrong-type", "fail", "wrong-type", "T2", "float64[3]"},
    {"dtype-not-inferred", "fail", "wrong-inference", "T5", "undefined[3]"},
    {"refuses", "fail", "refused", "T11", "a valid call"},
    {"sticky", "fail", "failed", "T11", "</script>"},
    {"crash", "crash", "crash", "E2", "signal 6"},
    {"exit", "crash", "crash", "E2", "exited with status 0"},
    {"hang", "timeout", "timeout", "E2", "within 3 s", "--timeout 3"},
    {"flood", "timeout", "timeout", "E2", "within 3 s", "--timeout 3"},
};

START_TEST(a_long_case_may_be_silent_no_longer_than_a_short_one)
{
    tc_session_log log = run(
        "{'format': 1, 'cases': [{'name': 'long', 'tensors': {'x': {'dtype': 'float32', "
        "'shape': [3], 'fill': 'random'}}, 'steps': [{'do': 'repeat', 'times': 20000, 'steps': ["
        "{'op': 'add', 'in': {'x': 'x', 'y': 'x'}}]}]}]}",
        "hang", "--timeout 3");
    ck_assert_exit(log, 1);
    ck_assert_contains(tc_reported("cases.0.message"), "no answer within 3 s");
}
END_TEST

START_TEST(a_fault_costs_one_case)
{
    tc_session_log log = run(three_sizes, faults[_i].fault, faults[_i].more ? faults[_i].more : "");
    ck_assert_exit(log, 1);
    ck_assert_str_eq(tc_reported("cases.0.status"), "pass");
    ck_assert_str_eq(tc_reported("cases.1.status"), faults[_i].status);
    ck_assert_str_eq(tc_reported("cases.2.status"), "pass");
    ck_assert_str_eq(tc_reported("cases.1.failure.diagnosis"), faults[_i].diagnosis);
    ck_assert_str_eq(tc_reported("cases.1.failure.rule"), faults[_i].rule);
    ck_assert_str_eq(tc_reported("cases.1.failure.step"), "1");
    ck_assert_contains(tc_reported("cases.1.message"), faults[_i].message);
    ck_assert_ptr_null(strchr(log.output, '\x1b'));
}
END_TEST

static const char *const harmless[] = {"none", "chatter", "short-struct",
                                       "none --launcher 'env A=b'",
                                       "own-memory --option memory=device"};

START_TEST(a_correct_backend_passes)
{
    tc_session_log log = run(three_sizes, harmless[_i], "");
    ck_assert_exit(log, 0);
    ck_assert_str_eq(tc_reported("summary.pass"), "3");
}
END_TEST

START_TEST(a_failure_prints_its_detail_and_a_command_that_repeats_it)
{
    static const char odd_name[] =
        "{'format': 1, 'cases': [{'name': 'it\\u0027s $(a) *', 'tensors': {'x': {'dtype': "
        "'float32', "
        "'shape': [3], 'count': 2, 'data': [1, 2, 3]}}, 'steps': [" ADD "}]}]}";
    tc_session_log log = run(odd_name, "wrong-value", "");
    const char *const parts[] = {"z: float32[3] = add(x=x0, y=x1)", "[1]", "exactly 4",
                                 "out = x + y"};
    for (size_t i = 0; i < TC_COUNT(parts); i++)
        ck_assert_contains(log.output, parts[i]);
    const char *repeat = tc_reported("cases.0.failure.repeat");
    ck_assert_contains(log.output, repeat);
    log = tc_shell("%s", repeat);
    ck_assert_exit(log, 1);
    ck_assert_contains(log.output, "z[1] is 5");
}
END_TEST

START_TEST(a_crash_keeps_the_last_words)
{
    run(three_sizes, "crash", "");
    ck_assert_contains(tc_reported("cases.1.failure.log"), "last words");
}
END_TEST

START_TEST(a_tensor_of_an_earlier_case_may_not_be_touched)
{
    run(CASE("'matrix': {'N': [2000, 3]}, " TENSORS "}}, 'steps': [" ADD "}]"), "stale-output", "");
    ck_assert_str_eq(tc_reported("cases.0.status"), "pass");
    ck_assert_str_eq(tc_reported("cases.1.status"), "crash");
}
END_TEST

START_TEST(a_wrong_step_takes_the_blame_alone)
{
    run(CASE("'matrix': {'N': [3]}, 'tensors': {'x': {'dtype': 'float32', 'shapes': [[2], [2], "
             "[3]], "
             "'fill': 'random'}}, 'steps': [" ADD "}, {'op': 'add', 'in': {'x': 'x2', 'y': 'x2'}, "
             "'out': ['w']}, {'op': 'add', 'in': {'x': 'w', 'y': 'w'}}]"),
        "wrong-value", "");
    ck_assert_str_eq(tc_reported("cases.0.failure.step"), "2");
}
END_TEST

START_TEST(a_backend_that_supports_nothing_does_not_pass)
{
    tc_session_log log = run(three_sizes, "nothing", "");
    ck_assert_exit(log, 3);
    ck_assert_str_eq(tc_reported("summary.unsupported"), "3");
    ck_assert_str_eq(tc_reported("summary.pass"), "0");
}
END_TEST

START_TEST(what_a_backend_has_no_table_for_is_unsupported)
{
    const char *const cases[] = {
        refusal,
        CASE("'matrix': {'N': [2]}, " TENSORS ", 'static_shape': [-1]}}, 'steps': [" ADD "}]"),
        CASE("'matrix': {'N': [2]}, " TENSORS ", 'layout': 'stepped'}}, 'steps': [" ADD "}]"),
        CASE("'matrix': {'N': [2]}, 'mode': 'program', " TENSORS "}}, 'steps': [" ADD "}]"),
    };
    run(cases[_i], "short-struct", "");
    ck_assert_str_eq(tc_reported("cases.0.status"), "unsupported");
}
END_TEST

START_TEST(an_invalid_call_must_be_refused_with_its_class)
{
    run(refusal, "none", "");
    ck_assert_str_eq(tc_reported("cases.0.status"), "pass");
    ck_assert_str_eq(tc_reported("cases.0.checked_by"), "");
    run(refusal, "accepts", "");
    ck_assert_str_eq(tc_reported("cases.0.failure.diagnosis"), "not-refused");
    ck_assert_str_eq(tc_reported("cases.0.failure.rule"), "T6");
    run(refusal, "wrong-class", "");
    ck_assert_str_eq(tc_reported("cases.0.failure.diagnosis"), "wrong-error");
    tc_shell("\"$RUNNER\" --backend openmp --cases cases.json");
    ck_assert_str_eq(tc_reported("cases.0.checked_by"), "sdk");
}
END_TEST

START_TEST(a_foreign_backward_pass_is_judged_at_its_leaves)
{
    static const char doubled[] = CASE("'matrix': {'N': [4]}, " TENSORS
                                       ", 'stop_gradient': false}}, 'steps': [{'op': 'add', 'in': "
                                       "{'x': 'x0', 'y': 'x0'}, 'out': ['z']}, {'do': 'backward', "
                                       "'roots': ['z'], 'seeds': ['x1']}]");
    run(doubled, "none", "");
    ck_assert_str_eq(tc_reported("cases.0.modes.program"), "pass");
    ck_assert_str_eq(tc_reported("cases.0.status"), "unsupported"); /* it has no add_grad */
    run(doubled, "last-gradient-wins", "");
    ck_assert_str_eq(tc_reported("cases.0.status"), "fail");
    ck_assert_str_eq(tc_reported("cases.0.failure.rule"), "E4");
    ck_assert_contains(tc_reported("cases.0.message"), "x0@GRAD");
}
END_TEST

START_TEST(a_changed_rounding_mode_shows_in_the_backend_alone)
{
    run(CASE("'matrix': {'N': [3, 1000]}, " TENSORS "}}, 'steps': [" ADD "}]"), "rounding", "");
    ck_assert_str_eq(tc_reported("cases.1.failure.diagnosis"), "wrong-value");
}
END_TEST

START_TEST(a_worker_that_exits_badly_fails_the_run)
{
    tc_session_log log = run(three_sizes, "bad-exit", "");
    ck_assert_exit(log, 1);
    ck_assert_contains(tc_reported("errors.0"), "status 9");
}
END_TEST

START_TEST(known_failures_still_run_and_must_still_fail)
{
    run(three_sizes, "crash", "");
    tc_session_log log =
        tc_shell("\"$RUNNER\" known-failures conformance-report/report.json >known.json");
    ck_assert_exit(log, 0);
    log = run(three_sizes, "crash", "--known-failures known.json");
    ck_assert_exit(log, 0);
    ck_assert_str_eq(tc_reported("cases.1.status"), "xfail");
    ck_assert_str_eq(tc_reported("summary.pass"), "2");
    log = run(three_sizes, "none", "--known-failures known.json");
    ck_assert_exit(log, 1);
    ck_assert_str_eq(tc_reported("cases.1.status"), "xpass");

    tc_write_json("known.json", "{'format': 1, 'failures': [{'cases': ['gone/*', '*N=3]'], "
                                "'reason': 'a race', 'intermittent': true}]}");
    log = run(three_sizes, "none", "--known-failures known.json");
    ck_assert_exit(log, 0);
    ck_assert_contains(log.output, "matches the known failure gone/*");
    ck_assert_str_eq(tc_reported("cases.1.status"), "pass");
    ck_assert_str_eq(tc_reported("cases.1.waiver"), "a race");
    tc_write_json("known.json", "{'format': 1, 'failures': [{'cases': ['*'], 'reason': ' '}]}");
    log = run(three_sizes, "none", "--known-failures known.json");
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "known.json:1:55: a known failure needs a reason");
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_test(tests, a_long_case_may_be_silent_no_longer_than_a_short_one);
    tcase_add_loop_test(tests, a_fault_costs_one_case, 0, TC_COUNT(faults));
    tcase_add_loop_test(tests, a_correct_backend_passes, 0, TC_COUNT(harmless));
    tcase_add_test(tests, a_failure_prints_its_detail_and_a_command_that_repeats_it);
    tcase_add_test(tests, a_crash_keeps_the_last_words);
    tcase_add_test(tests, a_tensor_of_an_earlier_case_may_not_be_touched);
    tcase_add_test(tests, a_wrong_step_takes_the_blame_alone);
    tcase_add_test(tests, a_backend_that_supports_nothing_does_not_pass);
    tcase_add_loop_test(tests, what_a_backend_has_no_table_for_is_unsupported, 0, 4);
    tcase_add_test(tests, an_invalid_call_must_be_refused_with_its_class);
    tcase_add_test(tests, a_foreign_backward_pass_is_judged_at_its_leaves);
    tcase_add_test(tests, a_changed_rounding_mode_shows_in_the_backend_alone);
    tcase_add_test(tests, a_worker_that_exits_badly_fails_the_run);
    tcase_add_test(tests, known_failures_still_run_and_must_still_fail);
}
