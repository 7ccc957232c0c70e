#include <tc/report.h>
#include <tc/test.h>

#include <cJSON.h>
#include <dirent.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

static tc_arena arena;
static tc_error error;
static char *folder;

static void set_up(void) {
    const char *base = getenv("TMPDIR");
    folder = mkdtemp(tc_format(&arena, "%s/tc-reports-XXXXXX", base ? base : "/tmp"));
    ck_assert_ptr_nonnull(folder);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk) {
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static void tear_down(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    tc_arena_free(&arena);
}

static const char *path_of(const char *name) {
    return tc_format(&arena, "%s/%s", folder, name);
}

static const char *contents(const char *name) {
    FILE *file = fopen(path_of(name), "r");
    ck_assert_ptr_nonnull(file);
    tc_text text = {.arena = &arena};
    char piece[4096];
    for (size_t count; (count = fread(piece, 1, sizeof piece, file));)
        tc_text_append(&text, piece, count);
    fclose(file);
    return tc_text_string(&text);
}

static int files_in_folder(void) {
    DIR *listing = opendir(folder);
    ck_assert_ptr_nonnull(listing);
    int count = -2; /* . and .. */
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static void write_one(tc_result result) {
    tc_report report = {.results = &result, .result_count = 1};
    ck_assert_msg(tc_report_write(&report, folder, &error) == TC_OK, "%s", error.message);
}

static const struct {
    tc_outcome alone, beside_a_pass;
} outcomes[TC_VERDICT_COUNT] = {
    [TC_PASS] = {TC_RUN_PASSED, TC_RUN_PASSED},
    [TC_FAIL] = {TC_RUN_FAILED, TC_RUN_FAILED},
    [TC_CRASH] = {TC_RUN_FAILED, TC_RUN_FAILED},
    [TC_TIMEOUT] = {TC_RUN_FAILED, TC_RUN_FAILED},
    [TC_NOT_SUPPORTED] = {TC_RUN_NOTHING, TC_RUN_PASSED},
    [TC_XFAIL] = {TC_RUN_NOTHING, TC_RUN_PASSED},
    [TC_XPASS] = {TC_RUN_FAILED, TC_RUN_FAILED},
};

START_TEST(outcome_of_each_verdict)
{
    tc_result results[] = {{.verdict = _i}, {.verdict = TC_PASS}};
    tc_report report = {.results = results, .result_count = 1};
    ck_assert_int_eq(tc_report_outcome(&report), outcomes[_i].alone);
    report.result_count = 2;
    ck_assert_int_eq(tc_report_outcome(&report), outcomes[_i].beside_a_pass);
    report.error_count = 1;
    ck_assert_int_eq(tc_report_outcome(&report), TC_RUN_FAILED);
}
END_TEST

START_TEST(the_sdk_cannot_pass_for_a_backend_that_supports_nothing)
{
    tc_result results[] = {{.checked_by_sdk = true}, {.verdict = TC_NOT_SUPPORTED}, {0}};
    const tc_outcome expected[] = {TC_RUN_PASSED, TC_RUN_NOTHING, TC_RUN_PASSED};
    for (size_t i = 0; i < TC_COUNT(results); i++)
        ck_assert_int_eq(tc_report_outcome(&(tc_report){.results = results, .result_count = i + 1}),
                         expected[i]);
}
END_TEST

START_TEST(an_empty_run_is_written_and_is_no_pass)
{
    ck_assert_int_eq(tc_report_write(&(tc_report){0}, folder, &error), TC_OK);
    cJSON *json = cJSON_Parse(contents("report.json"));
    ck_assert_pstr_eq(cJSON_GetStringValue(cJSON_GetObjectItem(json, "outcome")), "nothing");
    cJSON_Delete(json);
    ck_assert_contains(contents("junit.xml"), "tests=\"1\" failures=\"0\" errors=\"1\"");
}
END_TEST

START_TEST(only_passes_count_as_checked_by_the_sdk)
{
    tc_result results[] = {
        {.checked_by_sdk = true}, {.verdict = TC_FAIL, .checked_by_sdk = true}, {0}};
    tc_summary summary = tc_summarize(&(tc_report){.results = results, .result_count = 3});
    ck_assert_uint_eq(summary.counts[TC_PASS], 2);
    ck_assert_uint_eq(summary.counts[TC_FAIL], 1);
    ck_assert_uint_eq(summary.checked_by_sdk, 1);
}
END_TEST

static const char *const escapes[][2] = {
    {NULL, ""},
    {"a \\ é 张 😀", "a \\ é 张 😀"},
    {"\x1b[2J\r\n\t\x7f", "\\x1b[2J\\x0d\\x0a\\x09\\x7f"},
    {"\xc2\x9b", "\\xc2\\x9b"},                                     /* a C1 control */
    {"\xe2\x80\xae\xe2\x80\xac", "\\xe2\\x80\\xae\\xe2\\x80\\xac"}, /* right-to-left override */
    {"\xc0\xaf", "\\xc0\\xaf"},                                     /* overlong */
    {"\xed\xa0\x80", "\\xed\\xa0\\x80"},                            /* a surrogate */
    {"\xef\xbf\xbe", "\\xef\\xbf\\xbe"},                            /* no character in XML */
    {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},                   /* past U+10FFFF */
    {"x\xe5\xbc", "x\\xe5\\xbc"},                                   /* cut short */
    {"\x80é", "\\x80é"},
};

START_TEST(any_bytes_become_printable)
{
    tc_text text = {.arena = &arena};
    tc_text_append_printable(&text, escapes[_i][0]);
    ck_assert_str_eq(tc_text_string(&text), escapes[_i][1]);
}
END_TEST

START_TEST(a_failure_is_described_whole)
{
    tc_mismatch mismatch = {"y: float32[2]", "[1]", "1", "2", "[0.5, 1.5]", 1, 2};
    tc_failure failure = {"wrong-value", 3,         "y = exp(x)",     "N3",
                          "Be close.",   &mismatch, "one\n\x1btwo\n", "run it"};
    tc_result result = {"exp/a", .verdict = TC_FAIL, .message = "y is wrong", .failure = &failure};
    tc_text text = {.arena = &arena};
    tc_result_describe(&result, &text);
    ck_assert_str_eq(text.data, "FAIL exp/a (wrong-value)\n"
                                "    cause     y is wrong\n"
                                "    step 3    y = exp(x)\n"
                                "    output    y: float32[2] (1 of 2 wrong)\n"
                                "    worst at  [1]\n"
                                "    expected  1\n"
                                "    actual    2\n"
                                "    allowed   [0.5, 1.5]\n"
                                "    rule      N3: Be close.\n"
                                "    log       one\n"
                                "              \\x1btwo\n"
                                "    repeat    run it\n");
}
END_TEST

START_TEST(a_case_is_one_exact_line_of_json)
{
    tc_use uses[] = {{"cast", TC_INT8}, {"cast", TC_BOOL}};
    write_one((tc_result){"a", .modes[TC_MODE_EAGER].ran = true, .checked_by_sdk = true,
                          .uses = uses, .use_count = 2, .elements = 9007199254740993,
                          .seconds = 0.0625});
    const char *json = contents("report.json");
    ck_assert_contains(json, "\n\"summary\": {\"pass\":1,\"fail\":0,\"crash\":0,\"timeout\":0,"
                             "\"unsupported\":0,\"xfail\":0,\"xpass\":0},\n");
    ck_assert_contains(json, "\n{\"id\":\"a\",\"status\":\"pass\",\"ops\":[\"cast\"],"
                             "\"message\":\"\",\"uses\":[\"cast:int8\",\"cast:bool\"],"
                             "\"modes\":{\"eager\":\"pass\"},\"checked_by\":\"sdk\","
                             "\"elements\":9007199254740993,\"seconds\":0.0625}\n");
}
END_TEST

START_TEST(folders_are_made_and_bad_ones_named)
{
    ck_assert_int_eq(tc_report_prepare(path_of("a b//张/"), &error), TC_OK);
    ck_assert_int_eq(mkdir(path_of("a b/张/junit.xml"), 0777), 0);
    ck_assert_int_eq(tc_report_prepare(path_of("a b/张"), &error), TC_FAILED);
    ck_assert_contains(error.message, "junit.xml: it is a folder");

    write_one((tc_result){"a"});
    ck_assert_int_eq(tc_report_prepare(path_of("junit.xml"), &error), TC_FAILED);
    ck_assert_contains(error.message, "junit.xml: Not a directory");
    ck_assert_int_eq(tc_report_prepare("", &error), TC_FAILED);
    ck_assert_contains(error.message, "empty");
}
END_TEST

START_TEST(a_failed_write_keeps_the_older_report)
{
    write_one((tc_result){"older"});
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    /* Room for the JSON, which comes first, and not for the page. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8192, usual.rlim_max});
    tc_report report = {.results = &(tc_result){"newer"}, .result_count = 1};
    tc_status status = tc_report_write(&report, folder, &error);
    setrlimit(RLIMIT_FSIZE, &usual);

    ck_assert_int_eq(status, TC_FAILED);
    ck_assert_contains(error.message, "report.html: File too large");
    ck_assert_contains(contents("report.json"), "\"older\"");
    ck_assert_contains(contents("report.html"), "\"older\"");
    ck_assert_int_eq(files_in_folder(), 3);

    write_one((tc_result){"newer"});
    ck_assert_contains(contents("junit.xml"), "\"newer\"");
    ck_assert_int_eq(files_in_folder(), 3);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, outcome_of_each_verdict, 0, TC_VERDICT_COUNT);
    tcase_add_test(tests, the_sdk_cannot_pass_for_a_backend_that_supports_nothing);
    tcase_add_test(tests, an_empty_run_is_written_and_is_no_pass);
    tcase_add_test(tests, only_passes_count_as_checked_by_the_sdk);
    tcase_add_loop_test(tests, any_bytes_become_printable, 0, TC_COUNT(escapes));
    tcase_add_test(tests, a_failure_is_described_whole);
    tcase_add_test(tests, a_case_is_one_exact_line_of_json);
    tcase_add_test(tests, folders_are_made_and_bad_ones_named);
    tcase_add_test(tests, a_failed_write_keeps_the_older_report);
}
