/* The names in a report, and what its results add up to. */
#include "writers.h"

#include <string.h>

const char *tc_verdict_name(tc_verdict verdict) {
    static const char *const names[TC_VERDICT_COUNT] = {
        [TC_PASS] = "pass",
        [TC_FAIL] = "fail",
        [TC_CRASH] = "crash",
        [TC_TIMEOUT] = "timeout",
        [TC_NOT_SUPPORTED] = "unsupported",
        [TC_XFAIL] = "xfail",
        [TC_XPASS] = "xpass",
    };
    return names[verdict];
}

const char *tc_mode_name(tc_mode mode) {
    static const char *const names[TC_MODE_COUNT] = {
        [TC_MODE_KERNELS] = "kernels",
        [TC_MODE_EAGER] = "eager",
        [TC_MODE_PROGRAM] = "program",
    };
    return names[mode];
}

const char *tc_profile_text(tc_profile profile) {
    return profile == TC_PROFILE_PRECISE ? "precise" : "standard";
}

tc_summary tc_summarize(const tc_report *report) {
    tc_summary summary = {0};
    for (size_t i = 0; i < report->result_count; i++) {
        const tc_result *result = &report->results[i];
        summary.counts[result->verdict]++;
        summary.checked_by_sdk += result->verdict == TC_PASS && result->checked_by_sdk;
        summary.varied += result->varies != NULL;
    }
    return summary;
}

tc_outcome tc_report_outcome(const tc_report *report) {
    tc_summary summary = tc_summarize(report);
    const size_t *count = summary.counts;
    if (count[TC_FAIL] || count[TC_CRASH] || count[TC_TIMEOUT] || count[TC_XPASS] ||
        report->error_count)
        return TC_RUN_FAILED;
    /* What the SDK answered cannot speak for a backend that declined all the rest. */
    size_t discounted = count[TC_NOT_SUPPORTED] ? summary.checked_by_sdk : 0;
    return count[TC_PASS] > discounted ? TC_RUN_PASSED : TC_RUN_NOTHING;
}

bool tc_set_is_met(const tc_set_result *set) {
    return set->cases > 0 && set->passed == set->cases;
}

/* A set, or those of its `parts` that are met, which follow it. */
static void append_claim(tc_text *text, const tc_set_result *set, size_t parts) {
    tc_text dtypes = {text->arena};
    for (size_t i = 1; i <= parts && !tc_set_is_met(set); i++)
        if (tc_set_is_met(&set[i]))
            tc_text_printf(&dtypes, "%s%s", dtypes.length ? ", " : "",
                           strchr(set[i].name, ':') + 1);
    if (!tc_set_is_met(set) && !dtypes.length)
        return;
    tc_text_printf(text, "%s%s%s%s%s", text->length ? "; " : "", set->name,
                   dtypes.length ? " in " : "", tc_text_string(&dtypes),
                   2 * set->by_sdk > set->passed ? " (mostly by the SDK)" : "");
}

const char *tc_conformance_text(const tc_report *report, tc_arena *arena) {
    if (!report->tier)
        return NULL;
    tc_text claims = {arena};
    for (size_t i = 0, parts; i < report->set_count; i += 1 + parts) {
        for (parts = 0;
             i + parts + 1 < report->set_count && strchr(report->sets[i + parts + 1].name, ':');)
            parts++;
        append_claim(&claims, &report->sets[i], parts);
    }
    return tc_format(arena, "On the %s tier%s, it conforms to %s.", report->tier,
                     report->backend.simulated ? " and in simulation" : "",
                     claims.length ? claims.data : "no set");
}
