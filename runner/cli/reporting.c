/* The start of a report, for every command that writes one. */
#include "cli/cli.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

tc_identity tc_identity_of(const tc_hello *hello) {
    static const char *const unchecked[] = {
        "unwritten outputs", "overruns", "leaks",
        "the lifetime of graph nodes, but for their hooks and for growth of the heap as a case is "
        "repeated"};
    enum { OF_COPIES = 3 };
    bool copies = hello->flags & TC_COPIES_TENSORS;
    bool hidden_graph = hello->has_engine && !hello->engine_observable;
    return (tc_identity){
        .name = hello->name,
        .version = hello->version[0] ? hello->version : NULL,
        .device = hello->device[0] ? hello->device : NULL,
        .driver = hello->driver[0] ? hello->driver : NULL,
        .profile = (tc_profile)hello->profile,
        .relaxations = hello->relaxations,
        .abi_version = hello->abi_version,
        .simulated = hello->flags & TC_SIMULATED,
        .unchecked = copies ? unchecked : unchecked + OF_COPIES,
        .unchecked_count = (copies ? OF_COPIES : 0U) + hidden_graph,
    };
}

const char *tc_command_text(const tc_command *c) {
    tc_text command = {c->arena};
    for (int i = 0; i < c->argc; i++)
        tc_append_word(&command, c->argv[i]);
    return command.data;
}

static tc_selection selection_of(const tc_command *c, const tc_suite *suite) {
    bool is_a_tier = c->tier >= 0 && !c->cases.count && !c->filters.count;
    return (tc_selection){suite->chosen, tc_format(c->arena, "%016" PRIx64, suite->chosen_digest),
                          is_a_tier ? tc_tier_names[c->tier] : NULL, c->shard, c->shards};
}

tc_report tc_open_report(const tc_command *c, const tc_suite *suite, const tc_hello *hello) {
    tc_arena *arena = c->arena;
    char started[32];
    struct tm utc;
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    return (tc_report){.suite_version = TC_VERSION,
                       .suite_digest = tc_format(arena, "%016" PRIx64, suite->digest),
                       .selection = selection_of(c, suite),
                       .options = c->options.items,
                       .option_count = c->options.count,
                       .command = tc_command_text(c),
                       .repeat = c->repeat,
                       .started = tc_format(arena, "%s", started),
                       .backend = tc_identity_of(tc_arena_copy(arena, hello, sizeof *hello))};
}

static void move_to(const tc_command *c, const char *folder, const char *name) {
    const char *old = tc_format(c->arena, "%s/%s", c->out, name);
    if (access(old, F_OK) == 0 && (mkdir(folder, 0777) == 0 || errno == EEXIST))
        rename(old, tc_format(c->arena, "%s/%s", folder, name));
}

void tc_set_aside(const tc_command *c, const char *name) {
    move_to(c, tc_format(c->arena, "%s/previous", c->out), name);
}

/* The writer puts the key on one of the first lines, so a large report need not be read. */
bool tc_has_partial_report(const char *folder, tc_arena *arena) {
    char start[1024] = {0};
    FILE *file = fopen(tc_format(arena, "%s/report.json", folder), "re");
    if (!file)
        return false;
    bool is_partial = fread(start, 1, sizeof start - 1, file) && strstr(start, "\n\"partial\":");
    fclose(file);
    return is_partial;
}

void tc_set_aside_old_reports(const tc_command *c) {
    static const char *const names[] = {"report.json", "report.html", "junit.xml"};
    const char *folder = tc_format(c->arena, "%s/previous", c->out);
    /* A run that was stopped must not cost the last whole reports. */
    if (tc_has_partial_report(c->out, c->arena) && !tc_has_partial_report(folder, c->arena) &&
        access(tc_format(c->arena, "%s/report.json", folder), F_OK) == 0)
        folder = tc_format(c->arena, "%s/partial", folder);
    for (size_t i = 0; i < TC_COUNT(names); i++)
        move_to(c, folder, names[i]);
}
