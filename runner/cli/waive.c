/* `known-failures`: the first version of that file, from a report. */
#include "cli/cli.h"

#include <cJSON.h>

enum { MAX_REPORT_BYTES = 512 << 20 };

/* Failures share an entry if they share a reason: the one they had, or else their diagnosis. */
static const char *reason_for(tc_arena *arena, const tc_json *result) {
    const tc_json *failure = tc_json_get(result, "failure");
    const char *words[] = {NULL, "failure", "of the spec"};
    tc_error ignored;
    tc_json_string(tc_json_get(result, "waiver"), &words[0], &ignored);
    tc_json_string(tc_json_get(failure, "diagnosis"), &words[1], &ignored);
    tc_json_string(tc_json_get(failure, "rule"), &words[2], &ignored);
    return words[0] ? words[0]
                    : tc_format(arena, "Not yet explained: %s, rule %s", words[1], words[2]);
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

/* One glob a line, so that the file reads well in a diff. */
static void print_string(const char *before, const cJSON *string, const char *after) {
    char *quoted = cJSON_PrintUnformatted(string);
    printf("%s%s%s", before, quoted ? quoted : "", after);
    cJSON_free(quoted);
}

int tc_waive_command(tc_command *command) {
    if (command->operands.count != 1)
        return tc_complain(TC_EXIT_USAGE, "known-failures takes the path of one report.json");
    cJSON *failures = cJSON_CreateArray();
    tc_error error;
    if (read_report(command->operands.items[0], command->arena, failures, &error) != TC_OK) {
        cJSON_Delete(failures);
        return tc_complain(TC_EXIT_USAGE, "%s", error.message);
    }
    printf("{\"format\": 1, \"failures\": [\n");
    for (const cJSON *entry = failures->child; entry; entry = entry->next) {
        print_string("  {\"reason\": ", entry->child, ",\n   \"cases\": [\n");
        for (const cJSON *glob = entry->child->next->child; glob; glob = glob->next)
            print_string("     ", glob, glob->next ? ",\n" : "]}");
        printf("%s\n", entry->next ? "," : "");
    }
    printf("]}\n");
    cJSON_Delete(failures);
    return TC_EXIT_PASSED;
}
