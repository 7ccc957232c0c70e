/* Two runs as wholes: their terms, their errors and their claims. */
#include "parts.h"

const char *tc_joined(const char *const *words, size_t count, tc_arena *arena) {
    tc_text text = {arena};
    for (size_t i = 0; i < count; i++)
        tc_text_printf(&text, "%s%s", i ? "; " : "", tc_or_empty(words[i]));
    return text.data;
}

static const char *relaxations_text(uint32_t relaxations, tc_arena *arena) {
    const char *names[TC_RELAXATION_COUNT];
    size_t count = 0;
    for (int i = 0; i < TC_RELAXATION_COUNT; i++)
        if (relaxations >> i & 1)
            names[count++] = tc_relaxation_names[i];
    return tc_joined(names, count, arena);
}

const tc_fact *tc_facts_of(const tc_report *report, tc_arena *arena) {
    const tc_identity *backend = &report->backend;
    const tc_selection *selection = &report->selection;
    tc_fact facts[] = {
        {"backend", backend->name},
        {"version", backend->version},
        {"driver", backend->driver},
        {"device", backend->device},
        {"options", tc_joined(report->options, report->option_count, arena)},
        {"simulated", backend->simulated ? "yes" : NULL},
        {"profile", tc_profile_text(backend->profile)},
        {"relaxations", relaxations_text(backend->relaxations, arena)},
        {"unchecked", tc_joined(backend->unchecked, backend->unchecked_count, arena)},
        {"suite version", report->suite_version},
        {"suite digest", report->suite_digest},
        {"whole tier", report->tier},
        {"shard", selection->shards > 1
                      ? tc_format(arena, "%ld/%ld", selection->shard, selection->shards)
                      : NULL},
        {"repeat", report->repeat > 1 ? tc_format(arena, "%ld", report->repeat) : NULL},
        {"partial", report->partial},
    };
    _Static_assert(TC_COUNT(facts) == TC_FACT_COUNT, "each fact is counted");
    return tc_arena_copy(arena, facts, sizeof facts);
}

/* `merge` says which shard had an error, and a case may move to another. */
static const char *without_shard(const char *error) {
    static const char lead[] = "in shard ";
    while (strncmp(error, lead, strlen(lead)) == 0 && strstr(error, ": "))
        error = strstr(error, ": ") + strlen(": ");
    return error;
}

/* What names an error from one run to the next: not a worker's log, nor a set's counts. */
static size_t gist_length(const char *error) {
    size_t line = strcspn(error, "\n");
    const char *counts = strstr(error, " is required, but only ");
    return counts && counts < error + line ? (size_t)(counts - error) : line;
}

static bool has_error(const tc_report *report, const char *error) {
    size_t length = gist_length(error);
    for (size_t i = 0; i < report->error_count; i++) {
        const char *other = without_shard(tc_or_empty(report->errors[i]));
        if (gist_length(other) == length && memcmp(other, error, length) == 0)
            return true;
    }
    return false;
}

static void compare_errors(tc_comparison *c, tc_arena *arena) {
    const tc_report *after = c->after->report;
    const char *partial = after->partial;
    if (partial)
        tc_add_change(c, arena, TC_PARTIAL_RUN, (tc_change){partial});
    for (size_t i = 0; i < after->error_count; i++) {
        const char *error = tc_or_empty(after->errors[i]);
        if (!tc_same_text(error, partial) && !has_error(c->before->report, without_shard(error)))
            tc_add_change(c, arena, TC_NEW_ERROR, (tc_change){error});
    }
}

static bool is_unchecked(const tc_identity *backend, const char *check) {
    for (size_t i = 0; i < backend->unchecked_count; i++)
        if (tc_same_text(backend->unchecked[i], check))
            return true;
    return false;
}

/* As with a waiver, what would have failed may pass on these. */
static void compare_terms(tc_comparison *c, tc_arena *arena) {
    const tc_identity *before = &c->before->report->backend;
    const tc_identity *after = &c->after->report->backend;
    const char *added = relaxations_text(after->relaxations & ~before->relaxations, arena);
    if (before->profile == TC_PROFILE_PRECISE && after->profile != TC_PROFILE_PRECISE)
        tc_add_change(c, arena, TC_WEAKER_TERMS, (tc_change){"profile", "no longer precise"});
    if (added)
        tc_add_change(c, arena, TC_WEAKER_TERMS,
                      (tc_change){"relaxations", tc_format(arena, "now declares %s", added)});
    if (after->simulated && !before->simulated)
        tc_add_change(c, arena, TC_WEAKER_TERMS, (tc_change){"simulated", "no real device ran it"});
    for (size_t i = 0; i < after->unchecked_count; i++)
        if (!is_unchecked(before, after->unchecked[i]))
            tc_add_change(c, arena, TC_WEAKER_TERMS, (tc_change){"unchecked", after->unchecked[i]});
}

static const tc_set_result *find_set(const tc_report *report, const char *name) {
    for (size_t i = 0; i < report->set_count; i++)
        if (tc_same_text(report->sets[i].name, name))
            return &report->sets[i];
    return NULL;
}

/* Adds the sets that `a` conforms to and `b` does not. */
static void add_sets_only_in(tc_comparison *c, const tc_report *a, const tc_report *b,
                             tc_change_kind kind, tc_arena *arena) {
    for (size_t i = 0; i < a->set_count; i++) {
        const tc_set_result *other = find_set(b, a->sets[i].name);
        if (!tc_set_is_met(&a->sets[i]) || (other && tc_set_is_met(other)))
            continue;
        /* With no new waived failure, those in its way are intermittent. */
        if (kind == TC_LOST_SET && other && other->waived &&
            other->passed + other->waived == other->cases && !c->changes[TC_WAIVED_FAILURE].count)
            continue;
        bool is_blocked = kind == TC_LOST_SET && other && other->obstacle;
        const char *why =
            is_blocked ? tc_format(arena, "first in its way: %s", other->obstacle) : NULL;
        tc_add_change(c, arena, kind, (tc_change){a->sets[i].name, why});
    }
}

void tc_compare_heads(tc_comparison *c, tc_arena *arena) {
    const tc_report *before = c->before->report;
    const tc_report *after = c->after->report;
    compare_errors(c, arena);
    compare_terms(c, arena);
    if (before->tier && tc_same_text(before->tier, after->tier)) {
        add_sets_only_in(c, before, after, TC_LOST_SET, arena);
        add_sets_only_in(c, after, before, TC_GAINED_SET, arena);
    }
}
