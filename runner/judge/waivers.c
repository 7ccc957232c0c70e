#include "judge/waivers.h"

#include <cJSON.h>

#include <string.h>

enum { MAX_REPORT_BYTES = 512 << 20 };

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
    if (!reason || result->verdict == TC_NOT_SUPPORTED ||
        (result->verdict == TC_PASS && !must_fail))
        return;
    result->waiver = reason;
    if (result->verdict == TC_PASS)
        result->message = "it passes, but the known-failures file lists it";
    result->verdict = result->verdict == TC_PASS ? TC_XPASS : TC_XFAIL;
}

/* ---- A draft from a report ---- */

/* Failures share an entry if they share a reason: the one they had, or else their diagnosis. */
static const char *reason_for(tc_arena *arena, const tc_json *result) {
    const tc_json *failure = tc_json_get(result, "failure");
    const char *words[] = {"", "failure", "of the spec"};
    tc_error ignored;
    tc_json_string(tc_json_get(result, "waiver"), &words[0], &ignored);
    tc_json_string(tc_json_get(failure, "diagnosis"), &words[1], &ignored);
    tc_json_string(tc_json_get(failure, "rule"), &words[2], &ignored);
    return is_blank(words[0])
               ? tc_format(arena, "Not yet explained: %s, rule %s", words[1], words[2])
               : words[0];
}

static tc_status add_result(const tc_json *result, tc_names *by_reason, cJSON *failures,
                            tc_error *error) {
    const tc_json *id;
    const tc_json *status;
    TC_TRY(tc_json_require(result, "id", &id, error));
    TC_TRY(tc_json_require(result, "status", &status, error));
    TC_TRY(tc_json_expect(id, TC_JSON_STRING, error));
    int kind;
    TC_TRY(
        tc_json_choice(status, "status",
                       TC_KEYS("fail", "crash", "timeout", "xfail", "pass", "xpass", "unsupported"),
                       &kind, error));
    if (kind > 3)
        return TC_OK;
    const char *reason = reason_for(by_reason->arena, result);
    cJSON *globs = tc_names_get(by_reason, reason);
    if (!globs) {
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddItemToArray(failures, entry);
        cJSON_AddStringToObject(entry, "reason", reason);
        globs = cJSON_AddArrayToObject(entry, "cases");
        tc_names_put(by_reason, reason, globs);
    }
    cJSON_AddItemToArray(globs, cJSON_CreateString(tc_glob_quote(by_reason->arena, id->text)));
    return TC_OK;
}

static tc_status read_report(const char *path, tc_arena *arena, cJSON *failures, tc_error *error) {
    tc_json report;
    const tc_json *results;
    tc_names by_reason = {arena};
    TC_TRY(tc_json_read(path, MAX_REPORT_BYTES, arena, &report, NULL, error));
    TC_TRY(tc_json_format(&report, error));
    TC_TRY(tc_json_require(&report, "summary", &results, error));
    TC_TRY(tc_json_require(&report, "cases", &results, error));
    TC_TRY(tc_json_expect(results, TC_JSON_ARRAY, error));
    for (int32_t i = 0; i < results->count; i++)
        TC_TRY(add_result(&results->items[i], &by_reason, failures, error));
    return TC_OK;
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
    cJSON *failures = cJSON_CreateArray();
    tc_status status = read_report(report_path, draft->arena, failures, error);
    if (status == TC_OK)
        append_failures(draft, failures);
    cJSON_Delete(failures);
    return status;
}
