/* The names in a report, and what its results add up to. */
#include "writers.h"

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
