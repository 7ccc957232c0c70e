/* The run: cases from one queue, to a worker per job, into a report. */
#include "cli/cli.h"
#include "judge/judge.h"
#include "judge/ledger.h"
#include "judge/waivers.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { MOST_SHOWN = 20 };

typedef struct run {
    const tc_command *command;
    tc_suite suite;
    tc_launch launch;
    tc_waivers waivers;
    tc_process *workers; /* per job */
    tc_result *results;  /* per entry; one without an id has not run */
    tc_arena *arenas;    /* per result */
    tc_membership *memberships;

    pthread_mutex_t lock; /* for what follows, the command's arena and stdout */
    size_t next;
    tc_progress progress;
    tc_words errors;
    bool bad_case, lost_backend;
} run;

static const char *repeat_command(const run *r, const tc_entry *entry, tc_arena *arena) {
    const tc_command *c = r->command;
    tc_text text = {arena};
    tc_append_run_command(&text, c);
    tc_append_flag(&text, "--cases", c->cases.count ? entry->json->file : NULL);
    tc_append_flag(&text, "--tier",
                   entry->tier != TC_TIER_QUICK ? tc_tier_names[entry->tier] : NULL);
    tc_append_flag(&text, "--repeat", c->repeat > 1 ? tc_format(arena, "%ld", c->repeat) : NULL);
    tc_append_flag(&text, "--filter", tc_glob_quote(arena, entry->id));
    tc_append_flag(&text, "--out", tc_format(arena, "%s/repeat", c->out)); /* these reports stay */
    return text.data;
}

/* Notes what went wrong outside any case, and sets *flag if there is one. */
static void note_error(run *r, bool *flag, const char *what, const tc_error *error,
                       tc_process *worker) {
    tc_arena *arena = r->command->arena;
    pthread_mutex_lock(&r->lock);
    const char *log = worker ? tc_process_take_log(worker, arena) : NULL;
    TC_PUSH(arena, r->errors.items, r->errors.count,
            tc_format(arena, "%s%s%s%s", what, error->message, log ? "\n" : "", log ? log : ""));
    if (flag)
        *flag = true;
    pthread_mutex_unlock(&r->lock);
}

static void record(run *r, const tc_entry *entry, tc_result *result, tc_arena *scratch) {
    pthread_mutex_lock(&r->lock);
    tc_apply_waivers(&r->waivers, entry, result);
    bool unexpected = result->verdict != TC_PASS && result->verdict != TC_NOT_SUPPORTED &&
                      result->verdict != TC_XFAIL;
    if (unexpected && r->progress.failed <= MOST_SHOWN) {
        tc_text text = {scratch};
        if (r->progress.failed < MOST_SHOWN)
            tc_result_describe(result, &text);
        else
            tc_text_printf(&text, "Further failures are in the reports.\n");
        tc_progress_clear(&r->progress);
        printf("%s\n", text.data);
    }
    tc_progress_advance(&r->progress, unexpected);
    pthread_mutex_unlock(&r->lock);
}

static void run_case(run *r, tc_process *worker, size_t index) {
    const tc_entry *entry = &r->suite.entries[index];
    tc_result *result = &r->results[index];
    tc_arena arena = {0};
    tc_case loaded;
    tc_error error;
    tc_status status = tc_load_case(entry, &arena, &loaded, &error);
    if (status == TC_OK)
        r->memberships[index] = tc_membership_of(&loaded);
    if (status == TC_OK && tc_needs_rehearsal(&loaded))
        status = tc_interpret(&loaded, TC_PROFILE_STANDARD, NULL, NULL, &error);
    if (status == TC_OK)
        status = tc_judge_repeatedly(&loaded, worker, &r->launch, r->command->repeat,
                                     &r->arenas[index], result, &error);
    if (status != TC_OK) {
        *result = (tc_result){0};
        note_error(r, &r->bad_case, "", &error, NULL);
    } else {
        if (result->failure)
            ((tc_failure *)result->failure)->repeat = repeat_command(r, entry, &r->arenas[index]);
        record(r, entry, result, &arena);
    }
    /* Such a case may pass and leave a corrupt heap, for which a later one would be blamed. How
     * that worker ends is part of the known failure. */
    if (tc_is_intermittent(&r->waivers, entry))
        (void)tc_dismiss_worker(worker, &error);
    tc_arena_free(&arena);
}

