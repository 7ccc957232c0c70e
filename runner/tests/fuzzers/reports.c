/* One file, read both as a report and as known failures. */
#include "judge/waivers.h"
#include "tests/fuzzers/target.h"

#include <string.h>

static tc_verdict verdict_on_failure(tc_waivers *waivers, const char *id) {
    tc_result result = {.verdict = TC_FAIL};
    tc_apply_waivers(waivers, &(tc_entry){.id = id, .name = id}, &result);
    return result.verdict;
}

static bool take_known_failures(tc_sample sample, tc_arena *arena) {
    const char *path = tc_file_of(sample);
    tc_waivers waivers;
    tc_error error;
    if (!tc_accepted(tc_read_waivers(path, arena, &waivers, &error), &error, path))
        return false;
    for (size_t i = 0; i < waivers.count; i++) {
        const char *glob = waivers.items[i].pattern;
        tc_demand(strchr(glob, '\\') || verdict_on_failure(&waivers, glob) == TC_XFAIL,
                  "the glob %s does not match itself", glob);
    }
    return true;
}

/* The draft must be a valid file, and list each case that failed. */
static bool take_report(tc_sample sample, tc_arena *arena) {
    const char *path = tc_file_of(sample);
    tc_text draft = {arena};
    tc_json report;
    tc_waivers waivers;
    tc_error error;
    if (!tc_accepted(tc_draft_waivers(path, &draft, &error), &error, path))
        return false;
    tc_demand(tc_json_read(path, sample.size, arena, &report, NULL, &error) == TC_OK &&
                  tc_read_waivers(tc_file_of(tc_sample_of(&draft)), arena, &waivers, &error) ==
                      TC_OK,
              "a draft is refused: %s", error.message);
    const tc_json *results = tc_json_get(&report, "cases");
    for (int32_t i = 0; i < results->count; i++) {
        const char *id = tc_json_get(&results->items[i], "id")->text;
        const char *status = tc_json_get(&results->items[i], "status")->text;
        tc_demand(strstr(status, "pass") || strcmp(status, "unsupported") == 0 ||
                      verdict_on_failure(&waivers, id) == TC_XFAIL,
                  "a draft lacks %s", id);
    }
    return true;
}

static bool take(tc_sample sample) {
    tc_arena arena = {0};
    bool is_known_failures = take_known_failures(sample, &arena);
    bool is_report = take_report(sample, &arena);
    tc_arena_free(&arena);
    return is_known_failures || is_report;
}

const tc_target tc_reports_target = {"reports", take, tc_mutate_json};
