/* `compare` as a gate: on real runs, and on reports written out for each kind of change. */
#include "harness.h"

#include <string.h>

#define text(...) tc_format(&tc_test_arena, __VA_ARGS__)
#define STEADY "{'id': 'steady', 'status': 'pass'}"

/* `head` is top-level keys, each with its comma. */
static void write_report(const char *path, const char *head, const char *cases) {
    tc_write_json(path, text("{'format': 1, 'summary': {}, %s 'cases': [%s]}", head, cases));
}

/* ---- Every pair of statuses ---- */

static const char *const statuses[] = {"'pass'",  "'xpass'",       "'pass', 'checked_by': 'sdk'",
                                       "'fail'",  "'crash'",       "'timeout'",
                                       "'xfail'", "'unsupported'", NULL /* absent */};
enum { STATUS_COUNT = TC_COUNT(statuses) };

/* A row for each old status and a letter for each new one. Capitals fail the gate. */
static const char *const expected[STATUS_COUNT] = {
    ".wSRRRWUL", /* pass */
    "u.SRRRWUL", /* xpass */
    "gg.RRRWUL", /* pass, by the SDK */
    "ffv.oowvd", /* fail */
    "ffvo.owvd", /* crash */
    "ffvoo.wvd", /* timeout */
    "ffvuuu.vd", /* xfail */
    "gggNNNW.d", /* unsupported */
    "aaaNNNWa.", /* absent */
};

static const char *const kinds[128] = {
    ['R'] = "regression",   ['N'] = "new-failure",    ['W'] = "waived-failure",
    ['U'] = "lost-support", ['L'] = "lost-case",      ['S'] = "left-to-sdk",
    ['f'] = "fix",          ['g'] = "gained-support", ['w'] = "newly-waived",
    ['u'] = "unwaived",     ['o'] = "other-failure",  ['v'] = "avoided-failure",
    ['a'] = "added-case",   ['d'] = "dropped-case"};

static void write_with_status(const char *path, const char *status) {
    write_report(path, "", status ? text(STEADY ", {'id': 'c', 'status': %s}", status) : STEADY);
}

START_TEST(each_pair_of_statuses_has_its_kind_and_exit_status)
{
    write_with_status("old.json", statuses[_i]);
    for (int i = 0; i < STATUS_COUNT; i++) {
        unsigned char letter = (unsigned char)expected[_i][i];
        write_with_status("new.json", statuses[i]);
        tc_session_log log = tc_shell("$RUNNER compare old.json new.json --json");
        ck_assert_exit(log, letter >= 'A' && letter <= 'Z');
        ck_assert_contains(log.output, letter == '.' ? "\"changes\": [\n]"
                                                     : text("[\n{\"kind\":\"%s\"", kinds[letter]));
    }
}
END_TEST

/* ---- Changes other than of a status ---- */

#define MODES(status, modes) "{'id': 'm', 'status': '" status "', 'modes': {" modes "}}"
#define SET(tier, passed)                                                                          \
    tier "'sets': [{'name': 'training', 'cases': 2, 'passed': " #passed ", 'obstacle': 'x'}],"
#define QUICK "'tier': 'quick',"
#define LUCKY "{'id': 'm', 'status': 'pass', 'waiver': 'a race', 'modes': {'kernels': 'pass'}}"
#define UNLUCKY "{'id': 'm', 'status': 'xfail', 'waiver': 'a race', 'modes': {'kernels': 'fail'}}"
#define WAIVED_SET QUICK "'sets': [{'name': 'training', 'cases': 2, 'passed': 1, 'waived': 1}],"
#define SHORT_OF(set, count) "'errors': ['the set " set " is required, but only " #count " of 9'],"

