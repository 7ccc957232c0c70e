/* A reproducer loads as the very case that it was written from. */
#include "harness.h"
#include "loader/write.h"

#include <stdio.h>
#include <string.h>

#define OK(call)                                                                                   \
    do {                                                                                           \
        if ((call) != TC_OK)                                                                       \
            ck_abort_msg("%s", error.message);                                                     \
    } while (0)

static const tc_entry *through_a_file(const tc_reproducer *reproducer, tc_arena *arena) {
    FILE *file = fopen("reproducer.json", "w");
    ck_assert_ptr_nonnull(file);
    for (size_t i = 0; i < reproducer->text_count; i++)
        fputs(reproducer->texts[i], file);
    fclose(file);
    tc_suite suite = {arena};
    tc_error error;
    OK(tc_suite_add(&suite, "reproducer.json", &error));
    ck_assert_uint_eq(suite.count, 1);
    return suite.entries;
}

/* Its id, tier and steps, and the first elements of each of its tensors. */
static const char *essence(const tc_case *loaded, tc_arena *arena) {
    enum { MOST = 64 };
    tc_text text = {arena};
    tc_text_printf(&text, "%s %d\n", loaded->entry->id, loaded->entry->tier);
    tc_append_program(&text, loaded);
    for (int32_t id = 0; id < loaded->program.values.count; id++) {
        const tc_value *value = loaded->program.values.items[id];
        const tc_source *source = value->source;
        if (!source || source->like)
            continue;
        const tc_type *type = &value->tensor.type;
        int64_t count = tc_numel(type) < MOST ? tc_numel(type) : MOST;
        uint64_t filled[2 * MOST];
        if (!source->data)
            tc_fill_range(&source->fill, type->dtype, 0, count, filled);
        uint64_t digest = tc_hash(TC_HASH_START, source->data ? source->data : filled,
                                  (size_t)count * tc_dtype_size(type->dtype));
        tc_text_printf(&text, "%llx\n", (unsigned long long)digest);
    }
    return text.data;
}

START_TEST(a_sample_of_the_shipped_cases_comes_back_the_same)
{
    enum { EVERY = 23 };
    tc_suite suite = {&tc_test_arena};
    tc_error error;
    OK(tc_suite_add(&suite, TC_TESTS_DIR "/../../cases", &error));
    for (size_t i = 0; i < suite.count; i += EVERY) {
        tc_arena arena = {0};
        tc_case first, second;
        OK(tc_load_case(&suite.entries[i], &arena, &first, &error));
        OK(tc_load_case(through_a_file(tc_reproducer_of(&first, &arena), &arena), &arena, &second,
                        &error));
        if (strcmp(essence(&first, &arena), essence(&second, &arena)) != 0)
            ck_abort_msg("%s comes back as another case", first.entry->id);
        tc_arena_free(&arena);
    }
}
END_TEST

static void fail_every_combination(const char *about) {
    tc_write_json(
        "cases.json",
        tc_format(&tc_test_arena,
                  "{'format': 1, 'cases': [{'name': 'sample', 'about': '%s', "
                  "'matrix': {'M': [1, 2, 3, 4, 5], 'N': [6, 7, 8, 9]}, "
                  "'tensors': {'x': {'dtype': 'float32', 'shape': ['$M', '$N'], 'fill': 'random'}},"
                  "'steps': [{'op': 'add', 'in': {'x': 'x', 'y': 'x'}, 'out': ['z']}]}]}",
                  about));
    tc_session_log log =
        tc_shell("\"$RUNNER\" --backend \"$BROKEN\" --option fault=wrong-at-0 --cases cases.json");
    ck_assert_exit(log, 1);
    ck_assert_str_eq(tc_reported("summary.fail"), "20");
}

START_TEST(combinations_share_their_texts)
{
    fail_every_combination("");
    ck_assert_str_ne(tc_reported("case_texts.9"), ""); /* the case, and each of its 9 values */
    ck_assert_str_eq(tc_reported("case_texts.10"), "");
}
END_TEST

START_TEST(a_case_that_is_too_large_is_left_out)
{
    fail_every_combination(tc_format(&tc_test_arena, "%*s", TC_MOST_REPRODUCER_BYTES, ""));
    ck_assert_exit(
        tc_shell("grep -qF '\"reproducer\":{\"texts\":[]}' conformance-report/report.json"), 0);
    ck_assert_str_eq(tc_reported("case_texts.0"), "");
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_test(tests, a_sample_of_the_shipped_cases_comes_back_the_same);
    tcase_add_test(tests, combinations_share_their_texts);
    tcase_add_test(tests, a_case_that_is_too_large_is_left_out);
}
