/* Pairs the cases of two runs by id, and says what became of each. */
#include "parts.h"

#include <stdlib.h>

const tc_change_name tc_change_names[TC_CHANGE_KIND_COUNT] = {
    [TC_PARTIAL_RUN] = {"partial-run", "The new run is partial", TC_WORSE},
    [TC_NEW_ERROR] = {"new-error", "New errors outside any case", TC_WORSE},
    [TC_WEAKER_TERMS] = {"weaker-terms", "Weaker terms, which can hide a failure", TC_WORSE},
    [TC_REGRESSION] = {"regression", "Regressions", TC_WORSE},
    [TC_NEW_FAILURE] = {"new-failure", "New or newly supported cases that fail", TC_WORSE},
    [TC_WAIVED_FAILURE] = {"waived-failure", "New failures that are waived", TC_WORSE},
    [TC_LOST_SUPPORT] = {"lost-support", "Lost support", TC_WORSE},
    [TC_LOST_CASE] = {"lost-case", "Cases that passed, and now did not run", TC_WORSE},
    [TC_LEFT_TO_SDK] = {"left-to-sdk", "Passes that are now only the SDK's", TC_WORSE},
    [TC_LOST_MODE] = {"lost-mode", "Cases that lost a mode", TC_WORSE},
    [TC_LOST_SET] = {"lost-set", "Sets no longer conformed to", TC_WORSE},
    [TC_TOO_MUCH_DRIFT] = {"too-much-drift", "Accuracy drift past --max-drift", TC_WORSE},
    [TC_FIX] = {"fix", "Fixes", TC_BETTER},
    [TC_GAINED_SUPPORT] = {"gained-support", "Gained support", TC_BETTER},
    [TC_GAINED_SET] = {"gained-set", "Sets newly conformed to", TC_BETTER},
    [TC_NEWLY_WAIVED] = {"newly-waived", "Newly waived, with the same result", TC_NEITHER},
    [TC_UNWAIVED] = {"unwaived", "No longer waived, with the same result", TC_NEITHER},
    [TC_INTERMITTENT] = {"intermittent", "Known failures that come and go", TC_NEITHER},
    [TC_OTHER_FAILURE] = {"other-failure", "Still failing, in another way", TC_NEITHER},
    [TC_AVOIDED_FAILURE] = {"avoided-failure", "Failures now unsupported or left to the SDK",
                            TC_NEITHER},
    [TC_ADDED_CASE] = {"added-case", "New cases that pass or are unsupported", TC_NEITHER},
    [TC_DROPPED_CASE] = {"dropped-case", "Cases that did not pass, and now did not run",
                         TC_NEITHER},
};

#define UNCHANGED TC_CHANGE_KIND_COUNT

/* A waiver does not change a case's standing, so it cannot open a gate. */
typedef enum standing { WORKS, BY_SDK, FAILS, DECLINED, ABSENT, STANDING_COUNT } standing;

/* From the standing of a row to that of a column. */
static const tc_change_kind transitions[STANDING_COUNT][STANDING_COUNT] = {
    [WORKS] = {UNCHANGED, TC_LEFT_TO_SDK, TC_REGRESSION, TC_LOST_SUPPORT, TC_LOST_CASE},
    [BY_SDK] = {TC_GAINED_SUPPORT, UNCHANGED, TC_REGRESSION, TC_LOST_SUPPORT, TC_LOST_CASE},
    [FAILS] = {TC_FIX, TC_AVOIDED_FAILURE, UNCHANGED, TC_AVOIDED_FAILURE, TC_DROPPED_CASE},
    [DECLINED] = {TC_GAINED_SUPPORT, TC_GAINED_SUPPORT, TC_NEW_FAILURE, UNCHANGED, TC_DROPPED_CASE},
    [ABSENT] = {TC_ADDED_CASE, TC_ADDED_CASE, TC_NEW_FAILURE, TC_ADDED_CASE, UNCHANGED},
};

static standing standing_of(const tc_result *result) {
    if (!result)
        return ABSENT;
    if (tc_works(result))
        return result->checked_by_sdk ? BY_SDK : WORKS;
    return result->verdict == TC_NOT_SUPPORTED ? DECLINED : FAILS;
}

static bool is_waived(const tc_result *result) {
    return result->verdict == TC_XFAIL || result->verdict == TC_XPASS;
}

static const char *diagnosis_of(const tc_result *result) {
    return result->failure ? result->failure->diagnosis : NULL;
}

static bool came_or_went(const tc_result *lucky, const tc_result *unlucky) {
    return lucky && lucky->verdict == TC_PASS && lucky->waiver && unlucky &&
           unlucky->verdict == TC_XFAIL;
}

