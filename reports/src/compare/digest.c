/* A comparison in few words, for the terminal and the page. */
#include "parts.h"

#include <stdlib.h>

enum { MOST_BYTES = 200 };

/* Where the case went wrong, now or else before; failing that, the first op that its id names, or
 * its first. */
static const tc_use *place_of(const tc_change *change) {
    const tc_result *results[] = {change->after, change->before};
    const tc_use *first = NULL;
    const tc_use *named = NULL;
    for (size_t i = 0; i < TC_COUNT(results); i++) {
        for (size_t j = 0; results[i] && j < results[i]->use_count; j++) {
            if (results[i]->uses[j].blamed)
                return &results[i]->uses[j];
            first = first ? first : &results[i]->uses[j];
            if (!named && strstr(change->subject, results[i]->uses[j].op))
                named = &results[i]->uses[j];
        }
    }
    return named ? named : first;
}

static const char *op_of(const tc_change *change) {
    const tc_use *place = place_of(change);
    return place ? place->op : "";
}

static int by_op(const void *left, const void *right) {
    const tc_change *a = *(const tc_change *const *)left;
    const tc_change *b = *(const tc_change *const *)right;
    int order = strcmp(op_of(a), op_of(b));
    return order ? order : (a > b) - (a < b);
}

static int by_size(const void *left, const void *right) {
    const tc_cluster *a = left;
    const tc_cluster *b = right;
    return a->count == b->count ? strcmp(a->op, b->op) : a->count < b->count ? 1 : -1;
}

static tc_cluster *clusters_of(const tc_changes *changes, tc_arena *arena, size_t *count) {
    const tc_change **sorted = TC_NEW(arena, const tc_change *, changes->count);
    for (size_t i = 0; i < changes->count; i++)
        sorted[i] = &changes->items[i];
    qsort(sorted, changes->count, sizeof(const tc_change *), by_op);
    tc_cluster *clusters = TC_NEW(arena, tc_cluster, changes->count);
    *count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        if (!*count || strcmp(clusters[*count - 1].op, op_of(sorted[i])) != 0)
            clusters[(*count)++] = (tc_cluster){op_of(sorted[i]), .changes = &sorted[i]};
        const tc_use *place = place_of(sorted[i]);
        clusters[*count - 1].count++;
        if (place && place->dtype != TC_UNDEFINED)
            clusters[*count - 1].dtypes |= TC_ONLY(place->dtype);
    }
    qsort(clusters, *count, sizeof *clusters, by_size);
    return clusters;
}

static const char *heading_of(const tc_cluster *cluster, tc_arena *arena) {
    if (!cluster->changes[0]->before && !cluster->changes[0]->after)
        return NULL;
    tc_text dtypes = {arena};
    for (tc_dtype dtype = 0; dtype < TC_DTYPE_COUNT; dtype++)
        if (cluster->dtypes & TC_ONLY(dtype))
            tc_text_printf(&dtypes, "%s%s", dtypes.length ? ", " : " in ", tc_dtype_name(dtype));
    return tc_format(arena, "%s%s: %zu case%s",
                     *cluster->op ? tc_clipped(cluster->op, arena) : "no op",
                     tc_text_string(&dtypes), cluster->count, tc_plural(cluster->count));
}

tc_digest tc_digest_of(const tc_changes *changes, size_t most, tc_arena *arena) {
    size_t ops;
    tc_cluster *clusters = clusters_of(changes, arena, &ops);
    tc_digest digest = {clusters, ops < most ? ops : most};
    size_t shown = 0;
    for (size_t turn = 0; shown < most && shown < changes->count; turn++) {
        tc_cluster *cluster = &clusters[turn % digest.count];
        if (cluster->shown < cluster->count) {
            cluster->shown++;
            shown++;
        }
    }
    for (size_t i = 0; i < digest.count; i++)
        clusters[i].heading = heading_of(&clusters[i], arena);
    size_t others = ops - digest.count;
    if (shown < changes->count)
        digest.rest = tc_format(
            arena, "and %zu more%s; compare --json has all", changes->count - shown,
            others ? tc_format(arena, ", also in %zu other op%s", others, tc_plural(others)) : "");
    return digest;
}

static const char *status_text(const tc_result *result, tc_arena *arena) {
    if (!result)
        return "not run";
    return tc_format(arena, "%s%s", tc_verdict_name(result->verdict),
                     tc_works(result) && result->checked_by_sdk ? " by the SDK" : "");
}

const char *tc_transition_text(const tc_change *change, tc_arena *arena) {
    if (!change->before && !change->after)
        return NULL;
    return tc_format(arena, "%s -> %s", status_text(change->before, arena),
                     status_text(change->after, arena));
}

const char *tc_clipped(const char *string, tc_arena *arena) {
    string = tc_or_empty(string);
    size_t length = strcspn(string, "\n");
    if (length > MOST_BYTES)
        for (length = MOST_BYTES; length && (string[length] & 0xc0) == 0x80;)
            length--;
    return string[length] ? tc_format(arena, "%.*s ...", (int)length, string) : string;
}

const char *tc_gate_text(const tc_comparison *c, tc_arena *arena) {
    if (!c->common)
        return "The two runs have no case in common.";
    tc_summary now = tc_summarize(c->after->report);
    size_t failing = now.counts[TC_FAIL] + now.counts[TC_CRASH] + now.counts[TC_TIMEOUT];
    return tc_format(arena,
                     "%s. The runs have %zu case%s in common. The new one has %zu failed, %zu "
                     "waived and %zu unsupported.",
                     tc_gate_of(c) == TC_GATE_WORSE ? "Something got worse" : "Nothing got worse",
                     c->common, tc_plural(c->common), failing,
                     now.counts[TC_XFAIL] + now.counts[TC_XPASS], now.counts[TC_NOT_SUPPORTED]);
}

const char *tc_accuracy_text(const tc_comparison *c, tc_arena *arena) {
    if (!c->measured)
        return "Accuracy is not compared: no case passes with a share of the budget in both "
               "reports.";
    size_t rises = tc_rises_of(c);
    const tc_identity *a = &c->before->report->backend;
    const tc_identity *b = &c->after->report->backend;
    return tc_format(arena,
                     "Of %zu pair%s of op and dtype, the share of the budget rose in %zu and fell "
                     "in %zu.%s",
                     c->measured, tc_plural(c->measured), rises, c->drift_count - rises,
                     a->profile != b->profile || a->relaxations != b->relaxations
                         ? " The budgets themselves differ, with the profile or the relaxations."
                         : "");
}
