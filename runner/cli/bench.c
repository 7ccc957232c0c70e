/* `bench`: workloads, on a backend and its peers, into a report. */
#include "bench/limits.h"
#include "cli/cli.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_ROUNDS = 9 };
static const double default_seconds = 0.2;

typedef struct session {
    const tc_command *command;
    tc_suite suite;
    tc_race race;
    tc_limits_seen limits;
    tc_bench bench;
} session;

static bool names_threads(tc_words options) {
    for (size_t i = 0; i < options.count; i++)
        if (strncmp(options.items[i], "threads=", strlen("threads=")) == 0)
            return true;
    return false;
}

static int equalize_threads(const tc_command *command) {
    static const char *const variables[] = {"OMP_NUM_THREADS", "MKL_NUM_THREADS",
                                            "OPENBLAS_NUM_THREADS"};
    bool unequal = names_threads(command->options);
    for (size_t i = 0; i < command->rival_count; i++)
        unequal = unequal || names_threads(command->rivals[i].options);
    if (unequal)
        return tc_complain(TC_EXIT_USAGE, "all backends get the same threads: use --threads");
    for (size_t i = 0; i < TC_COUNT(variables); i++)
        setenv(variables[i], tc_format(command->arena, "%d", command->threads), true);
    return TC_EXIT_PASSED;
}

static int validate(const tc_suite *suite) {
    tc_status status = TC_OK;
    tc_error error;
    for (size_t i = 0; i < suite->count && status == TC_OK; i++) {
        tc_arena arena = {0};
        status = tc_load_workload(&suite->entries[i], &arena, &(tc_workload){0}, &error);
        tc_arena_free(&arena);
    }
    return status == TC_OK ? TC_EXIT_PASSED : tc_complain(TC_EXIT_USAGE, "%s", error.message);
}

/* ---- Workers ---- */

/* Two backends may have one name, with different options. */
static const char *name_of(const tc_race *race, size_t index) {
    const char *name = race->contestants[index].worker.hello.name;
    for (size_t i = 0; i < index; i++)
        if (strcmp(race->contestants[i].name, name) == 0)
            return tc_format(race->arena, "%s #%zu", name, index + 1);
    return tc_format(race->arena, "%s", name);
}

/* The subject, its peers, and last the parallel memcpy. Only the subject has the launcher. */
static int start_workers(session *s) {
    const tc_command *command = s->command;
    for (size_t i = 0; i <= s->race.count; i++) {
        tc_command own = *command;
        if (i > 0) {
            tc_rival rival = i <= command->rival_count
                                 ? command->rivals[i - 1]
                                 : (tc_rival){tc_installed(own.arena, TC_PRIVATE_DIR "/copier.so")};
            own.backend = rival.backend;
            own.options = rival.options;
            own.launcher = NULL;
        }
        tc_contestant *c = &s->race.contestants[i];
        int status = tc_start_backend(&own, &c->launch, &c->worker);
        if (status != TC_EXIT_PASSED)
            return status;
        c->name = name_of(&s->race, i);
        tc_pause(c);
    }
    return TC_EXIT_PASSED;
}

static void dismiss_workers(tc_contestant *contestants, size_t count) {
    for (tc_contestant *c = contestants; c < contestants + count; c++) {
        tc_error ignored;
        tc_resume(c);
        tc_dismiss_worker(&c->worker, &ignored);
    }
}

/* Each backend gets a twin, in the places after the memcpy. A device may admit only one process,
 * and then the limits are left to the first workers. */
static void start_pacers(session *s) {
    const size_t count = s->race.count;
    tc_contestant *firsts = s->race.contestants, *twins = firsts + count + 1;
    bool started = true;
    for (size_t i = 0; i < count && started; i++) {
        tc_error ignored;
        twins[i] = (tc_contestant){firsts[i].name, firsts[i].launch};
        started = tc_process_start(&twins[i].worker, &twins[i].launch, &ignored) == TC_OK;
        tc_pause(&twins[i]);
    }
    if (!started)
        dismiss_workers(twins, count);
    s->limits = (tc_limits_seen){s->race, .are_twins = started};
    s->limits.pacers.contestants = started ? twins - 1 : firsts;
    s->limits.pacers.count = count + 1;
    s->limits.pacers.is_for_best = true;
}