static const struct {
    const char *old_head, *old_cases, *new_head, *new_cases;
    int status;
    const char *says;
} changes[] = {
    {"", MODES("pass", "'kernels': 'pass', 'eager': 'pass'"), "",
     MODES("pass", "'kernels': 'pass'"), 1, "no longer passes in eager"},
    {"", MODES("fail", "'kernels': 'pass', 'eager': 'fail'"), "",
     MODES("fail", "'kernels': 'fail', 'eager': 'fail'"), 1, "no longer passes in kernels"},
    {"", MODES("pass", "'kernels': 'pass'"), "",
     MODES("pass", "'kernels': 'pass', 'program': 'pass'"), 0, "now passes in program"},
    {SET(QUICK, 2), STEADY, SET(QUICK, 1), STEADY, 1,
     "conformed to: 1\n  training: first in its way: x"},
    {SET(QUICK, 2), LUCKY, WAIVED_SET, UNLUCKY, 0, "come and go: 1"},
    {"", UNLUCKY, "", LUCKY, 0, "come and go: 1"},
    {"", LUCKY, "", MODES("fail", "'kernels': 'fail'"), 1, "Regressions: 1"},
    {SET(QUICK, 2), MODES("pass", ""), WAIVED_SET, UNLUCKY, 1, "no longer conformed to: 1"},
    {SET(QUICK, 2), STEADY, QUICK, STEADY, 1, "Sets no longer conformed to: 1"},
    {SET(QUICK, 1), STEADY, SET(QUICK, 2), STEADY, 0, "Sets newly conformed to: 1"},
    {SET(QUICK, 2), STEADY, SET("'tier': 'full',", 1), STEADY, 0, "quick -> full"},
    {"'partial': 'SIGINT',", STEADY, "'partial': 'SIGINT',", STEADY, 1, "is partial: 1\n  SIGINT"},
    {"'partial': 'SIGINT',", STEADY, "", STEADY, 0, "SIGINT -> (none)"},
    {"'errors': ['1 of the 2 cases did not run'],", STEADY,
     "'errors': ['1 of the 2 cases did not run'],", STEADY, 1, "is partial: 1"},
    {"", STEADY, "'errors': ['a worker exited with 9'],", STEADY, 1, "a worker exited with 9"},
    {"'errors': ['exited with 9\\n==1=='],", STEADY, "'errors': ['exited with 9\\n==2=='],", STEADY,
     0, "Nothing got worse"},
    {"'errors': ['exited with 9'],", STEADY, "'errors': ['in shard 2/3: exited with 9'],", STEADY,
     0, "Nothing got worse"},
    {"'errors': ['in shard 1/3: exited with 9'],", STEADY,
     "'errors': ['in shard 2/3: exited with 9'],", STEADY, 0, "Nothing got worse"},
    {"'errors': ['in shard 1/3: exited with 9'],", STEADY,
     "'errors': ['in shard 1/3: did not exit'],", STEADY, 1, "did not exit"},
    {SHORT_OF("all", 3), STEADY, SHORT_OF("all", 4), STEADY, 0, "Nothing got worse"},
    {SHORT_OF("all", 3), STEADY, SHORT_OF("all:int8", 3), STEADY, 1, "New errors"},
    {"'backend': {'profile': 'precise'},", STEADY, "'backend': {'profile': 'standard'},", STEADY, 1,
     "no longer precise"},
    {"", STEADY, "'backend': {'relaxations': ['tf32']},", STEADY, 1, "now declares tf32"},
    {"'backend': {'relaxations': ['tf32']},", STEADY, "", STEADY, 0, "tf32 -> (none)"},
    {"'backend': {'unchecked': ['leaks']},", STEADY,
     "'backend': {'unchecked': ['leaks', 'overruns']},", STEADY, 1,
     "failure: 1\n  unchecked: overruns"},
    {"", STEADY, "'backend': {'simulated': true},", STEADY, 1, "no real device"},
    {"'backend': {'driver': '550'},", STEADY, "'backend': {'driver': '\\u001b[2J'},", STEADY, 0,
     "550 -> \\x1b[2J"},
    {"", STEADY, "'command': 'r --shard 2/3',", STEADY, 0, "(none) -> 2/3"},
    {"", STEADY, "", "{'id': 'other', 'status': 'pass'}", 3, "no case in common"},
    {"", STEADY ", {'id': 'exp/a', 'status': 'pass', 'uses': ['concat:int8', 'exp:float32']}", "",
     STEADY, 1, "exp in float32: 1 case"},
    {"", STEADY, "", "", 3, "no case in common"},
    {"", STEADY, "", STEADY "," STEADY, 2, "new.json: the case \"steady\" is there twice"},
    {"", "{'id': 'a'}", "", STEADY, 2, "old.json:1:41: \"status\" is missing"},
};

START_TEST(a_change_decides_the_exit_status)
{
    write_report("old.json", changes[_i].old_head, changes[_i].old_cases);
    write_report("new.json", changes[_i].new_head, changes[_i].new_cases);
    tc_session_log log = tc_shell("$RUNNER compare old.json new.json");
    ck_assert_exit(log, changes[_i].status);
    ck_assert_contains(log.output, changes[_i].says);
}
END_TEST

