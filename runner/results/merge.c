#include "results/merge.h"
#include "results/agreement.h"

#include <stdlib.h>
#include <string.h>

static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* ---- What is refused ---- */

static bool have_same_waivers(const tc_report *a, const tc_report *b) {
    bool same = a->waiver_count == b->waiver_count;
    for (size_t i = 0; same && i < a->waiver_count; i++)
        same = strcmp(a->waivers[i].pattern, b->waivers[i].pattern) == 0 &&
               strcmp(a->waivers[i].reason, b->waivers[i].reason) == 0;
    return same;
}

static tc_status check_shard(const tc_filed_report *first, const tc_filed_report *shard,
                             tc_error *error) {
    if (shard->has_timings)
        return tc_fail(error, "%s holds timings, which compare only within one run", shard->path);
    if (shard->report.partial)
        return tc_fail(error, "%s is partial: %s. Finish it with --resume", shard->path,
                       shard->report.partial);
    tc_error cause = {.message = "the known failures differ"};
    if (tc_check_agreement(&first->report, &shard->report, &cause) != TC_OK ||
        !have_same_waivers(&first->report, &shard->report))
        return tc_fail(error, "%s and %s are not shards of one run: %s", first->path, shard->path,
                       cause.message);
    return TC_OK;
}

static int by_shard(const void *left, const void *right) {
    const tc_filed_report *a = left;
    const tc_filed_report *b = right;
    long difference = a->report.selection.shard - b->report.selection.shard;
    return difference ? (difference < 0 ? -1 : 1) : strcmp(a->path, b->path);
}

static tc_status check_numbers(const tc_filed_report *shards, size_t count, tc_arena *arena,
                               tc_error *error) {
    enum { MOST_LISTED = 200 };
    const tc_selection *chosen = &shards->report.selection;
    long total = chosen->shards;
    /* With more shards than cases, the last ones hold none and write no report. */
    long needed = chosen->digest && chosen->cases < (size_t)total ? (long)chosen->cases : total;
    long last = 0;
    tc_text missing = {arena};
    for (size_t i = 0; i <= count; i++) {
        long number = i < count ? shards[i].report.selection.shard : total + 1;
        if (number == last)
            return tc_fail(error, "shard %ld/%ld is doubled: it is in %s and in %s", number, total,
                           shards[i - 1].path, shards[i].path);
        for (long gap = last + 1; gap < number && gap <= needed && missing.length < MOST_LISTED;
             gap++)
            tc_text_printf(&missing, "%s%ld/%ld", missing.length ? ", " : "", gap, total);
        last = number;
    }
    if (missing.length)
        return tc_fail(error, "%ld of the %ld shards %s missing: %s%s", needed - (long)count, total,
                       needed - (long)count == 1 ? "is" : "are", missing.data,
                       missing.length < MOST_LISTED ? "" : ", ...");
    return TC_OK;
}

/* The claim is made of the shards' tallies, so one that was lost or edited could hide a failure. */
static tc_status check_tally(const tc_filed_report *shard, tc_error *error) {
    const tc_report *report = &shard->report;
    tc_set_result all = {0};
    for (size_t i = 0; i < report->set_count; i++)
        all = strcmp(report->sets[i].name, "all") == 0 ? report->sets[i] : all;
    size_t passed = tc_summarize(report).counts[TC_PASS];
    if (!report->selection.tier || (all.cases == report->result_count && all.passed == passed))
        return TC_OK;
    return tc_fail(error, "%s is damaged: %zu of its %zu cases pass, but its sets say %zu of %zu",
                   shard->path, passed, report->result_count, all.passed, all.cases);
}

/* ---- What is joined ---- */

static int by_id(const void *left, const void *right) {
    return strverscmp(((const tc_result *)left)->id, ((const tc_result *)right)->id);
}

