#include "results/agreement.h"
#include "loader/names.h"

#include <stdlib.h>
#include <string.h>

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* But for those that only say where things are on one machine. */
static const char *options_text(const tc_report *report, tc_arena *arena) {
    const char **kept = TC_NEW(arena, const char *, report->option_count);
    size_t count = 0;
    for (size_t i = 0; i < report->option_count; i++)
        if (strncmp(report->options[i], "device=", strlen("device=")) != 0 &&
            strncmp(report->options[i], "python=", strlen("python=")) != 0)
            kept[count++] = report->options[i];
    if (count)
        qsort((void *)kept, count, sizeof *kept, by_text);
    tc_text text = {arena};
    for (size_t i = 0; i < count; i++)
        tc_text_printf(&text, "%s%s", i ? " " : "", kept[i]);
    return text.data;
}

static const char *profile_text(const tc_identity *backend, tc_arena *arena) {
    tc_text text = {arena};
    tc_text_printf(&text, "%s", backend->profile == TC_PROFILE_PRECISE ? "precise" : "standard");
    for (int i = 0; i < TC_RELAXATION_COUNT; i++)
        if (backend->relaxations >> i & 1)
            tc_text_printf(&text, ", %s", tc_relaxation_names[i]);
    return text.data;
}

typedef struct fact {
    const char *name, *value;
} fact;

/* Ends with a fact that has no name. Values are as a report holds them. */
static const fact *facts_of(const tc_report *report, tc_arena *arena) {
    const tc_identity *backend = &report->backend;
    const tc_selection *chosen = &report->selection;
    fact facts[] = {
        {"backend", backend->name},
        {"backend's version", backend->version},
        {"driver", backend->driver},
        {"profile", profile_text(backend, arena)},
        {"kind of device", backend->simulated ? "simulated" : "real"},
        {"list of options", options_text(report, arena)},
        {"suite's version", report->suite_version},
        {"digest of the case files", report->suite_digest},
        {"choice of cases", chosen->digest ? tc_format(arena, "%zu cases with the digest %s",
                                                       chosen->cases, chosen->digest)
                                           : NULL},
        {"number of shards", tc_format(arena, "%ld", chosen->shards)},
        {"number of repeats", tc_format(arena, "%ld", report->repeat > 1 ? report->repeat : 1)},
        {0},
    };
    for (fact *f = facts; f->name; f++)
        f->value = tc_printable_lines(arena, f->value);
    return tc_arena_copy(arena, facts, sizeof facts);
}

tc_status tc_check_agreement(const tc_report *first, const tc_report *second, tc_error *error) {
    tc_arena arena = {0};
    const fact *a = facts_of(first, &arena);
    const fact *b = facts_of(second, &arena);
    while (a->name && strcmp(a->value, b->value) == 0)
        a++, b++;
    tc_status status = a->name ? tc_fail(error, "the %s differs: \"%.150s\" against \"%.150s\"",
                                         a->name, a->value, b->value)
                               : TC_OK;
    tc_arena_free(&arena);
    return status;
}

static const char *join_devices(tc_arena *arena, const char *first, const char *second) {
    static const char joint[] = "; ";
    if (!first || !second)
        return first ? first : second;
    for (const char *end; second; second = end ? end + strlen(joint) : NULL) {
        end = strstr(second, joint);
        const char *device = end ? tc_format(arena, "%.*s", (int)(end - second), second) : second;
        if (!strstr(tc_format(arena, "%s%s%s", joint, first, joint),
                    tc_format(arena, "%s%s%s", joint, device, joint)))
            first = tc_format(arena, "%s%s%s", first, joint, device);
    }
    return first;
}

tc_identity tc_join_backends(tc_arena *arena, const tc_identity *first, const tc_identity *second) {
    tc_identity joined = *second;
    joined.device = join_devices(arena, first->device, second->device);
    joined.unchecked_count = 0;
    const char **unchecked = NULL;
    tc_names seen = {arena};
    const tc_identity *both[] = {first, second};
    for (size_t side = 0; side < TC_COUNT(both); side++) {
        for (size_t i = 0; i < both[side]->unchecked_count; i++) {
            const char *check = both[side]->unchecked[i];
            if (!tc_names_get(&seen, check))
                TC_PUSH(arena, unchecked, joined.unchecked_count, check);
            tc_names_put(&seen, check, check);
        }
    }
    joined.unchecked = unchecked;
    return joined;
}