/* ---- Drift ---- */

#define USED(id, status, share)                                                                    \
    "{'id': '" id "', 'status': '" status "', 'uses': ['cast:int8', 'exp:float32'], "              \
    "'budget_used': [null, " #share "]}"

static const struct {
    const char *cases, *flag;
    int status;
    const char *says;
} drifts[] = {
    {USED("a", "pass", 0.1) "," USED("b", "pass", 0.9), "", 0,
     "exp:float32: worst 0.600 -> 0.900, mean 0.350 -> 0.500 over 2 cases\n    most in b"},
    {USED("a", "pass", 0.1) "," USED("b", "pass", 0.9), "--max-drift 0.3", 0, "rose in 1"},
    {USED("a", "pass", 0.1) "," USED("b", "pass", 0.9), "--max-drift 0.299", 1, "past --max-drift"},
    /* The worst stays, and only the mean shows it. */
    {USED("a", "pass", 0.6) "," USED("b", "pass", 0.6), "--max-drift 0.2", 1, "most in a"},
    {USED("a", "pass", 0.1) "," USED("b", "pass", 0.2), "--max-drift 0", 0,
     "rose in 0 and fell in 1"},
    /* Neither a new case nor a failure is drift. */
    {USED("a", "pass", 0.1) "," USED("b", "pass", 0.6) "," USED("c", "pass", 1), "--max-drift 0", 0,
     "rose in 0 and fell in 0"},
    {USED("a", "pass", 0.1) "," USED("b", "fail", 7), "", 1, "rose in 0 and fell in 0"},
    /* A report from before there were shares. */
    {"{'id': 'a', 'status': 'pass'}, {'id': 'b', 'status': 'pass'}", "", 0, "is not compared"},
    {"{'id': 'a', 'status': 'pass'}, {'id': 'b', 'status': 'pass'}", "--max-drift 0.5", 2,
     "--max-drift has nothing to check"},
};

START_TEST(drift_fails_only_past_the_limit)
{
    write_report("old.json", "", USED("b", "pass", 0.6) "," USED("a", "pass", 0.1));
    write_report("new.json", "", drifts[_i].cases);
    tc_session_log log = tc_shell("$RUNNER compare old.json new.json %s", drifts[_i].flag);
    ck_assert_exit(log, drifts[_i].status);
    ck_assert_contains(log.output, drifts[_i].says);
}
END_TEST

/* ---- Real runs ---- */

#define RUN "$RUNNER --backend faulty --cases cases.json --jobs 1 "

static const char real_cases[] =
    "{'format': 1, 'cases': ["
    "{'name': 'relu', 'tensors': {'x': {'dtype': 'float32', 'shape': [1], 'data': ['nan']}},"
    " 'steps': [{'op': 'relu', 'in': {'x': 'x'}}]},"
    "{'name': 'exp', 'tensors': {'x': {'dtype': 'float32', 'shape': [3], 'data': [1, 2, 3]}},"
    " 'steps': [{'op': 'exp', 'in': {'x': 'x'}}]}]}";

START_TEST(a_fault_is_a_regression_even_if_it_is_waived)
{
    tc_write_json("cases.json", real_cases);
    tc_session_log log = tc_shell(
        RUN
        "--option fault=tanh-overflows --out good; " /* which no case here meets */
        RUN
        "--option fault=relu-drops-nan --out bad; $RUNNER known-failures bad > known.json && " RUN
        "--option fault=relu-drops-nan --known-failures known.json --out waived");
    ck_assert_exit(log, 0);
    log = tc_shell("$RUNNER compare good bad");
    ck_assert_exit(log, 1);
    ck_assert_contains(log.output,
                       "Regressions: 1\n  relu in float32: 1 case\n    relu: pass -> fail");
    log = tc_shell("$RUNNER compare good waived/report.json");
    ck_assert_exit(log, 1);
    ck_assert_contains(log.output, "WORSE  New failures that are waived: 1");
    log = tc_shell(
        "$RUNNER compare bad good && $RUNNER compare bad waived && $RUNNER compare bad bad");
    ck_assert_exit(log, 0);
    ck_assert_contains(log.output, "BETTER  Fixes: 1");
}
END_TEST

