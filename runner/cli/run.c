/* The run: cases from one queue, to a worker per job. */
#include "cli/run.h"
#include "judge/judge.h"
#include "judge/ledger.h"

#include <malloc.h>
#include <signal.h>
#include <unistd.h>

/* The most results that a stop costs each job of a run with --resume and a launcher. */
enum { MOST_HELD = 500 };

typedef struct job {
    tc_run *run;
    tc_process *worker;
    const tc_device *device;
    tc_held_results *held;
} job;

static job job_of(tc_run *run, int number) {
    return (job){run, &run->workers[number], &run->devices[number % run->device_count],
                 &run->held[number]};
}

static const char *repeat_command(const tc_command *c, const tc_entry *entry, tc_arena *arena) {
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

static void run_case(job j, size_t index) {
    tc_run *run = j.run;
    const tc_entry *entry = &run->suite.entries[index];
    tc_arena *lasting = &run->arenas[index];
    tc_arena arena = {0};
    tc_case loaded;
    tc_result result;
    tc_error error;
    tc_status status = tc_load_case(entry, &arena, &loaded, &error);
    if (status == TC_OK)
        status = tc_prepare_case(&loaded, &j.worker->hello, run->command->repeat, &arena, &error);
    if (status == TC_OK)
        status = tc_judge_repeatedly(&loaded, j.worker, &j.device->launch, run->command->repeat,
                                     lasting, &result, &error);
    if (status != TC_OK) {
        tc_record_error(run, &run->bad_case, "", &error, NULL);
    } else {
        if (result.failure)
            ((tc_failure *)result.failure)->repeat =
                repeat_command(&j.device->command, entry, lasting);
        result.device = j.device->name;
        tc_record_result(run, j.held, index, &result, tc_membership_of(&loaded));
    }
    /* Such a case may pass and leave a corrupt heap, for which a later one would be blamed. How
     * that worker ends is part of the known failure. */
    if (tc_is_intermittent(&run->waivers, entry))
        (void)tc_dismiss_worker(j.worker, &error);
    tc_arena_free(&arena);
}

static bool has_worker(job j) {
    tc_error error;
    if (tc_revive_worker(j.worker, &j.device->launch, &error))
        return true;
    if (j.device->name)
        tc_error_printf(&error, "on the device %s: %s", j.device->name, error.message);
    tc_record_error(j.run, &j.run->lost_backend, "the backend could not start again: ", &error,
                    j.worker);
    return false;
}

static void dismiss_worker(job j) {
    tc_error error;
    if (tc_dismiss_worker(j.worker, &error) != TC_OK)
        tc_record_error(j.run, NULL, "at the end of the run, a worker ", &error, j.worker);
    tc_release_results(j.run, j.held);
}

/* The next case that has yet to run, among the huge ones or among the others, without taking it
 * unless `take`. False if none is left. */
static bool next_case(tc_run *run, bool huge, bool take, size_t *index) {
    pthread_mutex_lock(&run->lock);
    while (run->next < run->suite.count &&
           (run->results[run->next].id ||
            (run->suite.entries[run->next].tier == TC_TIER_HUGE) != huge))
        run->next++;
    *index = run->next;
    bool left = run->next < run->suite.count && !run->lost_disk;
    run->next += left && take;
    pthread_mutex_unlock(&run->lock);
    return left;
}

static bool take_case(job j, bool huge, size_t *index) {
    return next_case(j.run, huge, false, index) && has_worker(j) &&
           next_case(j.run, huge, true, index);
}

static void work(void *context, int number) {
    job j = job_of(context, number);
    for (size_t index; take_case(j, false, &index);) {
        run_case(j, index);
        if (!j.worker->pid || (j.run->command->resumes && j.held->count >= MOST_HELD))
            dismiss_worker(j);
    }
    dismiss_worker(j);
}

/* Each gets all the memory: no other worker is left, and neither heap keeps what came before. */
static void run_huge_cases(tc_run *run) {
    job j = job_of(run, 0);
    run->next = 0;
    for (size_t index; take_case(j, true, &index);) {
        malloc_trim(0);
        run_case(j, index);
        dismiss_worker(j);
    }
}

/* For good: a case whose worker is then killed must not count as a crash. */
static void freeze(void *context) {
    pthread_mutex_lock(&((tc_run *)context)->lock);
}

static void save(void *context, const char *signal) {
    tc_end_record(context, signal);
}

static int run_cases(tc_run *run) {
    size_t left = run->suite.count - run->progress.done;
    int jobs = left < (size_t)run->command->jobs ? (int)left : run->command->jobs;
    run->arenas = TC_NEW(run->command->arena, tc_arena, run->suite.count);
    tc_hold_interrupts();
    tc_allow_interrupts((tc_rescuer){freeze, save, run});
    tc_run_jobs(jobs < run->device_count ? run->device_count : jobs, work, run);
    run_huge_cases(run);
    tc_hold_interrupts();
    int status = tc_end_record(run, NULL);
    tc_allow_interrupts((tc_rescuer){0});
    for (size_t i = 0; i < run->suite.count; i++)
        tc_arena_free(&run->arenas[i]);
    return status;
}

static int prepare(tc_run *run) {
    const tc_command *command = run->command;
    tc_error error;
    /* Partial reports stay until those of the run that goes on from them replace them. */
    if (!command->resumes || !tc_has_partial_report(command->out, command->arena) ||
        access(tc_format(command->arena, "%s/" TC_JOURNAL_NAME, command->out), F_OK) != 0)
        tc_set_aside_old_reports(command);
    int status = tc_select_cases(command, &run->suite);
    if (!status &&
        (tc_read_waivers(command->known_failures, command->arena, &run->waivers, &error) != TC_OK ||
         tc_report_prepare(command->out, &error) != TC_OK))
        status = tc_complain(TC_EXIT_USAGE, "%s", error.message);
    status = status ? status : tc_start_devices(run);
    return status ? status : tc_begin_record(run);
}

int tc_run_command(tc_command *command) {
    if (!command->backend)
        return tc_complain(TC_EXIT_USAGE, "--backend is missing; `backends` lists the choices");
    if (command->tier < 0 && command->cases.count == 0)
        command->tier = TC_TIER_QUICK;
    if (tc_check_required_sets(command) || tc_check_devices(command))
        return TC_EXIT_USAGE;
    signal(SIGPIPE, SIG_IGN); /* `| head` must not cost the reports */
    tc_run run = {command, tc_now(), .lock = PTHREAD_MUTEX_INITIALIZER, .journal.file = -1};
    int status = prepare(&run);
    if (status == TC_EXIT_PASSED)
        return run_cases(&run);
    for (int i = 0; i < run.device_count; i++)
        (void)tc_dismiss_worker(&run.workers[i], &(tc_error){0});
    tc_journal_close(&run.journal, false);
    return status;
}
