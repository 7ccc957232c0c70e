/* `fuzz` and `shrink`, as a user runs them. */
#include "harness.h"

#define TAIL_FAULT "--backend faulty --option fault=scale-skips-a-tail"
#define FILE_OF(members) "{'format': 1, 'cases': [{'name': 'sample', " members "}]}"

typedef struct saved {
    const char *text;
    int32_t steps, elements;
} saved;

/* The one file in a folder of conformance-report. Its tensors must all have literal data. */
static saved read_saved(const char *folder) {
    tc_session_log log = tc_shell("cat conformance-report/%s/*", folder);
    tc_json root;
    tc_error error;
    ck_assert_msg(tc_json_parse(folder, log.output, strlen(log.output), &tc_test_arena, &root,
                                &error) == TC_OK,
                  "%s\n%.3000s", error.message, log.output);
    const tc_json *only = tc_json_get(&root, "cases")->items;
    const tc_json *tensors = tc_json_get(only, "tensors");
    saved file = {log.output, tc_json_get(only, "steps")->count};
    for (int32_t i = 0; i < tensors->count; i++) {
        const tc_json *data = tc_json_get(&tensors->items[i], "data");
        ck_assert_msg(data, "no literal data in:\n%.3000s", log.output);
        file.elements += data->count;
    }
    return file;
}

/* It fails in the given way where it was found, and passes on a sound backend. */
static saved check_saved(const char *folder, const char *backend, const char *diagnosis) {
    tc_shell("\"$RUNNER\" --backend openmp --cases conformance-report/%s", folder);
    ck_assert_str_eq(tc_reported("cases.0.status"), "pass");
    tc_session_log log = tc_shell("\"$RUNNER\" %s --cases conformance-report/%s", backend, folder);
    ck_assert_exit(log, 1);
    ck_assert_str_eq(tc_reported("cases.0.failure.diagnosis"), diagnosis);
    return read_saved(folder);
}

static saved shrink(const char *file, const char *glob, const char *backend,
                    const char *diagnosis) {
    tc_write_json("cases.json", file);
    tc_session_log log = tc_shell("\"$RUNNER\" shrink cases.json '%s' %s", glob, backend);
    ck_assert_exit(log, 0);
    return check_saved("shrunk", backend, diagnosis);
}

/* ---- fuzz ---- */

static const char *digest_of(const char *flags) {
    tc_session_log log = tc_shell("\"$RUNNER\" fuzz --backend openmp --count 24 %s", flags);
    ck_assert_exit(log, 0);
    ck_assert_contains(log.output, "24 pass");
    ck_assert_contains(log.output, "digest");
    return strstr(log.output, "digest");
}

START_TEST(the_seed_alone_decides_the_cases)
{
    const char *first = digest_of("--seed 7 --jobs 1");
    const char *again = digest_of("--seed 7 --jobs 3");
    const char *other = digest_of("--seed 8 --jobs 1");
    ck_assert_str_eq(first, again);
    ck_assert_str_ne(first, other);
}
END_TEST

START_TEST(a_vector_tail_is_found_and_shrunk)
{
    tc_session_log log =
        tc_shell("\"$RUNNER\" fuzz " TAIL_FAULT " --filter 'fuzz/scale/*' --count 12000 --jobs 1");
    ck_assert_exit(log, 1);
    ck_assert_contains(log.output, "1 distinct finding");
    saved file = check_saved("fuzz", TAIL_FAULT, "wrong-value");
    ck_assert_int_eq(file.steps, 1);
    ck_assert_int_lt(file.elements, 64);
}
END_TEST

START_TEST(a_run_that_passes_nothing_is_no_success)
{
    tc_session_log log =
        tc_shell("\"$RUNNER\" fuzz --backend \"$BROKEN\" --option fault=nothing --count 5");
    ck_assert_exit(log, 3);
    ck_assert_contains(log.output, "5 unsupported");
    log = tc_shell("\"$RUNNER\" fuzz --backend openmp --time 0.01 --filter 'fuzz/no-such-op/*'");
    ck_assert_exit(log, 3);
    ck_assert_contains(log.output, "no case ran");
}
END_TEST

