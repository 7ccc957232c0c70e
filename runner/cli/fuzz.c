/* `fuzz`: generated cases, by number from one counter, to a worker per job. */
#include "cli/cli.h"
#include "fuzz/generate.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

enum { DEFAULT_SECONDS = 60, SECONDS_TO_SHRINK = 30, SECONDS_BETWEEN_NEWS = 10 };

typedef struct campaign {
    const tc_command *command;
    const char *folder;
    tc_launch launch;
    tc_process *workers;
    double start, deadline;

    pthread_mutex_t lock; /* for what follows, the command's arena and stdout */
    int64_t last;         /* the number of the case that was taken last */
    size_t cases, verdicts[TC_VERDICT_COUNT], own_passes;
    uint64_t digest; /* of the cases, in any order */
    tc_names symptoms;
    double last_news;
    int trouble; /* the exit status for what went wrong outside a verdict */
} campaign;

static void note_trouble(campaign *c, int status, const char *what, const char *message) {
    pthread_mutex_lock(&c->lock);
    tc_complain(status, "%s%s", what, message);
    c->trouble = c->trouble ? c->trouble : status;
    pthread_mutex_unlock(&c->lock);
}

static void print_counts(const campaign *c) {
    printf("%zu cases in %.1f s: %zu pass", c->cases, tc_now() - c->start, c->verdicts[TC_PASS]);
    for (int verdict = TC_FAIL; verdict <= TC_NOT_SUPPORTED; verdict++)
        if (c->verdicts[verdict] || verdict == TC_FAIL || verdict == TC_NOT_SUPPORTED)
            printf(", %zu %s", c->verdicts[verdict], tc_verdict_name((tc_verdict)verdict));
    printf("\n");
}

/* True if no earlier case failed in this way. */
static bool record(campaign *c, const tc_finding *finding, tc_arena *arena) {
    const char *text = tc_case_file_text(arena, &finding->json);
    uint64_t digest = tc_hash(TC_HASH_START, text, strlen(text));
    pthread_mutex_lock(&c->lock);
    c->cases++;
    c->verdicts[finding->result.verdict]++;
    c->own_passes += finding->result.verdict == TC_PASS && !finding->result.checked_by_sdk;
    c->digest += digest;
    bool is_new = finding->symptom && !tc_names_get(&c->symptoms, finding->symptom);
    if (is_new)
        tc_names_put(&c->symptoms, tc_format(c->command->arena, "%s", finding->symptom), c);
    if (tc_now() > c->last_news + SECONDS_BETWEEN_NEWS) {
        c->last_news = tc_now();
        print_counts(c);
        fflush(stdout);
    }
    pthread_mutex_unlock(&c->lock);
    return is_new;
}

/* It is saved before it is shrunk too, so that an interrupt loses nothing. */
static void keep(campaign *c, tc_finding *finding, tc_process *worker, tc_arena *arena) {
    const char *path = tc_finding_path(arena, c->folder, finding->result.id);
    tc_error error;
    tc_error shortfall;
    tc_save_finding(finding, path, arena, &error);
    tc_status shrunk = tc_shrink(finding, worker, &c->launch, SECONDS_TO_SHRINK, arena, &shortfall);
    if (tc_save_finding(finding, path, arena, &error) != TC_OK)
        note_trouble(c, TC_EXIT_USAGE, "", error.message);
    pthread_mutex_lock(&c->lock);
    if (shrunk != TC_OK)
        printf("The next case keeps its fills: %s.\n", shortfall.message);
    tc_show_finding(c->command, finding, path, arena);
    fflush(stdout);
    pthread_mutex_unlock(&c->lock);
}

