/* What a run keeps of its results: on the terminal, in the journal, and at last in the reports. */
#include "cli/run.h"
#include "results/agreement.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool is_unexpected(tc_verdict verdict) {
    return verdict != TC_PASS && verdict != TC_NOT_SUPPORTED && verdict != TC_XFAIL;
}

static void show_failure(tc_progress *progress, const tc_result *result) {
    tc_text text = {&(tc_arena){0}};
    if (progress->failed < TC_MOST_SHOWN)
        tc_result_describe(result, &text);
    else
        tc_text_printf(&text, "Further failures are in the reports.\n");
    tc_progress_clear(progress);
    printf("%s\n", text.data);
    tc_arena_free(text.arena);
}

/* Gives true if the result fails the run. */
static bool keep(tc_run *run, size_t index, const tc_result *result, tc_membership membership) {
    tc_result *kept = &run->results[index];
    *kept = *result;
    run->memberships[index] = membership;
    tc_apply_waivers(&run->waivers, &run->suite.entries[index], kept);
    if (is_unexpected(kept->verdict) && run->progress.failed <= TC_MOST_SHOWN)
        show_failure(&run->progress, kept);
    return is_unexpected(kept->verdict);
}

static void add_error(tc_run *run, const char *message) {
    tc_arena *arena = run->command->arena;
    TC_PUSH(arena, run->errors.items, run->errors.count, tc_format(arena, "%s", message));
}

/* A run that cannot keep its results stops, and so does not spend hours in vain. */
static void note_lost_disk(tc_run *run, const tc_error *error) {
    add_error(run, error->message);
    run->lost_disk = true;
}

static void add_to_journal(tc_run *run, const tc_result *result) {
    tc_error error;
    if (!run->lost_disk &&
        tc_journal_add(&run->journal, result, tc_now() - run->start, &error) != TC_OK)
        note_lost_disk(run, &error);
}

void tc_record_result(tc_run *run, tc_held_results *held, size_t index, const tc_result *result,
                      tc_membership membership) {
    pthread_mutex_lock(&run->lock);
    if (run->command->launcher)
        TC_PUSH(run->command->arena, held->items, held->count, *result);
    else
        add_to_journal(run, result);
    tc_progress_advance(&run->progress, keep(run, index, result, membership));
    pthread_mutex_unlock(&run->lock);
}

void tc_release_results(tc_run *run, tc_held_results *held) {
    pthread_mutex_lock(&run->lock);
    for (size_t i = 0; i < held->count; i++)
        add_to_journal(run, &held->items[i]);
    *held = (tc_held_results){0};
    pthread_mutex_unlock(&run->lock);
}

void tc_record_error(tc_run *run, bool *flag, const char *what, const tc_error *error,
                     tc_process *worker) {
    pthread_mutex_lock(&run->lock);
    tc_arena *arena = run->command->arena;
    const char *log = worker ? tc_process_take_log(worker, arena) : NULL;
    const char *message =
        tc_format(arena, "%s%s%s%s", what, error->message, log ? "\n" : "", log ? log : "");
    add_error(run, message);
    tc_error unwritten;
    if (flag)
        *flag = true;
    else if (!run->lost_disk && tc_journal_add_error(&run->journal, message, &unwritten) != TC_OK)
        note_lost_disk(run, &unwritten);
    pthread_mutex_unlock(&run->lock);
}

/* ---- The start ---- */

static tc_status claim_journal(tc_run *run, tc_error *error) {
    const tc_command *command = run->command;
    tc_journal *journal = &run->journal;
    TC_TRY(tc_journal_open(journal, command->out, command->arena, error));
    if (journal->file >= 0 && !command->resumes && lseek(journal->file, 0, SEEK_END) > 0) {
        tc_set_aside(command, TC_JOURNAL_NAME);
        tc_journal_close(journal, false);
        TC_TRY(tc_journal_open(journal, command->out, command->arena, error));
    }
    if (journal->file < 0 && command->resumes)
        return tc_fail(error, "the run in %s is still going", command->out);
    if (journal->file < 0)
        tc_complain(TC_EXIT_PASSED,
                    "another run is writing to %s. The last to end replaces the other's reports, "
                    "and this one cannot be resumed; give each its own --out",
                    command->out);
    return TC_OK;
}

enum { DIGEST_DIGITS = 16 };

/* A digest of the library, then one of the launcher. Results from before a rebuild say nothing
 * about the backend as it is. Python's code is not seen. */
static const char *build_of(const tc_run *run) {
    uint64_t digest = TC_HASH_START;
    FILE *library = fopen(run->devices->launch.arguments[0], "rbe");
    char piece[1 << 16];
    for (size_t got; library && (got = fread(piece, 1, sizeof piece, library));)
        digest = tc_hash(digest, piece, got);
    if (library)
        fclose(library);
    const char *launcher = run->command->launcher ? run->command->launcher : "";
    return tc_format(run->command->arena, "%016" PRIx64 "%016" PRIx64, digest,
                     tc_hash(TC_HASH_START, launcher, strlen(launcher)));
}

static tc_status check_earlier(const tc_run *run, const tc_unfinished *earlier, const char *build,
                               tc_error *error) {
    TC_TRY(tc_check_agreement(&earlier->report, &run->report, error));
    if (earlier->report.selection.shard != run->report.selection.shard)
        return tc_fail(error, "it is of shard %ld, not %ld", earlier->report.selection.shard,
                       run->report.selection.shard);
    if (strncmp(earlier->build, build, DIGEST_DIGITS) != 0)
        return tc_fail(error, "the backend's library has changed since");
    if (strcmp(earlier->build, build) != 0)
        return tc_fail(error, "the launcher differs");
    return TC_OK;
}

