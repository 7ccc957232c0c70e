/* Runs that are interrupted, killed or short of disk, and --resume. */
#include "harness.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUN "\"$RUNNER\" --backend ./mine.so --cases c.json --jobs 1"
#define LAUNCHED "--launcher 'sh -c \"\\\"\\$@\\\"; true\" sh'"
/* What two reports of the same results share. */
#define ESSENCE                                                                                    \
    "sed -E -e '/^\"(command|started|seconds|parts)\"/d' -e 's/\"seconds\":[0-9.]+//' "            \
    "conformance-report/report.json"

static void set_up(void) {
    tc_write_json("c.json",
                  "{'format': 1, 'cases': [{'name': 'r', 'about': 'Sizes.',"
                  " 'matrix': {'N': [1, 2, 3, 4, 5, 6, 7, 8, 9]},"
                  " 'tensors': {'x': {'dtype': 'float32', 'shape': ['$N'], 'fill': 'random'}},"
                  " 'steps': [{'op': 'relu', 'in': {'x': 'x'}, 'out': ['y']}]}]}");
    ck_assert_int_eq(tc_shell("cp \"$STALLING\" mine.so").status, 0);
}

typedef struct stalled {
    pid_t runner, worker;
} stalled;

/* Returns once six cases have run, and the seventh hangs. */
static stalled start(const char *arguments) {
    tc_shell("rm -f stalled; touch stall");
    stalled run = {fork()};
    if (run.runner == 0) {
        signal(SIGINT, SIG_DFL);
        signal(SIGHUP, SIG_DFL);
        execl("/bin/sh", "sh", "-c",
              tc_format(&tc_test_arena, "exec " RUN " %s >log 2>&1", arguments), NULL);
        _exit(127);
    }
    run.worker = (pid_t)strtol(
        tc_shell("until [ -s stalled ]; do sleep 0.01; done; cat stalled").output, NULL, 10);
    return run;
}

static void stop(stalled run, int number) {
    int status;
    ck_assert_int_eq(kill(run.runner, number), 0);
    ck_assert_int_eq(waitpid(run.runner, &status, 0), run.runner);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == number);
    /* A stray one would stall until the test times out. An orphan may stay a zombie. */
    tc_shell("while grep -qs '^State:.[^Z]' /proc/%d/status; do sleep 0.01; done; rm stall calls",
             run.worker);
}