static bool has_worker(run *r, tc_process *worker) {
    tc_error error;
    if (!tc_revive_worker(worker, &r->launch, &error))
        note_error(r, &r->lost_backend, "the backend could not start again: ", &error, worker);
    return worker->pid;
}

static void dismiss_worker(run *r, tc_process *worker) {
    tc_error error;
    if (tc_dismiss_worker(worker, &error) != TC_OK)
        note_error(r, NULL, "at the end of the run, a worker ", &error, worker);
}

static bool runs_alone(const run *r, size_t index) {
    return r->suite.entries[index].tier == TC_TIER_HUGE;
}

/* The next case that may run beside others, without taking it unless `take`. False if none is left.
 */
static bool next_case(run *r, bool take, size_t *index) {
    pthread_mutex_lock(&r->lock);
    while (r->next < r->suite.count && runs_alone(r, r->next))
        r->next++;
    *index = r->next;
    bool left = r->next < r->suite.count;
    r->next += left && take;
    pthread_mutex_unlock(&r->lock);
    return left;
}

static void work(void *context, int number) {
    run *r = context;
    tc_process *worker = &r->workers[number];
    size_t index;
    while (next_case(r, false, &index) && has_worker(r, worker) && next_case(r, true, &index))
        run_case(r, worker, index);
    dismiss_worker(r, worker);
}

/* Each gets all the memory: no other worker is left, and neither heap keeps what came before. */
static void run_huge_cases(run *r) {
    tc_process *worker = &r->workers[0];
    for (size_t i = 0; i < r->suite.count; i++) {
        if (!runs_alone(r, i))
            continue;
        if (!has_worker(r, worker))
            return;
        malloc_trim(0);
        run_case(r, worker, i);
        dismiss_worker(r, worker);
    }
}

/* ---- The report ---- */

static void close_report(run *r, tc_report *report) {
    tc_judge_sets(r->command, r->results, r->memberships, r->suite.count, report, &r->errors);
    for (size_t i = 0; i < r->suite.count; i++)
        if (r->results[i].id)
            r->results[report->result_count++] = r->results[i];
    report->tier = report->result_count < r->suite.count ? NULL : report->tier;
    if (report->result_count < r->suite.count)
        TC_PUSH(r->command->arena, r->errors.items, r->errors.count,
                tc_format(r->command->arena, "%zu of the %zu cases did not run",
                          r->suite.count - report->result_count, r->suite.count));
    report->results = r->results;
    report->waivers = r->waivers.items;
    report->waiver_count = r->waivers.count;
    report->errors = r->errors.items;
    report->error_count = r->errors.count;
    tc_find_missing_gradients(report, r->command->arena);
}

static void print_variation(const tc_report *report, size_t count) {
    printf("Each case ran %ld times, and %zu of them varied%s\n", report->repeat, count,
           count ? ":" : ".");
    tc_arena arena = {0};
    size_t shown = 0;
    for (size_t i = 0; i < report->result_count && shown < MOST_SHOWN; i++) {
        const tc_result *result = &report->results[i];
        if (result->varies)
            tc_print_lines(stdout, "    ", tc_format(&arena, "%s: %s", result->id, result->varies));
        shown += result->varies != NULL;
    }
    if (count > shown)
        printf("    The others are in the reports.\n");
    tc_arena_free(&arena);
}

