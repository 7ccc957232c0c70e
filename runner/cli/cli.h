/* The command line, and what its commands share. */
#ifndef TC_CLI_H
#define TC_CLI_H

#include "fuzz/shrink.h"
#include "judge/process.h"
#include "judge/sets.h"
#include "loader/suite.h"

#include <tc/bench.h>

#include <stdio.h>

enum {
    TC_EXIT_PASSED = 0,
    TC_EXIT_FAILED = 1,
    TC_EXIT_USAGE = 2,   /* or a bad case file */
    TC_EXIT_NOTHING = 3, /* the backend could not start, or no case ran */
};

enum { TC_DEFAULT_TIMEOUT = 60, TC_MOST_SHOWN = 20 };

typedef struct tc_words {
    const char **items;
    size_t count;
} tc_words;

/* A backend after --against, with the options that follow it. */
typedef struct tc_rival {
    const char *backend;
    tc_words options;
} tc_rival;

typedef struct tc_command {
    tc_arena *arena;
    int argc;
    char **argv;
    const char *backend, *out, *launcher, *known_failures;
    tc_words options, cases, filters, ops, required, devices;
    tc_words operands;
    int tier; /* a tc_tier, or -1 if not given */
    int jobs;
    bool jobs_given, resumes;
    long repeat; /* runs of each case, from 1 */
    double timeout;
    uint64_t seed;
    long count;         /* of cases to fuzz, or 0 if not given */
    double seconds;     /* to fuzz or to shrink for, or 0 if not given */
    long shard, shards; /* from 1 */
    tc_rival *rivals;
    size_t rival_count;
    tc_words *latest_options; /* of the backend that was named last */
    int threads;
    long rounds;
    double max_drift;
    bool takes_workloads, limits_drift, out_given;
    bool precise, json, markdown, svg;
} tc_command;

/* True unless the command names cases of its own, or takes only some of the shipped ones. */
static inline bool tc_takes_whole_tier(const tc_command *command) {
    return !command->cases.count && !command->filters.count && command->shards == 1;
}

/* ---- The commands, which return the exit status ---- */

int tc_run_command(tc_command *command);
int tc_check_command(tc_command *command);
int tc_list_command(tc_command *command);
int tc_explain_command(tc_command *command);
int tc_eval_command(tc_command *command);
int tc_graph_command(tc_command *command);
int tc_fuzz_command(tc_command *command);
int tc_shrink_command(tc_command *command);
int tc_ops_command(tc_command *command);
int tc_merge_command(tc_command *command);
int tc_waive_command(tc_command *command);
int tc_backends_command(tc_command *command);
int tc_bench_command(tc_command *command);
int tc_compare_command(tc_command *command);

/* inspect.c: selects by the operands too, for the command `name`, which takes just one case. */
int tc_select_one_case(tc_command *command, const char *name, tc_entry *entry);

/* ---- reporting.c ---- */

tc_identity tc_identity_of(const tc_hello *hello);
/* A report without results, of a run that starts now. */
tc_report tc_open_report(const tc_command *command, const tc_suite *suite, const tc_hello *hello);
/* If this run ends before it has a report, an older one must not be taken for it. */
void tc_set_aside_old_reports(const tc_command *command);
bool tc_has_partial_report(const char *folder, tc_arena *arena);
/* Moves a file of the report's folder, if it is there, to previous/. */
void tc_set_aside(const tc_command *command, const char *name);
/* As a shell would take it. */
const char *tc_command_text(const tc_command *command);

/* ---- conclude.c ---- */

/* Gives a report with results and sets the errors, with one for each required set that is not met,
 * and the missing gradients. */
void tc_close_report(tc_report *report, tc_words *errors, tc_arena *arena);
/* Writes the reports and prints the summary. False, after a complaint, if they are not written. */
bool tc_conclude(const tc_command *command, const tc_report *report);
int tc_exit_status(const tc_report *report);

/* ---- interrupt.c ---- */

/* What is called, on another thread, before and after an interrupted runner ends its workers. */
typedef struct tc_rescuer {
    void (*freeze)(void *context);
    void (*save)(void *context, const char *signal);
    void *context;
} tc_rescuer;