static const struct {
    int number;
    const char *name;
} signals[] = {{SIGINT, "SIGINT"}, {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"}};

START_TEST(a_signal_leaves_a_partial_report_and_no_worker)
{
    set_up();
    stop(start(""), signals[_i].number);
    ck_assert_str_eq(tc_reported("partial"),
                     tc_format(&tc_test_arena,
                               "3 of the 9 cases did not run, as %s stopped the run",
                               signals[_i].name));
    ck_assert_str_eq(tc_reported("errors.0"), tc_reported("partial"));
    ck_assert_str_eq(tc_reported("summary.pass"), "5");
    ck_assert_str_eq(tc_reported("summary.crash"), "0");
    ck_assert_contains(tc_shell("cat conformance-report/junit.xml").output, "did not run");
    ck_assert_contains(tc_shell("cat log").output, "the same command with --resume");
}
END_TEST

START_TEST(a_worker_that_is_signalled_first_has_not_crashed)
{
    set_up();
    stalled run = start("");
    ck_assert_int_eq(kill(run.worker, SIGTERM), 0);
    while (kill(run.worker, 0) == 0)
        usleep(1000);
    stop(run, SIGTERM);
    ck_assert_str_eq(tc_reported("summary.crash"), "0");
}
END_TEST

static const struct {
    int number;
    const char *arguments;
    int kept;
} endings[] = {
    {SIGKILL, "", 6},
    {SIGTERM, "--require inference", 6},
    {SIGKILL, LAUNCHED, 0},
    {SIGINT, LAUNCHED, 0},
};

START_TEST(a_resumed_run_equals_one_that_was_not_stopped)
{
    set_up();
    const char *arguments = endings[_i].arguments;
    const char *whole = tc_shell(RUN " %s >/dev/null 2>&1; " ESSENCE, arguments).output;
    stop(start(arguments), endings[_i].number);
    tc_shell("printf '{\"seconds\":1,\"resu' >>conformance-report/journal.jsonl");
    tc_session_log log = tc_shell(RUN " %s --resume", arguments);
    ck_assert_exit(log, 1);
    int kept = endings[_i].kept;
    ck_assert_contains(log.output,
                       tc_format(&tc_test_arena, "Resuming: %d of them have run.", kept));
    ck_assert_str_eq(tc_shell("cat calls").output,
                     tc_shell("seq -f '- %%g' %d 9", kept + 1).output);
    ck_assert(strcmp(tc_shell(ESSENCE).output, whole) == 0);
    ck_assert_contains(tc_reported("parts.1.command"), "--resume");
    ck_assert_str_eq(tc_shell("ls conformance-report").output,
                     "junit.xml\nprevious\nreport.html\nreport.json\n");
    ck_assert_int_eq(
        tc_shell("grep -q '^\"partial' conformance-report/previous/report.json").status, 1);
}
END_TEST

/* Like valgrind, it tells only by its exit status that a call of this worker was at fault. */
#define CHECKED "--launcher 'sh checker' --filter 'r[N=2]' --filter 'r[N=7]'"

START_TEST(a_stop_does_not_cost_the_verdict_of_a_launcher)
{
    set_up();
    tc_shell("echo 'rm -f calls; \"$@\"; ! grep -q 2 calls' >checker");
    stop(start(CHECKED), SIGTERM);
    tc_session_log log = tc_shell(RUN " --resume " CHECKED);
    ck_assert_exit(log, 1);
    ck_assert_str_eq(tc_reported("summary.pass"), "2");
    ck_assert_contains(tc_reported("errors.0"), "exited with status 1");
}
END_TEST

START_TEST(a_run_under_a_launcher_gets_on_by_ending_its_workers)
{
    set_up();
    tc_shell("sed -i \"s/1, 2, 3, 4, 5, 6, 7, 8, 9/$(seq -s, 8 510), 7/\" c.json");
    stop(start("--resume " LAUNCHED), SIGKILL);
    tc_session_log log = tc_shell(RUN " --resume %s", LAUNCHED);
    ck_assert_exit(log, 0);
    ck_assert_contains(log.output, "Resuming: 500 of them");
    ck_assert_str_eq(tc_shell("cat calls").output, "- 508\n- 509\n- 510\n- 7\n");
}
END_TEST

START_TEST(a_journal_ends_where_a_loss_of_power_left_zeros)
{
    set_up();
    stop(start(""), SIGKILL);
    tc_shell("sed -i '5s/seconds/\\x00\\x00\\x00/' conformance-report/journal.jsonl");
    ck_assert_contains(tc_shell(RUN " --resume").output, "Resuming: 3 of them");
    ck_assert_str_eq(tc_reported("summary.pass"), "8");
}
END_TEST

START_TEST(partial_reports_do_not_replace_the_last_whole_ones)
{
    set_up();
    tc_shell(RUN "; cp -r conformance-report kept");
    stop(start(""), SIGINT);
    stop(start(""), SIGINT);
    tc_shell(RUN);
    tc_session_log log =
        tc_shell("cd conformance-report/previous && grep -q SIGINT partial/report.json"
                 " && diff -x partial -x journal.jsonl . ../../kept");
    ck_assert_exit(log, 0);
}
END_TEST

START_TEST(whole_reports_beside_a_journal_are_set_aside)
{
    set_up();
    stalled run = start("");
    tc_shell(RUN " --filter 'r[N=1]'; cp conformance-report/report.json kept");
    stop(run, SIGKILL);
    ck_assert_contains(tc_shell(RUN " --resume").output, "Resuming: 6");
    ck_assert_int_eq(tc_shell("cmp kept conformance-report/previous/report.json").status, 0);
}
END_TEST

START_TEST(a_bad_case_does_not_cost_the_journal_of_a_run_that_was_cut_short)
{
    set_up();
    tc_write_json("b.json", "{'format': 1, 'cases': [{'name': 'b',"
                            " 'expect': {'y': {'dtype': 'float32', 'shape': [1], 'data': [5]}},"
                            " 'tensors': {'x': {'dtype': 'float32', 'shape': [1], 'data': [1]}},"
                            " 'steps': [{'op': 'relu', 'in': {'x': 'x'}, 'out': ['y']}]}]}");
    const char *run = "\"$RUNNER\" --backend ./mine.so --cases b.json --cases c.json --jobs 1";
    tc_shell("%s", run);
    ck_assert_str_eq(tc_reported("partial"), "1 of the 10 cases did not run");
    ck_assert_int_eq(tc_shell("test -e conformance-report/journal.jsonl").status, 1);
    /* The worker for the cases that follow the timeout cannot start. */
    tc_shell("touch stall; echo 'test ! -e stalled && exec \"$@\"' >once");
    tc_shell("%s --launcher 'sh once' --timeout 1", run);
    ck_assert_contains(tc_reported("errors.1"), "could not start again");
    ck_assert_int_eq(tc_shell("test -s conformance-report/journal.jsonl").status, 0);
}
END_TEST

START_TEST(a_run_resumes_twice_and_takes_new_known_failures)
{
    set_up();
    stop(start(""), SIGKILL);
    stop(start("--resume --option device=other"), SIGKILL);
    tc_write_json("k.json",
                  "{'format': 1, 'failures': [{'reason': 'known', 'cases': ['r[N=3]']}]}");
    tc_session_log log = tc_shell(RUN " --resume --known-failures k.json --option device=last");
    ck_assert_exit(log, 0);
    ck_assert_str_eq(tc_reported("cases.2.status"), "xfail");
    ck_assert_str_eq(tc_reported("cases.2.device"), "-");
    ck_assert_str_eq(tc_reported("backend.device"), "-; other; last");
    ck_assert_contains(tc_reported("parts.2.command"), "k.json");
}
END_TEST

static const struct {
    const char *before, *arguments, *message;
} changes[] = {
    {"true", "--filter 'r[N=1]'", "the choice of cases differs"},
    {"true", "--shard 1/2", "the number of shards differs"},
    {"true", "--option fast=1", "the list of options differs: \"\" against \"fast=1\""},
    {"true", "--option device=outdated", "the driver differs"},
    {"true", "--repeat 2", "the number of repeats differs"},
    {"true", "--launcher env", "the launcher differs"},
    {"sed -i s/random/iota/ c.json", "", "the digest of the case files differs"},
    {"echo >>mine.so", "", "the backend's library has changed"},
    {"sed -i '3s/pass/gone/' conformance-report/journal.jsonl", "", "journal.jsonl, line 3"},
};

START_TEST(another_run_is_not_resumed)
{
    set_up();
    stop(start(""), SIGKILL);
    tc_shell("%s; cp conformance-report/journal.jsonl kept", changes[_i].before);
    tc_session_log log = tc_shell(RUN " --resume %s", changes[_i].arguments);
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, changes[_i].message);
    ck_assert_int_eq(tc_shell("cmp kept conformance-report/journal.jsonl").status, 0);
}
END_TEST

START_TEST(without_a_journal_or_the_flag_a_run_starts_afresh)
{
    set_up();
    stop(start(""), SIGKILL);
    tc_shell(RUN);
    ck_assert_str_eq(tc_shell("wc -l <conformance-report/previous/journal.jsonl").output, "7\n");
    ck_assert_contains(tc_shell(RUN " --resume").output, "starts afresh");
    ck_assert_str_eq(tc_shell("wc -l <calls").output, "18\n");
}
END_TEST

START_TEST(a_run_that_is_going_keeps_its_journal)
{
    set_up();
    stalled run = start("");
    tc_session_log log = tc_shell(RUN " --resume");
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "is still going");
    log = tc_shell(RUN " --filter 'r[N=1]'");
    ck_assert_exit(log, 0);
    ck_assert_contains(log.output, "another run is writing to conformance-report");
    stop(run, SIGKILL);
    ck_assert_contains(tc_shell(RUN " --resume").output, "Resuming: 6");
}
END_TEST