static tc_change_kind kind_of(const tc_result *before, const tc_result *after) {
    tc_change_kind kind = transitions[standing_of(before)][standing_of(after)];
    if (!after)
        return kind;
    if (came_or_went(before, after) || came_or_went(after, before))
        return TC_INTERMITTENT;
    if (after->verdict == TC_XFAIL && (kind == TC_REGRESSION || kind == TC_NEW_FAILURE))
        return TC_WAIVED_FAILURE;
    if (!before || kind != UNCHANGED)
        return kind;
    if (is_waived(before) != is_waived(after))
        return is_waived(after) ? TC_NEWLY_WAIVED : TC_UNWAIVED;
    bool alike = before->verdict == after->verdict &&
                 tc_same_text(diagnosis_of(before), diagnosis_of(after));
    return alike ? UNCHANGED : TC_OTHER_FAILURE;
}

static bool passes_in(const tc_result *result, tc_mode mode) {
    return result->modes[mode].ran && result->modes[mode].verdict == TC_PASS;
}

/* The modes that passed in `a` and not in `b`, or NULL. */
static const char *modes_only_in(const tc_result *a, const tc_result *b, tc_arena *arena) {
    tc_text names = {arena};
    for (tc_mode mode = 0; mode < TC_MODE_COUNT; mode++)
        if (passes_in(a, mode) && !passes_in(b, mode))
            tc_text_printf(&names, "%s%s", names.length ? ", " : "", tc_mode_name(mode));
    return names.data;
}

static void compare_case(tc_comparison *c, const char *id, const tc_result *before,
                         const tc_result *after, tc_arena *arena) {
    tc_change change = {id, NULL, before, after};
    if (after)
        change.detail =
            after->verdict == TC_XFAIL && after->waiver ? after->waiver : after->message;
    tc_change_kind kind = kind_of(before, after);
    if (kind != UNCHANGED)
        tc_add_change(c, arena, kind, change);
    if (!before || !after || kind == TC_INTERMITTENT ||
        (kind != UNCHANGED && tc_change_names[kind].effect == TC_WORSE))
        return;
    const char *lost = modes_only_in(before, after, arena);
    const char *gained = modes_only_in(after, before, arena);
    if (lost) {
        change.detail = tc_format(arena, "no longer passes in %s", lost);
        tc_add_change(c, arena, TC_LOST_MODE, change);
    } else if (gained && kind == UNCHANGED) {
        change.detail = tc_format(arena, "now passes in %s", gained);
        tc_add_change(c, arena, TC_GAINED_SUPPORT, change);
    }
}

static int by_id(const void *a, const void *b) {
    return strcmp((*(const tc_result *const *)a)->id, (*(const tc_result *const *)b)->id);
}

tc_status tc_entrant_of(const char *path, const tc_report *report, tc_arena *arena,
                        tc_entrant *entrant, tc_error *error) {
    const tc_result **sorted = TC_NEW(arena, const tc_result *, report->result_count);
    for (size_t i = 0; i < report->result_count; i++)
        sorted[i] = &report->results[i];
    qsort(sorted, report->result_count, sizeof(const tc_result *), by_id);
    for (size_t i = 1; i < report->result_count; i++)
        if (by_id(&sorted[i - 1], &sorted[i]) == 0)
            return tc_fail(error, "%s: the case \"%.200s\" is there twice", path, sorted[i]->id);
    *entrant = (tc_entrant){path, report, sorted};
    return TC_OK;
}

tc_comparison tc_compare_runs(const tc_entrant *before, const tc_entrant *after, double max_drift,
                              tc_arena *arena) {
    tc_comparison c = {before, after, .max_drift = max_drift};
    size_t old_count = before->report->result_count;
    size_t new_count = after->report->result_count;
    tc_pair *pairs = TC_NEW(arena, tc_pair, new_count);
    for (size_t i = 0, j = 0; i < old_count || j < new_count;) {
        int order = i == old_count   ? 1
                    : j == new_count ? -1
                                     : by_id(&before->by_id[i], &after->by_id[j]);
        const char *id = (order <= 0 ? before->by_id[i] : after->by_id[j])->id;
        tc_pair pair = {order <= 0 ? before->by_id[i++] : NULL,
                        order >= 0 ? after->by_id[j++] : NULL};
        compare_case(&c, id, pair.before, pair.after, arena);
        if (order == 0)
            pairs[c.common++] = pair;
    }
    tc_compare_heads(&c, arena);
    tc_find_drift(&c, pairs, c.common, arena);
    return c;
}

tc_gate tc_gate_of(const tc_comparison *c) {
    if (!c->common)
        return TC_GATE_UNRELATED;
    for (tc_change_kind kind = 0; kind < TC_CHANGE_KIND_COUNT; kind++)
        if (c->changes[kind].count && tc_change_names[kind].effect == TC_WORSE)
            return TC_GATE_WORSE;
    return TC_GATE_NO_WORSE;
}
