#include "judge/waivers.h"
#include "results/read.h"

#include <cJSON.h>

#include <string.h>

static bool is_blank(const char *text) {
    return !text[strspn(text, " \t\n")];
}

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
    if (is_blank(reason->text))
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

bool tc_is_intermittent(const tc_waivers *waivers, const tc_entry *entry) {
    for (size_t i = 0; i < waivers->count; i++)
        if (waivers->intermittent[i] && tc_entry_matches(entry, waivers->items[i].pattern))
            return true;
    return false;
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
    if (!reason || result->verdict == TC_NOT_SUPPORTED)
        return;
    result->waiver = reason;
    if (result->verdict == TC_PASS && !must_fail)
        return;
    if (result->verdict == TC_PASS)
        result->message = "it passes, but the known-failures file lists it";
    result->verdict = result->verdict == TC_PASS ? TC_XPASS : TC_XFAIL;
}

/* ---- A draft from a report ---- */

/* Failures share an entry if they share a reason: the one they had, or else their diagnosis. */
static const char *reason_for(tc_arena *arena, const tc_result *result) {
    const tc_failure *failure = result->failure ? result->failure : &(tc_failure){0};
    if (result->waiver && !is_blank(result->waiver))
        return result->waiver;
    return tc_format(arena, "Not yet explained: %s, rule %s",
                     failure->diagnosis ? failure->diagnosis : "failure",
                     failure->rule ? failure->rule : "of the spec");
}

static void add_result(const tc_result *result, tc_names *by_reason, cJSON *failures) {
    if (result->verdict == TC_PASS || result->verdict == TC_XPASS ||
        result->verdict == TC_NOT_SUPPORTED)
        return;
    const char *reason = reason_for(by_reason->arena, result);
    cJSON *globs = tc_names_get(by_reason, reason);
    if (!globs) {
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddItemToArray(failures, entry);
        cJSON_AddStringToObject(entry, "reason", reason);
        globs = cJSON_AddArrayToObject(entry, "cases");
        tc_names_put(by_reason, reason, globs);
    }
    cJSON_AddItemToArray(globs, cJSON_CreateString(tc_glob_quote(by_reason->arena, result->id)));
}

static void append_string(tc_text *text, const char *before, const cJSON *string,
                          const char *after) {
    char *quoted = cJSON_PrintUnformatted(string);
    tc_text_printf(text, "%s%s%s", before, quoted ? quoted : "", after);
    cJSON_free(quoted);
}

/* One glob a line, so that the file reads well in a diff. */
static void append_failures(tc_text *text, const cJSON *failures) {
    tc_text_printf(text, "{\"format\": 1, \"failures\": [\n");
    for (const cJSON *entry = failures->child; entry; entry = entry->next) {
        append_string(text, "  {\"reason\": ", entry->child, ",\n   \"cases\": [\n");
        for (const cJSON *glob = entry->child->next->child; glob; glob = glob->next)
            append_string(text, "     ", glob, glob->next ? ",\n" : "]}");
        tc_text_printf(text, "%s\n", entry->next ? "," : "");
    }
    tc_text_printf(text, "]}\n");
}

tc_status tc_draft_waivers(const char *report_path, tc_text *draft, tc_error *error) {
    tc_filed_report filed;
    TC_TRY(tc_read_report(report_path, draft->arena, &filed, error));
    tc_names by_reason = {draft->arena};
    cJSON *failures = cJSON_CreateArray();
    for (size_t i = 0; i < filed.report.result_count; i++)
        add_result(&filed.report.results[i], &by_reason, failures);
    append_failures(draft, failures);
    cJSON_Delete(failures);
    return TC_OK;
}