/* A limit on the size of files, in blocks of 512 bytes, stands in for it. */
START_TEST(a_full_disk_stops_the_run_and_costs_no_old_report)
{
    set_up();
    const char *whole = tc_shell(RUN " >/dev/null; " ESSENCE).output;
    tc_shell("cp conformance-report/report.json kept; rm calls");
    tc_session_log log = tc_shell("ulimit -f 3; " RUN);
    ck_assert_exit(log, 2);
    ck_assert_contains(log.output, "cannot write conformance-report/journal.jsonl: File too large");
    ck_assert_int_eq(tc_shell("grep -q 9 calls").status, 1);
    ck_assert_str_eq(tc_shell("ls -A conformance-report").output, "journal.jsonl\nprevious\n");
    ck_assert_int_eq(tc_shell("cmp kept conformance-report/previous/report.json").status, 0);
    ck_assert_contains(tc_shell(RUN " --resume").output, "Resuming: ");
    ck_assert(strcmp(tc_shell(ESSENCE).output, whole) == 0);
}
END_TEST

void tc_add_tests(TCase *tests) {
    tc_use_harness(tests);
    tcase_add_loop_test(tests, a_signal_leaves_a_partial_report_and_no_worker, 0,
                        TC_COUNT(signals));
    tcase_add_test(tests, a_worker_that_is_signalled_first_has_not_crashed);
    tcase_add_loop_test(tests, a_resumed_run_equals_one_that_was_not_stopped, 0, TC_COUNT(endings));
    tcase_add_test(tests, a_stop_does_not_cost_the_verdict_of_a_launcher);
    tcase_add_test(tests, a_run_under_a_launcher_gets_on_by_ending_its_workers);
    tcase_add_test(tests, a_journal_ends_where_a_loss_of_power_left_zeros);
    tcase_add_test(tests, partial_reports_do_not_replace_the_last_whole_ones);
    tcase_add_test(tests, whole_reports_beside_a_journal_are_set_aside);
    tcase_add_test(tests, a_bad_case_does_not_cost_the_journal_of_a_run_that_was_cut_short);
    tcase_add_test(tests, a_run_resumes_twice_and_takes_new_known_failures);
    tcase_add_loop_test(tests, another_run_is_not_resumed, 0, TC_COUNT(changes));
    tcase_add_test(tests, without_a_journal_or_the_flag_a_run_starts_afresh);
    tcase_add_test(tests, a_run_that_is_going_keeps_its_journal);
    tcase_add_test(tests, a_full_disk_stops_the_run_and_costs_no_old_report);
}
