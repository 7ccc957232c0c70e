#include "judge/waivers.h"

#include <string.h>

static tc_status read_entry(const tc_json *json, tc_arena *arena, tc_waivers *waivers,
                            tc_error *error) {
    const tc_json *globs;
    const tc_json *reason;
    bool intermittent = false;
    TC_TRY(tc_json_keys(json, TC_KEYS("cases", "reason", "intermittent"), error));
    TC_TRY(tc_json_require(json, "cases", &globs, error));
    TC_TRY(tc_json_require(json, "reason", &reason, error));
    TC_TRY(tc_json_expect(globs, TC_JSON_ARRAY, error));
    TC_TRY(tc_json_expect(reason, TC_JSON_STRING, error));
    TC_TRY(tc_json_bool(tc_json_get(json, "intermittent"), &intermittent, error));
    if (!reason->text[strspn(reason->text, " \t\n")])
        return tc_json_fail(reason, error, "a known failure needs a reason");
    if (globs->count == 0)
        return tc_json_fail(globs, error, "a known failure needs at least one glob");
    for (int32_t i = 0; i < globs->count; i++) {
        size_t count = waivers->count;
        TC_TRY(tc_json_expect(&globs->items[i], TC_JSON_STRING, error));
        TC_PUSH(arena, waivers->intermittent, count, intermittent);
        TC_PUSH(arena, waivers->items, waivers->count,
                ((tc_waiver){globs->items[i].text, reason->text}));
    }
    return TC_OK;
}

tc_status tc_read_waivers(const char *path, tc_arena *arena, tc_waivers *waivers, tc_error *error) {
    *waivers = (tc_waivers){0};
    if (!path)
        return TC_OK;
    tc_json root;
    const tc_json *failures;
    TC_TRY(tc_json_read(path, TC_MAX_FILE_BYTES, arena, &root, NULL, error));
    TC_TRY(tc_json_format(&root, error));
    TC_TRY(tc_json_keys(&root, TC_KEYS("format", "failures", "$schema"), error));
    TC_TRY(tc_json_require(&root, "failures", &failures, error));
    TC_TRY(tc_json_expect(failures, TC_JSON_ARRAY, error));
    for (int32_t i = 0; i < failures->count; i++)
        TC_TRY(read_entry(&failures->items[i], arena, waivers, error));
    return TC_OK;
}

void tc_apply_waivers(tc_waivers *waivers, const tc_entry *entry, tc_result *result) {
    const char *reason = NULL;
    bool must_fail = false;
    for (size_t i = 0; i < waivers->count; i++) {
        if (!tc_entry_matches(entry, waivers->items[i].pattern))
            continue;
        waivers->items[i].matched++;
        reason = reason ? reason : waivers->items[i].reason;
        must_fail = must_fail || !waivers->intermittent[i];
    }
    if (!reason || result->verdict == TC_NOT_SUPPORTED ||
        (result->verdict == TC_PASS && !must_fail))
        return;
    result->waiver = reason;
    if (result->verdict == TC_PASS)
        result->message = "it passes, but the known-failures file lists it";
    result->verdict = result->verdict == TC_PASS ? TC_XPASS : TC_XFAIL;
}
