#include "bench/race.h"

#include "bench/check.h"

#include <math.h>

enum {
    MAX_ITERATIONS = 1 << 20,
    WARM_UP_RUNS = 3, /* at least */
    /* One that is too slow for the time given stops at this many samples, once it has taken
     * OVERTIME times as long. */
    LEAST_SAMPLES = 3,
    OVERTIME = 3,
};
static const double long_seconds = 0.1; /* an iteration above it warms itself up */

/* Runs ever more iterations, until they fill half a sample. The fastest of these runs sets the size
 * of a sample, since the first ones may have waited for threads, pages or a plan. */
static tc_status warm_up(tc_contestant *c, double sample_seconds) {
    double each = INFINITY;
    for (int64_t count = 1, runs = 1;; runs++) {
        TC_TRY(tc_iterate(c, count));
        each = fmin(each, fmax(c->reply.seconds / (double)count, 1e-9));
        bool is_full = each * (double)count >= sample_seconds / 2 || count == MAX_ITERATIONS;
        if (is_full && (runs >= WARM_UP_RUNS || each > long_seconds))
            break;
        count *= is_full ? 1 : 2;
    }
    c->timing->iterations = (int64_t)fmax(1, fmin(sample_seconds / each, MAX_ITERATIONS));
    return TC_OK;
}

static tc_status take_sample(tc_contestant *c, tc_arena *arena) {
    tc_timing *timing = c->timing;
    /* Another has had the caches. What is longer than a sample does not depend on them. */
    if (timing->iterations > 1)
        TC_TRY(tc_iterate(c, 1 + timing->iterations / 8));
    TC_TRY(tc_iterate(c, timing->iterations));
    double faults = (double)c->reply.page_faults / (double)timing->iterations;
    TC_PUSH(arena, timing->samples, timing->sample_count,
            c->reply.seconds / (double)timing->iterations);
    timing->page_faults += (faults - timing->page_faults) / (double)timing->sample_count;
    return TC_OK;
}

/* Whether each of its samples took longer than each of some other contestant's. */
static bool is_outrun(const tc_race *race, const tc_timing *timing) {
    double best = INFINITY;
    for (size_t i = 0; i < timing->sample_count; i++)
        best = fmin(best, timing->samples[i]);
    for (const tc_contestant *c = race->contestants; c < race->contestants + race->count; c++) {
        size_t faster = 0;
        while (faster < c->timing->sample_count && c->timing->samples[faster] < best)
            faster++;
        if (faster >= LEAST_SAMPLES && faster == c->timing->sample_count)
            return true;
    }
    return false;
}

static bool wants_sample(const tc_race *race, const tc_timing *timing) {
    if (race->is_for_best && timing->sample_count >= LEAST_SAMPLES && is_outrun(race, timing))
        return false;
    double spent = 0;
    for (size_t i = 0; i < timing->sample_count; i++)
        spent += timing->samples[i];
    return timing->verdict == TC_PASS &&
           (timing->sample_count < LEAST_SAMPLES || timing->iterations > 1 ||
            spent < OVERTIME * race->seconds);
}

static tc_status get_ready(const tc_race *race, const tc_workload *workload, tc_contestant *c,
                           tc_error *error) {
    if (tc_enter(c, workload) == TC_OK)
        TC_TRY(tc_check_workload(workload, c, error));
    if (c->timing->verdict == TC_PASS)
        warm_up(c, race->seconds / (double)race->rounds);
    return TC_OK;
}

/* Each round starts with another contestant, so that none always follows the same. */
static void run_round(const tc_race *race, size_t round) {
    for (size_t turn = 0; turn < race->count; turn++) {
        tc_contestant *c = &race->contestants[(round + turn) % race->count];
        if (!wants_sample(race, c->timing))
            continue;
        tc_resume(c);
        take_sample(c, race->arena);
        tc_pause(c);
    }
}

/* Gives a timing to those that it enters. */
static tc_status open_heat(const tc_heat *heat, tc_error *error) {
    const tc_race *race = heat->race;
    const tc_workload *workload = heat->workload;
    const tc_entry *entry = workload->loaded.entry;
    *heat->measurement = (tc_measurement){
        entry->id,      entry->about,     tc_format(race->arena, "%s", workload->group),
        workload->unit, workload->amount, .timings = TC_NEW(race->arena, tc_timing, race->count)};
    tc_status status = TC_OK;
    for (size_t i = 0; i < race->count && status == TC_OK; i++) {
        tc_contestant *c = &race->contestants[i];
        c->timing = &heat->measurement->timings[i];
        c->lasting = race->arena;
        tc_resume(c);
        status = get_ready(race, workload, c, error);
        tc_pause(c);
    }
    return status;
}

static void close_heat(const tc_race *race) {
    for (tc_contestant *c = race->contestants; c < race->contestants + race->count; c++) {
        if (!c->timing)
            continue;
        tc_resume(c);
        tc_leave(c);
        tc_pause(c);
        c->timing = NULL;
    }
}

tc_status tc_run_heats(const tc_heat *heats, size_t count, tc_error *error) {
    tc_status status = TC_OK;
    for (size_t i = 0; i < count && status == TC_OK; i++)
        status = open_heat(&heats[i], error);
    for (size_t round = 0; round < (size_t)heats->race->rounds && status == TC_OK; round++)
        for (size_t i = 0; i < count; i++)
            run_round(heats[i].race, round);
    for (size_t i = 0; i < count; i++)
        close_heat(heats[i].race);
    return status;
}