/* Before there is another thread. */
void tc_watch_for_interrupts(void);
/* An interrupt waits from the first to the second. If one came before, the first never returns. */
void tc_hold_interrupts(void);
void tc_allow_interrupts(tc_rescuer next);

/* ---- scores.c: the table that `bench` prints ---- */

void tc_print_scores_head(const tc_bench *bench);
void tc_print_score(const tc_bench *bench, const tc_measurement *workload);
/* The limits, the means of the groups, and why anything was not timed. */
void tc_print_scores_foot(const tc_bench *bench);

/* ---- gradients.c ---- */

void tc_find_missing_gradients(tc_report *report, tc_arena *arena);

/* ---- conformance.c ---- */

/* Gives the exit status for the names after --require. */
int tc_check_required_sets(const tc_command *command);
/* Why a required set is not met. */
const char *tc_shortfall_text(const tc_set_result *set, tc_arena *arena);
void tc_print_conformance(const tc_report *report);

/* ---- terminal.c ---- */

/* Prints "conformance-runner: ..." to stderr, and returns `status`. */
int tc_complain(int status, const char *format, ...) TC_PRINTF(2, 3);
/* Prints text that may hold any bytes, keeping only its line breaks. */
void tc_print_lines(FILE *stream, const char *margin, const char *text);
/* Appends a space, if need be, and a word as a shell would take it. */
void tc_append_word(tc_text *command, const char *word);
/* Appends both as words, unless `value` is NULL. */
void tc_append_flag(tc_text *command, const char *flag, const char *value);

/* A bar on a terminal, and otherwise a line at each tenth. Not for two threads at once. */
typedef struct tc_progress {
    size_t total, done, failed;
    double drawn;
} tc_progress;

void tc_progress_advance(tc_progress *progress, bool failed);
/* Makes way for other output. */
void tc_progress_clear(tc_progress *progress);

/* ---- selection.c ---- */

/* Loads the suite, keeps the entries that the command asks for, and validates those of --cases. */
int tc_select_cases(const tc_command *command, tc_suite *suite);

/* Calls work(context, job) on a thread for each of `jobs` jobs, and waits for them all. */
void tc_run_jobs(int jobs, void (*work)(void *context, int job), void *context);

/* ---- workers.c ---- */

/* Plans the launch of the command's backend, and starts its first worker, or complains. */
int tc_start_backend(const tc_command *command, tc_launch *launch, tc_process *first);
/* Starts the worker unless it is running. False if several attempts fail. */
bool tc_revive_worker(tc_process *worker, const tc_launch *launch, tc_error *error);
/* Lets a worker exit. That is when valgrind, compute-sanitizer and LeakSanitizer give a verdict. */
tc_status tc_dismiss_worker(tc_process *worker, tc_error *error);
/* Appends a command that runs cases on the same backend in the same way. */
void tc_append_run_command(tc_text *text, const tc_command *command);

/* ---- findings.c ---- */

/* The file in `folder` for the case with this id. */
const char *tc_finding_path(tc_arena *arena, const char *folder, const char *id);
/* Each replaces an older file whole or not at all. */
tc_status tc_save_case(const tc_json *json, const char *about, const char *path, tc_arena *arena,
                       tc_error *error);
tc_status tc_save_finding(const tc_finding *finding, const char *path, tc_arena *arena,
                          tc_error *error);
/* Prints the failure, and the command that runs the file at `path`. */
void tc_show_finding(const tc_command *command, const tc_finding *finding, const char *path,
                     tc_arena *arena);

/* ---- locate.c ---- */

/* A path below the folder that the runner was built, installed or unpacked in. */
const char *tc_installed(tc_arena *arena, const char *relative);
/* The names that --backend takes, in order. */
tc_words tc_backend_names(tc_arena *arena);
/* How to start a worker for `backend`. Anything but TC_EXIT_PASSED has its reason in `error`. */
int tc_plan_launch(const tc_command *command, const char *backend, tc_launch *launch,
                   tc_error *error);

#endif