/* ---- shrink ---- */

START_TEST(a_tail_in_a_program_shrinks_to_one_call)
{
    saved file = shrink(
        FILE_OF("'matrix': {'T': ['float64', 'float32']}, 'tensors': {"
                "'x': {'dtype': '$T', 'shapes': [[5, 7, 3], [5, 7, 4]], 'fill': 'random',"
                "      'stop_gradient': false}}, 'steps': ["
                "{'op': 'concat', 'in': {'x': ['x*', 'x*']}, 'attrs': {'axis': 2}, 'out': ['y']},"
                "{'do': 'repeat', 'times': 9, 'steps': ["
                "  {'op': 'tanh', 'in': {'x': 'y'}, 'out': ['y']}]},"
                "{'op': 'scale', 'in': {'x': 'y'}, 'attrs': {'scale': 0.37}, 'out': ['z']},"
                "{'do': 'backward', 'roots': ['z']}]"),
        "sample[T=float32]", TAIL_FAULT, "wrong-value");
    ck_assert_int_eq(file.steps, 1);
    ck_assert_int_eq(file.elements, 9);
}
END_TEST

START_TEST(a_crash_shrinks)
{
    saved file = shrink(
        FILE_OF("'tensors': {'a': {'dtype': 'float32', 'shape': [3], 'fill': 'random', 'count': 2},"
                "            'b': {'dtype': 'float32', 'shape': [50], 'fill': 'iota'}}, 'steps': ["
                "{'op': 'add', 'in': {'x': 'b', 'y': 'b'}, 'out': ['c']},"
                "{'op': 'add', 'in': {'x': 'a0', 'y': 'a1'}, 'out': ['d']}]"),
        "sample", "--backend \"$BROKEN\" --option fault=crash", "crash");
    ck_assert_int_eq(file.steps, 1);
    ck_assert_contains(file.text, "\"data\": [0, 0, 0]");
}
END_TEST

START_TEST(a_graph_keeps_the_steps_that_matter)
{
    saved file = shrink(
        FILE_OF("'tensors': {'x': {'dtype': 'float32', 'shape': [3], 'fill': 'random',"
                "                  'stop_gradient': false}}, 'steps': ["
                "{'do': 'repeat', 'times': 3, 'steps': ["
                "  {'op': 'exp', 'in': {'x': 'x'}, 'out': ['e#']}]},"
                "{'op': 'stack', 'in': {'x': ['e*']}, 'out': ['s']},"
                "{'do': 'grad_fn', 'of': 's', 'out': ['n']},"
                "{'do': 'hook', 'of': 'e1', 'out': ['h']},"
                "{'do': 'release', 'names': ['e0', 'n']},"
                "{'do': 'backward', 'roots': ['s']}]"),
        "sample", "--backend \"$BROKEN_ENGINE\" --option fault=hook-called-twice", "wrong-hook");
    ck_assert_msg(file.steps == 2, "more than a hook and a pass:\n%s", file.text);
}
END_TEST

START_TEST(a_table_keeps_the_keys_that_matter)
{
    saved file = shrink(
        FILE_OF(
            "'tensors': {'ids': {'dtype': 'int64', 'shape': [40, 1], 'lod': {'sequences': 5},"
            "                    'fill': {'kind': 'zipf', 'high': 30, 'stride': 4294967296}},"
            "            'g': {'dtype': 'float32', 'shape': [40, 5], 'fill': 'uniform'}},"
            "'steps': [{'do': 'create_table', 'name': 't', 'embedx_dim': 2,"
            "  'optimizer': 'adam', 'config': {'missing_key': 'insert'}},"
            "{'do': 'shrink_table', 'table': 't'},"
            "{'do': 'import_table', 'table': 't', 'keys': 'ids'},"
            "{'op': 'push_gpups_sparse', 'table': 't', 'in': {'ids': ['ids'], 'out_grad': ['g']},"
            " 'attrs': {'size': [5]}}]"),
        "sample", "--backend " TC_BROKEN_TABLE " --option fault=last-duplicate-wins",
        "wrong-value");
    ck_assert_int_eq(file.steps, 2);
    ck_assert_contains(file.text, "\"shape\": [2, 1], \"data\": [1, 1]");
}
END_TEST

