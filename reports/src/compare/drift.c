/* Accuracy drift. Only a case that passes in both runs counts, so that neither a failure nor
 * another choice of cases looks like it. The mean shows what a worst share near 1 would hide. */
#include "parts.h"

#include <math.h>
#include <stdlib.h>

/* Shares are whole thousandths, whose sums and differences are then exact. */
typedef struct sample {
    const tc_use *use;
    const char *id;
    double before, after;
} sample;

static int by_use(const sample *a, const sample *b) {
    int order = strcmp(a->use->op, b->use->op);
    return order ? order : (int)a->use->dtype - (int)b->use->dtype;
}

static int by_use_and_id(const void *left, const void *right) {
    const sample *a = left;
    const sample *b = right;
    return by_use(a, b) ? by_use(a, b) : strcmp(a->id, b->id);
}

static int by_rise(const void *left, const void *right) {
    const tc_drift *a = left;
    const tc_drift *b = right;
    if (a->rise != b->rise)
        return a->rise > b->rise ? -1 : 1;
    return strcmp(a->op, b->op) ? strcmp(a->op, b->op) : (int)a->dtype - (int)b->dtype;
}

static const tc_use *same_use(const tc_result *result, const tc_use *use) {
    for (size_t i = 0; i < result->use_count; i++)
        if (result->uses[i].dtype == use->dtype && strcmp(result->uses[i].op, use->op) == 0)
            return &result->uses[i];
    return NULL;
}

static sample *samples_of(const tc_pair *pairs, size_t pair_count, tc_arena *arena, size_t *count) {
    sample *samples = NULL;
    *count = 0;
    for (size_t i = 0; i < pair_count; i++) {
        const tc_result *after = pairs[i].after;
        for (size_t j = 0; tc_works(pairs[i].before) && tc_works(after) && j < after->use_count;
             j++) {
            const tc_use *use = &after->uses[j];
            const tc_use *old = use->has_budget ? same_use(pairs[i].before, use) : NULL;
            if (old && old->has_budget)
                TC_PUSH(arena, samples, *count,
                        ((sample){use, after->id, round(1000 * old->budget_used),
                                  round(1000 * use->budget_used)}));
        }
    }
    return samples;
}

static tc_drift drift_of(const sample *samples, size_t count) {
    sample worst = {0};
    sample total = {0};
    const sample *up = samples;
    const sample *down = samples;
    for (const sample *s = samples; s < samples + count; s++) {
        worst.before = fmax(worst.before, s->before);
        worst.after = fmax(worst.after, s->after);
        total.before += s->before;
        total.after += s->after;
        up = s->after - s->before > up->after - up->before ? s : up;
        down = s->after - s->before < down->after - down->before ? s : down;
    }
    double all = 1000 * (double)count;
    double of_worst = (worst.after - worst.before) / 1000;
    double of_mean = (total.after - total.before) / all;
    bool rose = of_worst > 0 || of_mean > 0;
    return (tc_drift){.op = samples->use->op,
                      .dtype = samples->use->dtype,
                      .cases = count,
                      .before = {worst.before / 1000, total.before / all},
                      .after = {worst.after / 1000, total.after / all},
                      .rise = rose ? fmax(of_worst, of_mean) : fmin(of_worst, of_mean),
                      .example = (rose ? up : down)->id};
}

size_t tc_rises_of(const tc_comparison *c) {
    size_t rises = 0;
    while (rises < c->drift_count && c->drifts[rises].rise > 0)
        rises++;
    return rises;
}

const char *tc_drift_text(const tc_drift *drift, tc_arena *arena) {
    return tc_format(arena, "worst %.3f -> %.3f, mean %.3f -> %.3f over %zu case%s",
                     drift->before.worst, drift->after.worst, drift->before.mean, drift->after.mean,
                     drift->cases, tc_plural(drift->cases));
}

void tc_find_drift(tc_comparison *c, const tc_pair *pairs, size_t pair_count, tc_arena *arena) {
    size_t count;
    sample *samples = samples_of(pairs, pair_count, arena, &count);
    if (!count)
        return;
    qsort(samples, count, sizeof *samples, by_use_and_id);
    c->drifts = TC_NEW(arena, tc_drift, count);
    for (size_t first = 0, end; first < count; first = end, c->measured++) {
        for (end = first + 1; end < count && by_use(&samples[first], &samples[end]) == 0;)
            end++;
        tc_drift drift = drift_of(&samples[first], end - first);
        if (drift.rise != 0)
            c->drifts[c->drift_count++] = drift;
    }
    qsort(c->drifts, c->drift_count, sizeof *c->drifts, by_rise);
    for (size_t i = 0; i < c->drift_count && c->drifts[i].rise > c->max_drift; i++) {
        const tc_drift *drift = &c->drifts[i];
        tc_add_change(c, arena, TC_TOO_MUCH_DRIFT,
                      (tc_change){tc_format(arena, "%s:%s", drift->op, tc_dtype_name(drift->dtype)),
                                  tc_drift_text(drift, arena)});
    }
}
