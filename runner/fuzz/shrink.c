#include "fuzz/shrinker.h"

#include <math.h>
#include <string.h>

enum { TRIES_OF_A_RACE = 3 };

/* ---- Running a case ---- */

static const char *symptom_of(const tc_case *loaded, const tc_result *result, tc_arena *arena) {
    const tc_failure *failure = result->failure;
    if (!failure)
        return NULL;
    tc_text text = {arena};
    tc_text_printf(&text, "%s", failure->diagnosis);
    if (failure->step > 0 && failure->step <= loaded->program.step_count) {
        const tc_step *step = &loaded->program.steps[failure->step - 1];
        tc_text_printf(&text, " at %s", step->call ? step->call->op : tc_action_name(step->action));
    }
    tc_text_printf(&text, " (rule %s)", failure->rule);
    return text.data;
}

tc_status tc_try_draft(const tc_json *json, tc_process *worker, const tc_launch *launch,
                       tc_arena *arena, tc_finding *finding, tc_error *error) {
    *finding = (tc_finding){*json};
    TC_TRY(tc_load_draft(json, NULL, arena, &finding->loaded, error));
    TC_TRY(tc_rehearse(&finding->loaded, error));
    if (!worker->pid)
        TC_TRY(tc_process_start(worker, launch, error));
    TC_TRY(tc_judge(&finding->loaded, worker, launch, arena, &finding->result, error));
    finding->symptom = symptom_of(&finding->loaded, &finding->result, arena);
    return TC_OK;
}

static bool fails_alike(const tc_shrinker *s, const tc_json *json, tc_arena *arena,
                        tc_finding *finding) {
    tc_json copy = tc_json_copy(arena, json);
    tc_error ignored;
    return tc_try_draft(&copy, s->worker, s->launch, arena, finding, &ignored) == TC_OK &&
           finding->symptom && strcmp(finding->symptom, s->symptom) == 0;
}

/* What a worker has run before may be part of why a case fails. */
static void forget_earlier_cases(const tc_shrinker *s) {
    tc_error ignored;
    if (s->worker->pid)
        tc_process_stop(s->worker, s->launch->timeout, &ignored);
}

/* ---- Attempts ---- */

static uint64_t digest_of(uint64_t digest, const tc_json *json) {
    digest = tc_hash(digest, &json->count, sizeof json->count);
    if (json->key)
        digest = tc_hash(digest, json->key, strlen(json->key) + 1);
    if (json->text)
        digest = tc_hash(digest, json->text, strlen(json->text) + 1);
    for (int32_t i = 0; i < json->count; i++)
        digest = digest_of(digest, &json->items[i]);
    return digest;
}

static bool is_new(tc_shrinker *s, const tc_json *candidate) {
    uint64_t digest = digest_of(TC_HASH_START, candidate);
    if (tc_directory_get(&s->tried, digest))
        return false;
    tc_directory_put(&s->tried, digest, s);
    return true;
}

bool tc_has_time(const tc_shrinker *s) {
    return tc_now() < s->deadline;
}

static bool adopt(tc_shrinker *s, const tc_json *candidate) {
    tc_arena arena = {0};
    tc_finding finding;
    if (s->wary)
        forget_earlier_cases(s);
    bool adopted = fails_alike(s, candidate, &arena, &finding);
    tc_arena_free(adopted ? &s->best_arena : &arena);
    if (adopted) {
        s->best = finding;
        s->best_arena = arena;
        s->successes++;
    }
    return adopted;
}

bool tc_attempt(tc_shrinker *s, tc_json candidate) {
    bool adopted = tc_has_time(s) && is_new(s, &candidate) && adopt(s, &candidate);
    tc_arena_free(&s->scratch);
    return adopted;
}

bool tc_attempt_with(tc_shrinker *s, tc_json tensors, tc_json steps) {
    tc_json candidate = s->best.json;
    tc_json_remove(&s->scratch, &candidate, "steps");
    if (tensors.count)
        tc_json_set(&s->scratch, &candidate, "tensors", tensors);
    else
        tc_json_remove(&s->scratch, &candidate, "tensors");
    tc_json_set(&s->scratch, &candidate, "steps", steps);
    return tc_attempt(s, candidate);
}

bool tc_next_smaller(int64_t from, int64_t *to) {
    int64_t cut = INT64_C(1) << 62;
    while (*to >= 2 && cut > 0 && from - cut <= *to)
        cut /= 2;
    *to = *to < 2 ? *to + 1 : from - cut;
    return *to < from;
}

/* ---- The search ---- */

/* Makes the candidate both the best and the confirmed case, if it fails on a new worker. */
static bool confirm(tc_shrinker *s, const tc_json *candidate) {
    for (int tries = 0; tries < TRIES_OF_A_RACE; tries++) {
        tc_finding finding;
        forget_earlier_cases(s);
        if (fails_alike(s, candidate, s->lasting, &finding)) {
            s->best = *s->confirmed = finding;
            tc_arena_free(&s->best_arena);
            return true;
        }
    }
    return false;
}

/* Starting a worker is slow, so attempts share one until that has misled them. The search then
 * goes back to the confirmed case. */
static void settle(tc_shrinker *s) {
    if (confirm(s, &s->best.json))
        return;
    s->best = *s->confirmed;
    if (!s->wary) {
        tc_arena_free(s->tried.arena);
        s->tried = (tc_directory){s->tried.arena};
    }
    s->wary = true;
}

/* The reductions that take most away come first. */
static void reduce(tc_shrinker *s) {
    static void (*const reductions[])(tc_shrinker * s) = {tc_isolate_call,   tc_prune_structure,
                                                          tc_rewire_steps,   tc_freeze_calls,
                                                          tc_resize_tensors, tc_prune_numbers};
    is_new(s, &s->best.json);
    for (int64_t before = -1; before < s->successes;) {
        before = s->successes;
        for (size_t i = 0; i < TC_COUNT(reductions) && tc_has_time(s); i++) {
            int64_t settled = s->successes;
            reductions[i](s);
            if (s->successes > settled)
                settle(s);
        }
    }
}

static tc_status spell_out(tc_shrinker *s, tc_error *error) {
    tc_json candidate = s->best.json;
    tc_json tensors;
    TC_TRY(tc_literal_tensors(s, &tensors, error));
    if (tensors.count)
        tc_json_set(&s->scratch, &candidate, "tensors", tensors);
    if (!confirm(s, &candidate))
        return tc_fail(error, "it did not fail with literal data, which has only one NaN");
    return TC_OK;
}

/* Fills are cheap to resize, so they stay at first. Literal data keeps the elements that matter. */
static tc_status search(tc_shrinker *s, tc_error *error) {
    double end = s->deadline;
    if (!confirm(s, &s->confirmed->json))
        return tc_fail(error, "it did not fail that way again, as the first case of a worker");
    s->deadline -= fmax(end - tc_now(), 0) / 3;
    reduce(s);
    s->deadline = end;
    tc_status status = spell_out(s, error);
    reduce(s);
    return status;
}

tc_status tc_shrink(tc_finding *finding, tc_process *worker, const tc_launch *launch,
                    double seconds, tc_arena *arena, tc_error *error) {
    tc_arena digests = {0};
    tc_shrinker s = {worker,
                     launch,
                     tc_now() + seconds,
                     finding->symptom,
                     .tried = {&digests},
                     .confirmed = finding,
                     .lasting = arena};
    tc_status status = search(&s, error);
    tc_arena_free(&s.scratch);
    tc_arena_free(&s.best_arena);
    tc_arena_free(&digests);
    return status;
}