static const tc_identity *identify(const tc_race *race) {
    tc_identity *identities = TC_NEW(race->arena, tc_identity, race->count);
    for (size_t i = 0; i < race->count; i++) {
        const tc_hello *hello = &race->contestants[i].worker.hello;
        identities[i] = tc_identity_of(tc_arena_copy(race->arena, hello, sizeof *hello));
        identities[i].name = race->contestants[i].name;
        identities[i].unchecked_count = 0; /* no timed run has guards, whatever the backend */
    }
    return identities;
}

/* ---- The run ---- */

static tc_status measure(session *s, const tc_entry *entry, tc_measurement *measurement,
                         tc_error *error) {
    tc_arena arena = {0};
    tc_workload workload;
    tc_status status = tc_load_workload(entry, &arena, &workload, error);
    if (status == TC_OK)
        status = tc_run_with_limit(&s->limits, (tc_heat){&s->race, &workload, measurement}, error);
    tc_arena_free(&arena);
    return status;
}

/* The subject's verdicts are the report's cases. A peer that is wrong only goes untimed. */
static void measure_all(session *s, tc_report *report) {
    tc_arena *arena = s->command->arena;
    tc_measurement *measurements = TC_NEW(arena, tc_measurement, s->suite.count);
    tc_result *results = TC_NEW(arena, tc_result, s->suite.count);
    tc_words errors = {0};
    s->bench.workloads = measurements;
    tc_print_scores_head(&s->bench);
    for (size_t i = 0; i < s->suite.count; i++) {
        tc_measurement *m = &measurements[s->bench.workload_count];
        tc_error error;
        double start = tc_now();
        if (measure(s, &s->suite.entries[i], m, &error) != TC_OK) {
            TC_PUSH(arena, errors.items, errors.count, tc_format(arena, "%s", error.message));
            continue;
        }
        results[s->bench.workload_count++] = (tc_result){m->id,
                                                         m->about,
                                                         m->timings->verdict,
                                                         .message = m->timings->message,
                                                         .elements = m->timings->checked,
                                                         .seconds = tc_now() - start};
        tc_print_score(&s->bench, m);
    }
    s->bench.limits = s->limits.reached;
    s->bench.limit_count = s->limits.count;
    report->results = results;
    report->result_count = s->bench.workload_count;
    report->errors = errors.items;
    report->error_count = errors.count;
}

static int run(session *s) {
    const tc_command *command = s->command;
    double start = tc_now();
    tc_error error;
    start_pacers(s);
    s->bench = (tc_bench){command->threads, identify(&s->race), s->race.count};
    tc_report report = tc_open_report(command, &s->suite, &s->race.contestants->worker.hello);
    report.backend = s->bench.backends[0];
    report.bench = &s->bench;
    measure_all(s, &report);
    report.seconds = tc_now() - start;
    tc_print_scores_foot(&s->bench);
    for (size_t i = 0; i < report.error_count; i++)
        tc_complain(TC_EXIT_USAGE, "%s", report.errors[i]);
    if (tc_report_write(&report, command->out, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    tc_print_lines(stdout, "Report: ", tc_format(command->arena, "%s/report.html", command->out));
    if (report.error_count)
        return TC_EXIT_USAGE;
    if (tc_report_outcome(&report) == TC_RUN_NOTHING)
        return tc_complain(TC_EXIT_NOTHING, "the backend ran no workload");
    return tc_report_outcome(&report) == TC_RUN_PASSED ? TC_EXIT_PASSED : TC_EXIT_FAILED;
}

int tc_bench_command(tc_command *command) {
    if (!command->backend)
        return tc_complain(TC_EXIT_USAGE, "--backend is missing; `backends` lists the choices");
    command->takes_workloads = true;
    signal(SIGPIPE, SIG_IGN); /* `| head` must not cost the reports */
    tc_set_aside_old_reports(command);
    const size_t count = 1 + command->rival_count, workers = 2 * count + 1;
    session s = {command, .race = {command->arena, TC_NEW(command->arena, tc_contestant, workers),
                                   count, command->seconds > 0 ? command->seconds : default_seconds,
                                   command->rounds ? command->rounds : DEFAULT_ROUNDS}};
    tc_error error;
    int status = equalize_threads(command);
    status = status ? status : tc_select_cases(command, &s.suite);
    status = status ? status : validate(&s.suite);
    if (!status && tc_report_prepare(command->out, &error) != TC_OK)
        status = tc_complain(TC_EXIT_USAGE, "%s", error.message);
    status = status ? status : start_workers(&s);
    status = status ? status : run(&s);
    dismiss_workers(s.race.contestants, workers);
    return status;
}