START_TEST(a_less_accurate_backend_drifts)
{
    tc_write_json("cases.json", real_cases);
    tc_session_log log =
        tc_shell(RUN "--option variant=running-mean --out a && " RUN
                     "--option variant=functions-high --out b && $RUNNER compare a b");
    ck_assert_exit(log, 0);
    log = tc_shell("$RUNNER compare a b --max-drift 0.2");
    ck_assert_exit(log, 1);
    ck_assert_contains(log.output, "\n  exp:float32: worst");
}
END_TEST

/* ---- Size, usage and files ---- */

static void write_many(const char *path, const char *status) {
    tc_text cases = {&tc_test_arena};
    for (int i = 0; i < 2000; i++)
        tc_text_printf(
            &cases, "%s{'id': 'c%d', 'status': '%s', 'uses': ['op%d:int8'], 'message': '%0300d'}",
            i ? "," : "", i, status, i % 10, i);
    write_report(path, "", cases.data);
}

START_TEST(only_the_json_grows_with_the_changes)
{
    write_many("old.json", "pass");
    write_many("new.json", "crash");
    tc_session_log log = tc_shell("$RUNNER compare old.json new.json --out board");
    ck_assert_contains(log.output, "and 1994 more, also in 4 other ops");
    ck_assert_uint_lt(strlen(log.output), 3000);
    ck_assert_uint_lt(strlen(tc_shell("sed -n '/<body>/,$p' board/scoreboard.html").output), 30000);
    log = tc_shell("$RUNNER compare old.json new.json --out board --json > changes.json");
    ck_assert_exit(log, 1);
    tc_json root;
    tc_error error;
    ck_assert_int_eq(
        tc_json_read("changes.json", TC_MAX_FILE_BYTES, &tc_test_arena, &root, NULL, &error),
        TC_OK);
    ck_assert_int_eq(tc_json_get(&root, "changes")->count, 2000);
}
END_TEST

static const struct {
    const char *arguments, *says;
} misuses[] = {
    {"r.json", "compare takes two reports"},
    {"r.json absent", "absent"},
    {"r.json r.json r.json", "give its folder with --out"},
    {"r.json r.json r.json --out board --json", "--json is for two reports, not 3"},
    {"r.json r.json r.json --out board --max-drift 0", "--max-drift is for two reports"},
    {"$(yes r.json | head -27) --out board", "at most 26 reports, not 27"},
    {"r.json r.json --max-drift 10%", "a share, from 0 to below 1"},
    {"r.json r.json --max-drift 10", "a share, from 0 to below 1"},
    {"r.json r.json --max-drift nan", "a share, from 0 to below 1"},
    {"r.json r.json --out r.json/board", "cannot create the folder r.json/board"},
};

START_TEST(bad_usage_is_refused)
{
    write_report("r.json", "", STEADY);
    tc_session_log log = tc_shell("$RUNNER compare %s", misuses[_i].arguments);
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, misuses[_i].says);
}
END_TEST

START_TEST(a_scoreboard_is_replaced_whole_or_not_at_all)
{
    write_with_status("a.json", "'pass'");
    write_with_status("b.json", "'fail'");
    tc_session_log log =
        tc_shell("$RUNNER compare a.json b.json b.json --out board && cp -r board kept");
    ck_assert_exit(log, 0); /* three reports have no gate */
    log = tc_shell("trap '' XFSZ; ulimit -f 4; $RUNNER compare a.json a.json --out board");
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "cannot write board/scoreboard.html: File too large");
    log = tc_shell("diff -r kept board");
    ck_assert_exit(log, 0);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, each_pair_of_statuses_has_its_kind_and_exit_status, 0, STATUS_COUNT);
    tcase_add_loop_test(tests, a_change_decides_the_exit_status, 0, TC_COUNT(changes));
    tcase_add_loop_test(tests, drift_fails_only_past_the_limit, 0, TC_COUNT(drifts));
    tcase_add_test(tests, a_fault_is_a_regression_even_if_it_is_waived);
    tcase_add_test(tests, a_less_accurate_backend_drifts);
    tcase_add_test(tests, only_the_json_grows_with_the_changes);
    tcase_add_loop_test(tests, bad_usage_is_refused, 0, TC_COUNT(misuses));
    tcase_add_test(tests, a_scoreboard_is_replaced_whole_or_not_at_all);
}