static void run_case(campaign *c, int64_t number, tc_process *worker, tc_arena *arena) {
    uint64_t seed = c->command->seed;
    const char *id = tc_generated_id(arena, seed, number);
    tc_json json;
    tc_finding finding;
    tc_error error;
    bool wanted = c->command->filters.count == 0;
    for (size_t i = 0; i < c->command->filters.count; i++)
        wanted = wanted || tc_glob_matches(c->command->filters.items[i], id);
    if (!wanted || !tc_generate(arena, seed, number, &json))
        return;
    if (tc_try_draft(&json, worker, &c->launch, arena, &finding, &error) != TC_OK) {
        const char *path = tc_finding_path(arena, c->folder, id);
        note_trouble(c, TC_EXIT_USAGE, tc_format(arena, "%s cannot be judged: ", path),
                     error.message);
        if (tc_save_case(&json, "Cannot be judged.", path, arena, &error) != TC_OK)
            note_trouble(c, TC_EXIT_USAGE, "", error.message);
    } else if (record(c, &finding, arena)) {
        keep(c, &finding, worker, arena);
    }
}

/* 0 once the count or the time is used up. */
static int64_t take_number(campaign *c) {
    pthread_mutex_lock(&c->lock);
    bool done = tc_now() > c->deadline || (c->command->count && c->last == c->command->count);
    int64_t number = done ? 0 : ++c->last;
    pthread_mutex_unlock(&c->lock);
    return number;
}

static void work(void *context, int job) {
    campaign *c = context;
    tc_process *worker = &c->workers[job];
    tc_error error;
    for (int64_t number; (number = take_number(c));) {
        if (!tc_revive_worker(worker, &c->launch, &error)) {
            note_trouble(c, TC_EXIT_NOTHING, "the backend could not start again: ", error.message);
            return;
        }
        tc_arena arena = {0};
        run_case(c, number, worker, &arena);
        tc_arena_free(&arena);
    }
    if (tc_dismiss_worker(worker, &error) != TC_OK) {
        tc_arena arena = {0};
        const char *log = tc_process_take_log(worker, &arena);
        note_trouble(c, TC_EXIT_FAILED, "at the end of the run, a worker ",
                     tc_format(&arena, "%s\n%s", error.message, log ? log : ""));
        tc_arena_free(&arena);
    }
}

static int conclude(const campaign *c) {
    size_t found = c->symptoms.count;
    print_counts(c);
    printf("Seed %" PRIu64 " up to case %" PRId64 ", digest %016" PRIx64 ".\n", c->command->seed,
           c->last, c->digest);
    if (found)
        tc_print_lines(stdout, "",
                       tc_format(c->command->arena, "%zu distinct finding%s: %s", found,
                                 found == 1 ? "" : "s", c->folder));
    if (c->workers[0].hello.flags & TC_SIMULATED)
        printf("This is a simulation. It is no evidence about a real device.\n");
    if (found && c->trouble != TC_EXIT_USAGE)
        return TC_EXIT_FAILED;
    if (c->trouble || c->own_passes)
        return c->trouble;
    return tc_complain(TC_EXIT_NOTHING, c->cases ? "the backend itself passed no case"
                                                 : "no case ran; ids are like fuzz/matmul/1-27");
}

int tc_fuzz_command(tc_command *command) {
    if (!command->backend)
        return tc_complain(TC_EXIT_USAGE, "--backend is missing; `backends` lists the choices");
    signal(SIGPIPE, SIG_IGN); /* `| head` must not cost the findings */
    campaign c = {command, tc_format(command->arena, "%s/fuzz", command->out),
                  .workers = TC_NEW(command->arena, tc_process, command->jobs),
                  .lock = PTHREAD_MUTEX_INITIALIZER, .symptoms = {command->arena}};
    tc_error error;
    if (tc_report_prepare(c.folder, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    int status = tc_start_backend(command, &c.launch, &c.workers[0]);
    if (status != TC_EXIT_PASSED)
        return status;
    tc_print_lines(stdout, "",
                   tc_format(command->arena, "Fuzzing %s with seed %" PRIu64,
                             c.workers[0].hello.name, command->seed));
    double fallback = command->count ? INFINITY : DEFAULT_SECONDS;
    c.start = c.last_news = tc_now();
    c.deadline = c.start + (command->seconds > 0 ? command->seconds : fallback);
    tc_run_jobs(command->jobs, work, &c);
    return conclude(&c);
}
