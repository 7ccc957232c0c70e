/* Case and known-failures files as people save them give the same result, or name the cause. */
#include "harness.h"
#include "loader/write.h"

#define PLAIN_CASES                                                                                 \
    "{'format': 1, 'cases': [\n"                                                                    \
    "{'name': '用例😀 /* # */ [1,] NaN', 'tensors': {'x': {'dtype': 'float32', 'shape': [5],\n" \
    "'data': [1.5, -2, 'nan', 'inf', '-inf']}},\n"                                                  \
    "'steps': [{'op': 'cumsum', 'in': {'x': 'x'}, 'attrs': {'axis': 0}, 'out': ['y']}]}\n"          \
    "]}\n"
#define PLAIN_FAILURES                                                                             \
    "{'format': 1, 'failures': [\n"                                                                \
    "{'reason': '驱动 // bug', 'cases': ['用例*']}\n"                                          \
    "]}\n"

/* Each is a filter from a plain file to another form of it. */
static const char *const forms[] = {
    "{ printf '\\377\\376'; sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16LE; }",
    "{ printf '\\376\\377'; iconv -f UTF-8 -t UTF-16BE; }",
    "iconv -f UTF-8 -t UTF-32",
    "sed 's|$| // \"注释, ]|; 1i # top'",
    "sed 's|$| // old Mac|' | tr '\\n' '\\r'",
    "sed 's|: |/*\\n\" */:/**/|g'",
    "sed '$!s|]}|,],}|g; $!s|}$|}, /* last */|'",
    "sed 's|\"nan\"|NaN|; s|\"\\(-*\\)inf\"|\\1Infinity|g; s|: 1,|: 1.0,|'",
    "sed 's|\\[5]|[0.5e1]|; s|: 0}|: 0.0}|; s|: 1,|: 1e0,|'",
    "{ cat; printf '\\0'; }",
};

START_TEST(another_form_gives_the_same_result)
{
    tc_write_json("cases.json", PLAIN_CASES);
    tc_write_json("known.json", PLAIN_FAILURES);
    tc_session_log plain = tc_shell("\"$RUNNER\" eval cases.json");
    ck_assert_contains(plain.output, "y[1] = -0.5");
    tc_session_log saved =
        tc_shell("for f in cases known; do cat $f.json | %s >saved-$f.json && "
                 "! cmp -s $f.json saved-$f.json || exit; done; \"$RUNNER\" eval saved-cases.json",
                 forms[_i]);
    ck_assert_str_eq(saved.output, plain.output);
    tc_shell("\"$RUNNER\" --backend openmp --cases cases.json --known-failures saved-known.json");
    ck_assert_str_eq(tc_reported("cases.0.status"), "xpass");
    ck_assert_str_eq(tc_reported("cases.0.waiver"), "驱动 // bug");
}
END_TEST

#define BYTES(text) (text), sizeof(text) - 1

static const struct {
    const char *text;
    size_t length;
    const char *message;
} faults[] = {
    {BYTES("/* 注释\n注释 */ [NaN, 1,, ]"), "f:2:15: this is not valid JSON near `, ]`"},
    {BYTES("[,]"), "f:1:2: this is not valid JSON"},
    {BYTES("{\"a\":,}"), "f:1:6: this is not valid JSON"},
    {BYTES("[1/**/2]"), "f:1:7: this is not valid JSON"},
    {BYTES("[1] /* open"), "f:1:5: this comment is never closed"},
    {BYTES("// nothing"), "f:1:1: the file is empty"},
    {BYTES("[True]"), "f:1:2: this is not valid JSON: `True` needs double quotes, unless"},
    {BYTES("[-inf]"), "f:1:2: this is not valid JSON: `-inf` needs double quotes"},
    {BYTES("{NaN: 1}"), "this is not valid JSON"},
    {BYTES("{'a': 1}"), "f:1:2: JSON takes double quotes; in Python, write it with json.dump"},
    {BYTES("[\"层\"，2]"), "f:1:5: `，` (U+FF0C) is not JSON"},
    {BYTES("```json\n[]\n```"), "f:1:1: this is a fence of Markdown"},
    {BYTES("[“a”]"), "f:1:2: `“` (U+201C) is not JSON"},
    {BYTES("[\"C:\\data\"]"), "f:1:5: JSON has no such escape; a backslash itself is \\\\"},
    {BYTES("[\"\xB2\xE3\"]"), "f:1:3: this is not UTF-8 text; save the file as UTF-8"},
    {BYTES("[\0]\0"), "f:1:2: this is not UTF-8 text: it has a NUL byte, as UTF-16 without"},
    {BYTES("[1]\0[2]"), "f:1:4: this is not UTF-8 text: it has a NUL byte"},
    {BYTES("\xFF\xFE[\0\n\0 \0?\0]\0"), "f:2:2: this is not valid JSON near `?]`"},
    {BYTES("\xFF\xFE[\0]"), "f:1:2: this is not UTF-16, which the file starts as: it ends within"},
    {BYTES("\xFF\xFE[\0\0\xDC]\0"), "f:1:2: this is not UTF-16, which the file starts as: save"},
};