static void take_up_results(tc_run *run, const tc_report *earlier) {
    tc_arena *arena = run->command->arena;
    const char *own = run->report.backend.device;
    tc_names by_id = {arena};
    for (size_t i = 0; i < earlier->result_count; i++)
        tc_names_put(&by_id, earlier->results[i].id, &earlier->results[i]);
    for (size_t i = 0; i < run->suite.count; i++) {
        const tc_entry *entry = &run->suite.entries[i];
        tc_result *result = tc_names_get(&by_id, entry->id);
        tc_arena scratch = {0};
        tc_case loaded;
        if (result && tc_load_case(entry, &scratch, &loaded, &(tc_error){0}) == TC_OK) {
            result->about = entry->about;
            if (own && result->device && strcmp(result->device, own) == 0)
                result->device = NULL;
            run->progress.failed += keep(run, i, result, tc_membership_of(&loaded));
            run->progress.done++;
        }
        tc_arena_free(&scratch);
    }
}

static void take_up(tc_run *run, const tc_report *earlier) {
    tc_report *report = &run->report;
    take_up_results(run, earlier);
    for (size_t i = 0; i < earlier->error_count; i++)
        add_error(run, earlier->errors[i]);
    report->parts = earlier->parts;
    report->part_count = earlier->part_count;
    report->backend = tc_join_backends(run->command->arena, &earlier->backend, &report->backend);
    printf("Resuming: %zu of them have run.\n", run->progress.done);
    if (run->command->launcher)
        puts("Any others whose launcher was stopped before its verdict run again.");
}

int tc_begin_record(tc_run *run) {
    const tc_command *command = run->command;
    run->results = TC_NEW(command->arena, tc_result, run->suite.count);
    run->memberships = TC_NEW(command->arena, tc_membership, run->suite.count);
    run->held = TC_NEW(command->arena, tc_held_results, command->jobs);
    run->progress.total = run->suite.count;
    const char *build = build_of(run);
    tc_unfinished earlier = {0};
    tc_error error;
    if (claim_journal(run, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    if (command->resumes &&
        (tc_journal_read(&run->journal, command->arena, &earlier, &error) != TC_OK ||
         (earlier.build && check_earlier(run, &earlier, build, &error) != TC_OK)))
        return tc_complain(TC_EXIT_USAGE,
                           "cannot resume the run in %s: %s. Without --resume it starts afresh",
                           command->out, error.message);
    if (tc_journal_begin(&run->journal, &earlier, &run->report, build, &error) != TC_OK)
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    const tc_identity *backend = &run->report.backend;
    tc_print_lines(stdout, "",
                   tc_format(command->arena, "Running %zu cases on %s%s%s", run->suite.count,
                             backend->name, backend->device ? ", " : "",
                             backend->device ? backend->device : ""));
    if (earlier.build)
        take_up(run, &earlier.report);
    else if (command->resumes)
        puts("There is no unfinished run to resume, so this one starts afresh.");
    return TC_EXIT_PASSED;
}

/* ---- The end ---- */

static void add_own_part(tc_report *report, tc_arena *arena) {
    tc_part *parts = TC_NEW(arena, tc_part, report->part_count + 1);
    parts[report->part_count] = (tc_part){report->command, report->started, report->seconds};
    for (size_t i = 0; i < report->part_count; i++) {
        parts[i] = report->parts[i];
        report->seconds += parts[i].seconds;
    }
    report->parts = parts;
    report->part_count++;
    report->started = parts->started;
}

static const char *why_partial(const tc_run *run, const char *signal) {
    tc_arena *arena = run->command->arena;
    size_t left = run->suite.count - run->progress.done;
    const char *count =
        tc_format(arena, "%zu of the %zu cases did not run", left, run->suite.count);
    if (signal) /* even after the last case, a launcher has yet to give its verdict */
        return tc_format(arena, "%s, as %s stopped the run", count, signal);
    return left ? count : NULL;
}

int tc_end_record(tc_run *run, const char *signal) {
    const tc_command *command = run->command;
    tc_arena *arena = command->arena;
    tc_report *report = &run->report;
    tc_progress_clear(&run->progress);
    report->partial = why_partial(run, signal);
    if (report->partial)
        add_error(run, report->partial);
    report->tier = report->partial || command->shards > 1 ? NULL : report->selection.tier;
    report->sets =
        tc_tally_sets(run->results, run->memberships, run->suite.count, command->required.items,
                      command->required.count, arena, &report->set_count);
    tc_result *results = TC_NEW(arena, tc_result, run->progress.done);
    for (size_t i = 0; i < run->suite.count; i++)
        if (run->results[i].id)
            results[report->result_count++] = run->results[i];
    report->results = results;
    report->waivers = run->waivers.items;
    report->waiver_count = run->waivers.count;
    report->seconds = tc_now() - run->start;
    if (report->part_count)
        add_own_part(report, arena);
    tc_close_report(report, &run->errors, arena);

    bool written = tc_conclude(command, report);
    /* The cure for a bad case changes the case files, after which no run could resume. */
    bool is_cut_short = signal || run->lost_disk || run->lost_backend;
    bool is_over = written && !(report->partial && is_cut_short);
    if (!is_over && run->journal.file >= 0)
        puts("To go on from here, give the same command with --resume.");
    tc_journal_close(&run->journal, is_over);
    if (!written || run->bad_case || run->lost_disk)
        return TC_EXIT_USAGE;
    return run->lost_backend && run->progress.failed == 0 ? TC_EXIT_NOTHING
                                                          : tc_exit_status(report);
}