static tc_status join_results(const tc_filed_report *shards, size_t count, tc_arena *arena,
                              tc_report *merged, tc_error *error) {
    tc_names homes = {arena};
    tc_result *results = NULL;
    size_t total = 0;
    for (const tc_filed_report *shard = shards; shard < shards + count; shard++) {
        const char *device = shard->report.backend.device;
        bool is_one_of_several = strcmp(or_empty(device), or_empty(merged->backend.device)) != 0;
        for (size_t i = 0; i < shard->report.result_count; i++) {
            tc_result result = shard->report.results[i];
            const char *home = tc_names_get(&homes, result.id);
            if (home)
                return tc_fail(error, "the case %.200s is doubled: it is in %s and in %s",
                               result.id, home, shard->path);
            tc_names_put(&homes, result.id, shard->path);
            result.device = !result.device && is_one_of_several ? device : result.device;
            TC_PUSH(arena, results, total, result);
        }
    }
    if (merged->selection.digest && total != merged->selection.cases)
        return tc_fail(error, "the shards hold %zu cases, but their run has %zu", total,
                       merged->selection.cases);
    if (results)
        qsort(results, total, sizeof *results, by_id);
    merged->results = results;
    merged->result_count = total;
    return TC_OK;
}

static void join_heads(const tc_filed_report *shards, size_t count, tc_arena *arena,
                       tc_report *merged) {
    tc_waiver *waivers = TC_NEW(arena, tc_waiver, merged->waiver_count);
    tc_part *parts = NULL;
    for (size_t s = 0; s < count; s++) {
        const tc_report *shard = &shards[s].report;
        for (size_t i = 0; i < shard->waiver_count; i++)
            waivers[i] = (tc_waiver){shard->waivers[i].pattern, shard->waivers[i].reason,
                                     waivers[i].matched + shard->waivers[i].matched};
        for (size_t i = 0; i < shard->part_count; i++)
            TC_PUSH(arena, parts, merged->part_count, shard->parts[i]);
        if (shard->part_count == 0)
            TC_PUSH(arena, parts, merged->part_count,
                    ((tc_part){shard->command, shard->started, shard->seconds}));
        if (strcmp(or_empty(shard->started), or_empty(merged->started)) < 0)
            merged->started = shard->started;
        merged->seconds += shard->seconds;
        merged->backend = tc_join_backends(arena, &merged->backend, &shard->backend);
    }
    merged->waivers = waivers;
    merged->parts = parts;
}

/* Those that every shard was given: its device is its own. */
static void keep_common_options(const tc_filed_report *shards, size_t count, tc_arena *arena,
                                tc_report *merged) {
    const tc_report *first = &shards->report;
    const char **options = NULL;
    for (size_t i = 0; i < first->option_count; i++) {
        size_t having = 0;
        for (size_t s = 0; s < count; s++)
            for (size_t j = 0; j < shards[s].report.option_count; j++)
                having += strcmp(shards[s].report.options[j], first->options[i]) == 0;
        if (having >= count)
            TC_PUSH(arena, options, merged->option_count, first->options[i]);
    }
    merged->options = options;
}

tc_status tc_merge_shards(tc_filed_report *shards, size_t count, tc_arena *arena, tc_report *merged,
                          tc_error *error) {
    for (size_t i = 0; i < count; i++) {
        TC_TRY(check_shard(shards, &shards[i], error));
        TC_TRY(check_tally(&shards[i], error));
    }
    qsort(shards, count, sizeof *shards, by_shard);
    TC_TRY(check_numbers(shards, count, arena, error));
    const tc_report *first = &shards->report;
    *merged = (tc_report){.suite_version = first->suite_version,
                          .suite_digest = first->suite_digest,
                          .started = first->started,
                          .backend = first->backend,
                          .waiver_count = first->waiver_count,
                          .repeat = first->repeat,
                          .tier = first->tier ? first->tier : first->selection.tier,
                          .selection = first->selection};
    merged->selection.shards = 1;
    join_heads(shards, count, arena, merged);
    keep_common_options(shards, count, arena, merged);
    return join_results(shards, count, arena, merged, error);
}
