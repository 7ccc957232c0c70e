#include "cli/cli.h"
#include "loader/shards.h"

#include <tc/reference.h>

#include <pthread.h>

static bool passes_filters(const tc_command *command, const tc_entry *entry, bool *used) {
    bool passes = command->filters.count == 0;
    for (size_t i = 0; i < command->filters.count; i++)
        if (tc_entry_matches(entry, command->filters.items[i]))
            passes = used[i] = true;
    return passes;
}

/* A mistyped filter must not look like a pass of the cases that it was meant for. */
static int complain_of_filter(const tc_command *command, const tc_suite *suite, const char *glob) {
    tc_suggestion nearest = {glob};
    for (size_t i = 0; i < suite->count; i++) {
        const tc_entry *entry = &suite->entries[i];
        if (tc_entry_matches(entry, glob))
            return tc_complain(TC_EXIT_NOTHING,
                               "no case of the %s tier matches \"%s\"; try --tier %s",
                               tc_tier_names[command->tier], glob, tc_tier_names[entry->tier]);
        if (entry->combination == 0)
            tc_consider(&nearest, entry->name);
    }
    return tc_complain(TC_EXIT_NOTHING, "no case matches \"%s\"%s", glob, tc_suggest(&nearest));
}

static int narrow(const tc_command *command, tc_suite *suite) {
    bool *used = TC_NEW(command->arena, bool, command->filters.count);
    tc_entry *kept = TC_NEW(command->arena, tc_entry, suite->count);
    size_t count = 0;
    for (size_t i = 0; i < suite->count; i++) {
        const tc_entry *entry = &suite->entries[i];
        if ((command->tier < 0 || (int)entry->tier <= command->tier) &&
            passes_filters(command, entry, used))
            kept[count++] = *entry;
    }
    for (size_t i = 0; i < command->filters.count; i++)
        if (!used[i])
            return complain_of_filter(command, suite, command->filters.items[i]);
    suite->entries = kept;
    suite->chosen = count;
    suite->chosen_digest = tc_digest_ids(kept, count);
    suite->count = tc_keep_shard(kept, count, command->shard, command->shards);
    return suite->count ? TC_EXIT_PASSED
                        : tc_complain(TC_EXIT_NOTHING, "this tier and shard hold no case");
}

/* Reports one error for each case as it is written, not one for each combination. */
static int validate(const tc_suite *suite) {
    enum { MOST_ERRORS = 20 };
    const tc_json *last_bad = NULL;
    int errors = 0;
    for (size_t i = 0; i < suite->count && errors < MOST_ERRORS; i++) {
        const tc_entry *entry = &suite->entries[i];
        tc_arena arena = {0};
        tc_case loaded;
        tc_error error;
        if (entry->json != last_bad && tc_load_case(entry, &arena, &loaded, &error) != TC_OK) {
            tc_complain(TC_EXIT_USAGE, "%s", error.message);
            last_bad = entry->json;
            errors++;
        }
        tc_arena_free(&arena);
    }
    return errors ? TC_EXIT_USAGE : TC_EXIT_PASSED;
}

int tc_select_cases(const tc_command *command, tc_suite *suite) {
    const char *shipped =
        tc_installed(command->arena, command->takes_workloads ? TC_SHARE_DIR "/cases/bench"
                                                              : TC_SHARE_DIR "/cases");
    tc_words paths = command->cases.count ? command->cases : (tc_words){&shipped, 1};
    tc_error error;
    *suite = (tc_suite){command->arena, .takes_workloads = command->takes_workloads};
    for (size_t i = 0; i < paths.count; i++)
        if (tc_suite_add(suite, paths.items[i], &error) != TC_OK)
            return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    int status = narrow(command, suite);
    /* Whoever uses a case loads it and reports a bad one. Only a user's files are worth a pass
     * beforehand: the shipped suite has passed `check`, and its huge graphs take gigabytes. */
    return status || !command->cases.count ? status : validate(suite);
}

typedef struct job {
    void (*work)(void *context, int job);
    void *context;
    int number;
    pthread_t thread;
} job;

static void *perform(void *argument) {
    const job *j = argument;
    j->work(j->context, j->number);
    tc_reference_leave_thread();
    return NULL;
}

/* Jobs draw their work from one queue, so one whose thread cannot start is not missed. */
void tc_run_jobs(int jobs, void (*work)(void *context, int job), void *context) {
    tc_arena arena = {0};
    job *all = TC_NEW(&arena, job, jobs);
    int started = 1;
    for (; started < jobs; started++) {
        all[started] = (job){work, context, started};
        if (pthread_create(&all[started].thread, NULL, perform, &all[started]) != 0)
            break;
    }
    perform(&(job){work, context, 0});
    while (--started > 0)
        pthread_join(all[started].thread, NULL);
    tc_arena_free(&arena);
}