START_TEST(what_has_no_one_meaning_is_refused_at_its_place)
{
    tc_json json;
    tc_error error;
    ck_assert_int_eq(
        tc_json_parse("f", faults[_i].text, faults[_i].length, &tc_test_arena, &json, &error),
        TC_FAILED);
    ck_assert_contains(error.message, faults[_i].message);
}
END_TEST

START_TEST(droppings_in_a_folder_are_passed_over_and_a_report_is_named)
{
    tc_write_json("a.json", PLAIN_CASES);
    tc_session_log log = tc_shell(
        "mkdir __MACOSX .ipynb_checkpoints && ln -s nobody@host.1 .#a.json && "
        "for f in .DS_Store ._a.json __MACOSX/._a.json .ipynb_checkpoints/a-checkpoint.json "
        "a.json~ '#a.json#' .a.json.swp a.json.bak a.json.orig a.json:Zone.Identifier Thumbs.db; "
        "do echo junk >\"$f\"; done; \"$RUNNER\" --backend openmp --cases .");
    ck_assert_exit(log, 0);
    ck_assert_str_eq(tc_reported("summary.pass"), "1");
    log = tc_shell("\"$RUNNER\" check .");
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "report.json:1:1: this is a report, not a case file");
}
END_TEST

/* The second is in GBK, as unzip leaves the names of an archive from Windows. */
static const char *const folders[] = {"测试 用例", "\xB2\xE2\xCA\xD4 \xD3\xC3\\%s", "a\nb"};

START_TEST(the_repeat_command_finds_any_folder_in_the_c_locale)
{
    tc_write_json("a.json", "{'format': 1, 'cases': [{'name': '层/add', 'tensors': {'x': {'dtype': "
                            "'float32', 'shape': [3], 'data': [1, 2, 3]}}, 'steps': [{'op': 'add', "
                            "'in': {'x': 'x', 'y': 'x'}}]}]}");
    tc_session_log log = tc_shell("mkdir '%s' && mv a.json '%s' && LC_ALL=C \"$RUNNER\" --backend "
                                  "\"$BROKEN\" --option fault=wrong-value --cases '%s'",
                                  folders[_i], folders[_i], folders[_i]);
    ck_assert_exit(log, 1);
    const char *repeat = tc_reported("cases.0.failure.repeat");
    ck_assert_contains(log.output, repeat);
    ck_assert_exit(tc_shell("cd conformance-report && iconv -f UTF-8 -t UTF-8 report.json "
                            "report.html junit.xml >/dev/null && grep -q 层/add junit.xml"),
                   0);
    log = tc_shell("LC_ALL=C %s", repeat);
    ck_assert_exit(log, 1);
    ck_assert_contains(log.output, "层/add");
}
END_TEST

START_TEST(a_bare_nan_is_written_back_as_json)
{
    tc_json json;
    tc_error error;
    ck_assert_int_eq(
        tc_json_parse("f", BYTES("[[[NaN, -Infinity, 1e3]]]"), &tc_test_arena, &json, &error),
        TC_OK);
    ck_assert_contains(tc_case_file_text(&tc_test_arena, &json), "[\"nan\", \"-inf\", 1e3]");
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, another_form_gives_the_same_result, 0, TC_COUNT(forms));
    tcase_add_loop_test(tests, what_has_no_one_meaning_is_refused_at_its_place, 0,
                        TC_COUNT(faults));
    tcase_add_test(tests, a_bare_nan_is_written_back_as_json);
    tcase_add_test(tests, droppings_in_a_folder_are_passed_over_and_a_report_is_named);
    tcase_add_loop_test(tests, the_repeat_command_finds_any_folder_in_the_c_locale, 0,
                        TC_COUNT(folders));
}
