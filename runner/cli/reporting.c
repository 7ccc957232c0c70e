/* The start of a report, for every command that writes one. */
#include "cli/cli.h"

#include <errno.h>
#include <inttypes.h>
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

void tc_set_aside(const tc_command *c, const char *name) {
    const char *previous = tc_format(c->arena, "%s/previous", c->out);
    const char *old = tc_format(c->arena, "%s/%s", c->out, name);
    if (access(old, F_OK) == 0 && (mkdir(previous, 0777) == 0 || errno == EEXIST))
        rename(old, tc_format(c->arena, "%s/%s", previous, name));
}

void tc_set_aside_old_reports(const tc_command *c) {
    static const char *const names[] = {"report.json", "report.html", "junit.xml"};
    for (size_t i = 0; i < TC_COUNT(names); i++)
        tc_set_aside(c, names[i]);
}