static void print_summary(const tc_report *report) {
    tc_summary summary = tc_summarize(report);
    printf("%zu cases in %.1f s: %zu pass", report->result_count, report->seconds,
           summary.counts[TC_PASS]);
    if (summary.checked_by_sdk)
        printf(" (%zu of them checked by the SDK)", summary.checked_by_sdk);
    for (int verdict = TC_FAIL; verdict < TC_VERDICT_COUNT; verdict++)
        if (summary.counts[verdict] || verdict == TC_FAIL || verdict == TC_NOT_SUPPORTED)
            printf(", %zu %s", summary.counts[verdict], tc_verdict_name((tc_verdict)verdict));
    printf("\n");
    if (report->repeat > 1)
        print_variation(report, summary.varied);
    tc_print_conformance(report);
    for (int i = 0; i < TC_RELAXATION_COUNT; i++)
        if (report->backend.relaxations >> i & 1)
            printf("The backend declares the relaxation %s.\n", tc_relaxation_names[i]);
    size_t idle = 0;
    for (size_t i = 0; i < report->waiver_count; i++)
        if (!report->waivers[i].matched && idle++ < MOST_SHOWN)
            tc_print_lines(stdout, "No case of this run matches the known failure ",
                           report->waivers[i].pattern);
    if (report->backend.simulated)
        printf("This is a simulation. It is no evidence about a real device.\n");
}

static int conclude(const run *r, const tc_report *report) {
    tc_error error;
    print_summary(report);
    for (size_t i = 0; i < report->error_count && i < MOST_SHOWN; i++)
        tc_complain(TC_EXIT_FAILED, "%s", report->errors[i]);
    if (tc_report_write(report, r->command->out, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    tc_print_lines(stdout,
                   "Report: ", tc_format(r->command->arena, "%s/report.html", r->command->out));
    if (r->bad_case)
        return TC_EXIT_USAGE;
    if (r->lost_backend && r->progress.failed == 0)
        return TC_EXIT_NOTHING;
    if (tc_report_outcome(report) == TC_RUN_NOTHING)
        return tc_complain(TC_EXIT_NOTHING, "the backend itself passed no case");
    return tc_report_outcome(report) == TC_RUN_PASSED ? TC_EXIT_PASSED : TC_EXIT_FAILED;
}

int tc_run_command(tc_command *command) {
    if (!command->backend)
        return tc_complain(TC_EXIT_USAGE, "--backend is missing; `backends` lists the choices");
    if (command->tier < 0 && command->cases.count == 0)
        command->tier = TC_TIER_QUICK;
    if (tc_check_required_sets(command) != TC_EXIT_PASSED)
        return TC_EXIT_USAGE;
    signal(SIGPIPE, SIG_IGN); /* `| head` must not cost the reports */
    tc_set_aside_old_reports(command);
    double start = tc_now();
    run r = {command, .workers = TC_NEW(command->arena, tc_process, command->jobs),
             .lock = PTHREAD_MUTEX_INITIALIZER};
    tc_error error;
    int status = tc_select_cases(command, &r.suite);
    if (status == TC_EXIT_PASSED &&
        (tc_read_waivers(command->known_failures, command->arena, &r.waivers, &error) != TC_OK ||
         tc_report_prepare(command->out, &error) != TC_OK))
        status = tc_complain(TC_EXIT_USAGE, "%s", error.message);
    if (status != TC_EXIT_PASSED ||
        (status = tc_start_backend(command, &r.launch, &r.workers[0])) != TC_EXIT_PASSED)
        return status;

    tc_report report = tc_open_report(command, &r.suite, &r.workers[0].hello);
    tc_print_lines(stdout, "",
                   tc_format(command->arena, "Running %zu cases on %s%s%s", r.suite.count,
                             report.backend.name, report.backend.device ? ", " : "",
                             report.backend.device ? report.backend.device : ""));
    r.results = TC_NEW(command->arena, tc_result, r.suite.count);
    r.arenas = TC_NEW(command->arena, tc_arena, r.suite.count);
    r.memberships = TC_NEW(command->arena, tc_membership, r.suite.count);
    r.progress.total = r.suite.count;
    tc_run_jobs(r.suite.count < (size_t)command->jobs ? (int)r.suite.count : command->jobs, work,
                &r);
    run_huge_cases(&r);
    tc_progress_clear(&r.progress);
    close_report(&r, &report);
    report.seconds = tc_now() - start;
    status = conclude(&r, &report);
    for (size_t i = 0; i < r.suite.count; i++)
        tc_arena_free(&r.arenas[i]);
    return status;
}