/* One call would fail only after those of earlier attempts. */
START_TEST(a_stale_cache_keeps_the_call_that_fills_it)
{
    saved file = shrink(
        FILE_OF("'tensors': {'y': {'dtype': 'float32', 'shape': [3, 3], 'fill': 'random'},"
                "'x': {'dtype': 'float32', 'shapes': [[2, 3, 3], [5, 3, 3], [1, 3, 3]],"
                "      'fill': 'random'}}, 'steps': [{'do': 'repeat', 'times': 3, 'steps': ["
                "{'op': 'matmul', 'in': {'x': 'x#', 'y': 'y'}, 'out': ['z#']}]}]"),
        "sample", "--backend faulty --option fault=matmul-caches-without-the-batch", "crash");
    ck_assert_int_eq(file.steps, 2);
    ck_assert_int_lt(file.elements, 20);
}
END_TEST

#define SCALE_OF(lengths)                                                                          \
    FILE_OF("'matrix': {'N': " lengths "}, 'tensors': {"                                           \
            "'x': {'dtype': 'float32', 'shape': ['$N'], 'fill': 'iota'}}, 'steps': ["              \
            "{'op': 'scale', 'in': {'x': 'x'}, 'attrs': {'scale': 2}}]")

static const struct {
    const char *words, *complaint;
} refusals[] = {
    {"shrink cases.json 'sample[N=8]' " TAIL_FAULT, "nothing to shrink: sample[N=8] passes"},
    {"shrink cases.json " TAIL_FAULT, "shrink takes one case, but 2 match"},
    {"shrink cases.json 'sample[N=8]'", "--backend is missing"},
    {"fuzz --backend openmp --seed -1", "--seed takes a number"},
    {"fuzz --backend openmp --time 0", "--time takes seconds"},
};

START_TEST(bad_usage_is_refused)
{
    tc_write_json("cases.json", SCALE_OF("[8, 25]"));
    tc_session_log log = tc_shell("\"$RUNNER\" %s", refusals[_i].words);
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, refusals[_i].complaint);
}
END_TEST

START_TEST(a_case_too_large_for_literal_data_keeps_its_fills)
{
    tc_write_json("cases.json", SCALE_OF("[262169]"));
    tc_session_log log = tc_shell("\"$RUNNER\" shrink cases.json " TAIL_FAULT " --time 1e-9");
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output,
                       "still has 262169 elements, and literal data has at most 262144");
    log = tc_shell("\"$RUNNER\" " TAIL_FAULT " --cases conformance-report/shrunk");
    ck_assert_exit(log, 1);
    log = tc_shell("\"$RUNNER\" shrink conformance-report/shrunk/*.json " TAIL_FAULT);
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "choose another --out");
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_test(tests, the_seed_alone_decides_the_cases);
    tcase_add_test(tests, a_vector_tail_is_found_and_shrunk);
    tcase_add_test(tests, a_run_that_passes_nothing_is_no_success);
    tcase_add_test(tests, a_tail_in_a_program_shrinks_to_one_call);
    tcase_add_test(tests, a_crash_shrinks);
    tcase_add_test(tests, a_graph_keeps_the_steps_that_matter);
    tcase_add_test(tests, a_table_keeps_the_keys_that_matter);
    tcase_add_test(tests, a_stale_cache_keeps_the_call_that_fills_it);
    tcase_add_loop_test(tests, bad_usage_is_refused, 0, TC_COUNT(refusals));
    tcase_add_test(tests, a_case_too_large_for_literal_data_keeps_its_fills);
}
