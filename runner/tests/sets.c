/* Named sets and --require, on a backend that lacks one gradient kernel. */
#include "harness.h"

#include <tc/report.h>

#define X "'x': {'dtype': '$T', 'shape': [2, 3], 'fill': 'random', 'stop_gradient': false}"
#define JOIN "{'op': 'concat', 'in': {'x': ['x', 'x']}, 'out': ['y']}"

static const char cases[] =
    "{'format': 1, 'cases': ["
    "{'name': 'join', 'matrix': {'T': ['bfloat16', 'float32']}, 'mode': 'kernels', 'tensors': {" X
    "},"
    " 'steps': [" JOIN ", {'do': 'backward', 'roots': ['y']}]},"
    "{'name': 'relu', 'tensors': {'x': {'dtype': 'float32', 'shape': [1], 'data': ['nan']}},"
    " 'steps': [{'op': 'relu', 'in': {'x': 'x'}}]},"
    "{'name': 'widen', 'tensors': {'x': {'dtype': 'float32', 'shape': [1], 'data': [1]}},"
    " 'steps': [{'op': 'cast', 'in': {'x': 'x'}, 'attrs': {'dtype': 'float64'}}]}]}";

#define LACKS_A_GRADIENT "--option fault=concat-grad-lacks-16-bits"

static tc_session_log run(const char *arguments) {
    tc_write_json("cases.json", cases);
    return tc_shell("$RUNNER --backend faulty --cases cases.json %s", arguments);
}

static const struct {
    const char *arguments;
    int status;
    const char *says;
} runs[] = {
    {"--require all --require training:bfloat16", 0, "4 pass"},
    {LACKS_A_GRADIENT, 0, "Missing gradient: concat runs in bfloat16"},
    {LACKS_A_GRADIENT " --require inference --require training:float32", 0, "1 unsupported"},
    {LACKS_A_GRADIENT " --require training", 1,
     "the set training is required, but only 3 of its 4 cases pass: 1 are unsupported, 0 failed "
     "and 0 "
     "are waived; the first is join[T=bfloat16]"},
    {LACKS_A_GRADIENT " --require training:bfloat16", 1, "only 0 of its 1 cases"},
    {"--require sparse", 1, "this run has no case of it"},
    {"--require training:float64", 1, "this run has no case of it"},
    {"--require trainig", 2, "there is no set \"trainig\"; there are inference, training,"},
    {"--require training:float", 2, "there is no set"},
};

START_TEST(a_required_set_decides_the_exit_status)
{
    tc_session_log log = run(runs[_i].arguments);
    ck_assert_exit(log, runs[_i].status);
    ck_assert_contains(log.output, runs[_i].says);
}
END_TEST

#define ONE(dtype) "'tensors': {'x': {'dtype': '" dtype "', 'shape': [1, 3], 'fill': 'iota'}}, "

static const struct {
    const char *body, *in, *not_in;
} members[] = {
    {ONE("int32") "'steps': [{'op': 'full_batch_size_like', 'in': {'input': 'x'},"
                  " 'attrs': {'shape': [1], 'value': 1, 'input_dim_idx': 0, 'output_dim_idx': 0, "
                  "'dtype': 'int32'}}]",
     "inference:int32", "sparse"},
    {ONE("int8") "'steps': [{'op': 'exp', 'in': {'x': 'x'}}]", "inference:int8", "all:float32"},
    {ONE("complex64") "'steps': [{'op': 'abs', 'in': {'x': 'x'}}]", "inference:complex64",
     "all:float32"},
    {ONE("complex128") "'steps': [{'op': 'abs', 'in': {'x': 'x'}}]", "inference:complex128",
     "all:float64"},
    {"'steps': [{'do': 'create_table', 'name': 't', 'embedx_dim': 0},"
     " {'do': 'shrink_table', 'table': 't'}]",
     "sparse:float32", "training"},
};

START_TEST(a_case_is_in_the_sets_of_what_it_tests)
{
    tc_write_json("cases.json",
                  tc_format(&tc_test_arena, "{'format': 1, 'cases': [{'name': 'one', %s}]}",
                            members[_i].body));
#define REQUIRING(set) tc_shell("$RUNNER --backend openmp --cases cases.json --require %s", set)
    ck_assert_exit(REQUIRING(members[_i].in), 0);
    ck_assert_contains(REQUIRING(members[_i].not_in).output, "this run has no case of it");
}
END_TEST

START_TEST(a_waived_case_is_in_the_way)
{
    tc_write_json("known.json",
                  "{'format': 1, 'failures': [{'cases': ['relu'], 'reason': 'NaN'}]}");
    ck_assert_exit(run("--option fault=relu-drops-nan --known-failures known.json"), 0);
    tc_session_log log = run(
        "--option fault=relu-drops-nan --known-failures known.json --require inference:float32");
    ck_assert_exit(log, 1);
    ck_assert_contains(log.output,
                       "only 1 of its 2 cases pass: 0 are unsupported, 0 failed and 1 are waived");
}
END_TEST

START_TEST(a_part_of_the_suite_claims_nothing)
{
    ck_assert_exit(run(LACKS_A_GRADIENT), 0);
    ck_assert_str_eq(tc_reported("sets.0.name"), "inference");
    ck_assert_str_eq(tc_reported("sets.0.passed"), "4");
    ck_assert_str_eq(tc_reported("sets.0.conforms"), "false");
    ck_assert_str_eq(tc_reported("conformance"), "");
    ck_assert_str_eq(tc_reported("missing_gradients.0"), "concat_grad:bfloat16");
}
END_TEST

START_TEST(the_headline_names_sets_and_their_parts)
{
    const tc_set_result sets[] = {
        {"inference", .cases = 2, .passed = 2}, {"inference:float32", .cases = 2, .passed = 2},
        {"training", .cases = 3, .passed = 2},  {"training:float16", .cases = 1, .passed = 1},
        {"training:bfloat16", .cases = 1},      {"training:float32", .cases = 1, .passed = 1},
        {"sparse", .required = true},           {"graph", .cases = 1, .passed = 1, .by_sdk = 1}};
    tc_report report = {.tier = "quick", .sets = sets, .set_count = TC_COUNT(sets)};
    ck_assert_str_eq(tc_conformance_text(&report, &tc_test_arena),
                     "On the quick tier, it conforms to inference; training in float16, float32; "
                     "graph (mostly by the SDK).");
    report.set_count = 0;
    ck_assert_contains(tc_conformance_text(&report, &tc_test_arena), "to no set");
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, a_required_set_decides_the_exit_status, 0, (int)TC_COUNT(runs));
    tcase_add_loop_test(tests, a_case_is_in_the_sets_of_what_it_tests, 0, (int)TC_COUNT(members));
    tcase_add_test(tests, a_waived_case_is_in_the_way);
    tcase_add_test(tests, a_part_of_the_suite_claims_nothing);
    tcase_add_test(tests, the_headline_names_sets_and_their_parts);
}
