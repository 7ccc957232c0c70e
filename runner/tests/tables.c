/* Broken sparse tables are caught at the step, by the rule, and down to the key and the field. */
#include "harness.h"

#define RUN "$RUNNER --backend " TC_BROKEN_TABLE " --cases " TC_TESTS_DIR "/tables.json"

static const struct {
    const char *fault, *step, *rule, *message;
} faults[] = {
    {"drops-the-lod", "2", "T12", "has no LoD"},
    {"counts-pulls", "2", "S4", "key 7, show is 1; allowed: exactly 0"},
    {"last-duplicate-wins", "3", "S8", "key 7, has_embedx is 0"},
    {"cuts-keys-to-32-bits", "3", "S9", "key 7, "},
    {"forgets-the-batch-size", "3", "S9", "key 7, embed_w"},
    {"counts-rows-as-the-batch", "3", "S9", "key 7, embed_w"},
    {"grows-the-accumulator-first", "3", "S9", "key 7, embed_w is"},
    {"needs-more-than-the-threshold", "3", "S8", "key 7, has_embedx is 0"},
    {"draws-a-constant", "3", "S8", "the 256 elements of embedx that were drawn are 0.500 from"},
    {"draws-around-zero", "3", "S8", "key 7, embedx["},
    {"touches-another-row", "3", "S9", "key 9, embed_w's state[0] is 1e-45; allowed: exactly 0"},
    {"counts-a-refused-push", "4", "S4", "key 7, show is 3; allowed: exactly 2"},
    {"inserts-missing-keys", "4", "push_gpups_sparse.5", "should be refused with NotFound"},
    {"exports-a-float-too-many", "1", "M2", "the export of t wrote outside its 3 rows"},
    {"exports-a-key-too-many", "1", "M2", "the export of t wrote outside its 3 rows"},
    {"shrinks-too-much", "5", "S12", "t has no row for the key 7"},
    {"shrinks-nothing", "5", "S12", "t has a row too many for the key 9"},
};

START_TEST(a_broken_table_is_caught)
{
    tc_session_log log = tc_shell(RUN " --option fault=%s", faults[_i].fault);
    ck_assert_exit(log, 1);
    const char *message = tc_reported("cases.0.message");
    ck_assert_msg(strstr(message, faults[_i].message), "%s: %s", faults[_i].fault, message);
    ck_assert_str_eq(tc_reported("cases.0.failure.step"), faults[_i].step);
    ck_assert_str_eq(tc_reported("cases.0.failure.rule"), faults[_i].rule);
}
END_TEST

START_TEST(a_push_inside_an_engines_pass_is_judged)
{
    tc_session_log log = tc_shell(RUN " --option fault=forgets-the-batch-size");
    ck_assert_exit(log, 1);
    const char *message = tc_reported("cases.1.message");
    ck_assert_msg(strstr(message, "in the eager mode: backward: in t, key 7, embed_w"), "%s",
                  message);
}
END_TEST

START_TEST(an_element_that_an_export_leaves_unwritten_is_no_nan)
{
    tc_session_log log = tc_shell("$RUNNER --backend " TC_BROKEN_TABLE " --option "
                                  "fault=exports-no-nan --filter '*/pull-keeps-every-bit[V=nan]'");
    ck_assert_exit(log, 1);
    ck_assert_contains(tc_reported("cases.0.message"), "key 5, click still holds the poison");
}
END_TEST

/* Rule T12 allows the LoD that the backend gives y, and so those of all that take it from y. */
START_TEST(a_lod_that_is_left_open_is_not_judged_later)
{
    tc_write_json("open.json",
                  "{'format': 1, 'cases': [{'name': 'open', 'tensors': {"
                  "'x': {'dtype': 'int64', 'shape': [2], 'data': [0, 1], 'lod': [0, 2]},"
                  "'w': {'dtype': 'float32', 'shape': [2, 3], 'fill': 'random'}}, 'steps': ["
                  "{'op': 'scale', 'in': {'x': 'x'}, 'out': ['y']},"
                  "{'op': 'embedding', 'in': {'x': 'y', 'weight': 'w'}, 'out': ['z']},"
                  "{'op': 'exp', 'in': {'x': 'z'}, 'inplace': true}]}]}");
    tc_session_log log =
        tc_shell("$RUNNER --backend " TC_BROKEN_TABLE " --option fault=passes-lods-on "
                 "--cases open.json");
    ck_assert_exit(log, 0);
}
END_TEST

/* With ids of rank 1, the size of the slot takes the place of the dimension that the LoD cuts. */
START_TEST(a_lod_that_does_not_fit_the_output_is_not_demanded)
{
    tc_write_json("flat.json",
                  "{'format': 1, 'cases': [{'name': 'flat', 'tensors': {"
                  "'k': {'dtype': 'int64', 'shape': [1], 'data': [7], 'lod': [0, 1]}}, 'steps': ["
                  "{'do': 'create_table', 'name': 't', 'embedx_dim': 0, 'keys': 'k'},"
                  "{'op': 'pull_gpups_sparse', 'table': 't', 'in': {'ids': ['k']},"
                  " 'attrs': {'size': [3]}}]}]}");
    tc_session_log log = tc_shell("$RUNNER --backend " TC_BROKEN_TABLE
                                  " --option fault=drops-the-lod --cases flat.json");
    ck_assert_exit(log, 0);
}
END_TEST

/* It holds 1 GiB before it is refused, so it runs once, and not with the other bad files. */
START_TEST(a_case_cannot_keep_rows_without_end)
{
    tc_write_json("long.json",
                  "{'format': 1, 'cases': [{'name': 'long', 'tensors': {"
                  "'k': {'dtype': 'int64', 'shape': [1000], 'fill': 'iota'}}, 'steps': ["
                  "{'do': 'create_table', 'name': 't', 'embedx_dim': 4096, 'keys': 'k'},"
                  "{'do': 'repeat', 'times': 100000, 'steps': [\n"
                  "{'do': 'import_table', 'table': 't', 'keys': 'k'}]}]}]}");
    tc_session_log log = tc_shell("$RUNNER --backend " TC_BROKEN_TABLE " --cases long.json");
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "long.json:2:1: a case has at most 2^28 elements in tables");
}
END_TEST

START_TEST(the_table_without_a_fault_passes)
{
    tc_session_log log = tc_shell(RUN);
    ck_assert_exit(log, 0);
    ck_assert_str_eq(tc_reported("summary.pass"), "2");
}
END_TEST

START_TEST(a_backend_without_tables_passes_nothing)
{
    tc_session_log log = tc_shell(RUN " --option fault=has-no-tables");
    ck_assert_exit(log, 3);
    ck_assert_str_eq(tc_reported("summary.unsupported"), "2");
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, a_broken_table_is_caught, 0, (int)TC_COUNT(faults));
    tcase_add_test(tests, a_push_inside_an_engines_pass_is_judged);
    tcase_add_test(tests, an_element_that_an_export_leaves_unwritten_is_no_nan);
    tcase_add_test(tests, a_lod_that_is_left_open_is_not_judged_later);
    tcase_add_test(tests, a_lod_that_does_not_fit_the_output_is_not_demanded);
    tcase_add_test(tests, a_case_cannot_keep_rows_without_end);
    tcase_add_test(tests, the_table_without_a_fault_passes);
    tcase_add_test(tests, a_backend_without_tables_passes_nothing);
}
