/* What a report says of its run as a whole. */
#include "loader/suite.h"
#include "results/reader.h"

#include <string.h>
#include <sys/stat.h>

static tc_identity read_backend(reader *r, const tc_json *json) {
    const char *names[TC_RELAXATION_COUNT + 1] = {0};
    for (int i = 0; i < TC_RELAXATION_COUNT; i++)
        names[i] = tc_relaxation_names[i];
    bool precise =
        as_choice(r, tc_json_get(json, "profile"), "profile", TC_KEYS("standard", "precise"));
    tc_identity backend = {.name = text_at(r, json, "name"),
                           .version = text_at(r, json, "version"),
                           .device = text_at(r, json, "device"),
                           .driver = text_at(r, json, "driver"),
                           .profile = precise ? TC_PROFILE_PRECISE : TC_PROFILE_STANDARD,
                           .abi_version = (uint32_t)step_at(r, json, "abi_version"),
                           .simulated = flag_at(r, json, "simulated")};
    backend.unchecked = texts_at(r, json, "unchecked", &backend.unchecked_count);
    const tc_json *relaxations = list_at(r, json, "relaxations", TC_JSON_STRING);
    for (int32_t i = 0; i < relaxations->count; i++)
        backend.relaxations |= 1U << as_choice(r, &relaxations->items[i], "relaxation", names);
    return backend;
}

static const char *read_tier(reader *r, const tc_json *json) {
    const tc_json *tier = tc_json_get(json, "tier");
    return tier ? tc_tier_names[as_choice(r, tier, "tier", tc_tier_names)] : NULL;
}

/* A report without the key names its shard only in its command. */
static tc_selection selection_in(const char *command) {
    tc_selection selection = {.shard = 1, .shards = 1};
    for (const char *at = command; at && (at = strstr(at, " --shard")); at++) {
        char *end;
        long shard = strtol(at + strlen(" --shard") + (at[strlen(" --shard")] == '='), &end, 10);
        long shards = *end == '/' ? strtol(end + 1, NULL, 10) : 0;
        if (shard >= 1 && shard <= shards && shards <= INT32_MAX)
            selection = (tc_selection){.shard = shard, .shards = shards};
    }
    return selection;
}

/* A report without the key says so only among its errors. */
static const char *partial_among(const char *const *errors, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (*errors[i] >= '1' && *errors[i] <= '9' && strstr(errors[i], " cases did not run"))
            return errors[i];
    return NULL;
}

static tc_selection read_selection(reader *r, const tc_json *json) {
    int64_t shard = 1;
    int64_t shards = 1;
    went_well(r,
              tc_json_integer(required(r, json, "shards"), 1, INT32_MAX, &shards, next_error(r)));
    went_well(r, tc_json_integer(required(r, json, "shard"), 1, shards, &shard, next_error(r)));
    return (tc_selection){(size_t)count_at(r, json, "cases"),
                          as_text(r, required(r, json, "digest")), read_tier(r, json), shard,
                          shards};
}

static void read_waivers(reader *r, const tc_json *list, tc_report *report) {
    tc_waiver *waivers = TC_NEW(r->arena, tc_waiver, list->count);
    for (int32_t i = 0; i < list->count; i++)
        waivers[i] = (tc_waiver){as_text(r, required(r, &list->items[i], "pattern")),
                                 as_text(r, required(r, &list->items[i], "reason")),
                                 (size_t)count_at(r, &list->items[i], "matched")};
    report->waivers = waivers;
    report->waiver_count = (size_t)list->count;
}

static void read_sets(reader *r, const tc_json *list, tc_report *report) {
    tc_set_result *sets = TC_NEW(r->arena, tc_set_result, list->count);
    for (int32_t i = 0; i < list->count; i++) {
        const tc_json *set = &list->items[i];
        sets[i] = (tc_set_result){.name = as_text(r, required(r, set, "name")),
                                  .required = flag_at(r, set, "required"),
                                  .cases = (size_t)count_at(r, set, "cases"),
                                  .passed = (size_t)count_at(r, set, "passed"),
                                  .unsupported = (size_t)count_at(r, set, "unsupported"),
                                  .failed = (size_t)count_at(r, set, "failed"),
                                  .waived = (size_t)count_at(r, set, "waived"),
                                  .by_sdk = (size_t)count_at(r, set, "by_sdk"),
                                  .obstacle = text_at(r, set, "obstacle")};
    }
    report->sets = sets;
    report->set_count = (size_t)list->count;
}

static void read_missing_gradients(reader *r, const tc_json *list, tc_report *report) {
    tc_missing_gradient *missing = TC_NEW(r->arena, tc_missing_gradient, list->count);
    size_t count = 0;
    for (int32_t i = 0; i < list->count; i++) {
        tc_use use = tc_read_use(r, &list->items[i]);
        const tc_op *op = tc_op_find(use.op);
        if (count == 0 || strcmp(missing[count - 1].gradient, use.op) != 0)
            missing[count++] =
                (tc_missing_gradient){op && op->forward ? op->forward->name : use.op, use.op};
        missing[count - 1].dtypes |= use.dtype == TC_UNDEFINED ? 0 : TC_ONLY(use.dtype);
    }
    report->missing_gradients = missing;
    report->missing_gradient_count = count;
}

static void read_parts(reader *r, const tc_json *list, tc_report *report) {
    tc_part *parts = TC_NEW(r->arena, tc_part, list->count);
    for (int32_t i = 0; i < list->count; i++)
        parts[i] = (tc_part){text_at(r, &list->items[i], "command"),
                             text_at(r, &list->items[i], "started"),
                             number_at(r, &list->items[i], "seconds")};
    report->parts = parts;
    report->part_count = (size_t)list->count;
}

tc_status tc_report_from_json(const tc_json *json, tc_arena *arena, tc_report *report,
                              tc_error *error) {
    TC_TRY(tc_json_format(json, error));
    if (!tc_json_get(json, "summary"))
        return tc_json_fail(json, error, "\"summary\" is missing, so this is no report");
    reader r = {arena, error};
    const tc_json *suite = object_at(&r, json, "suite");
    const tc_json *selection = object_at(&r, json, "selection");
    *report = (tc_report){.suite_version = text_at(&r, suite, "version"),
                          .suite_digest = text_at(&r, suite, "digest"),
                          .command = text_at(&r, json, "command"),
                          .started = text_at(&r, json, "started"),
                          .seconds = number_at(&r, json, "seconds"),
                          .backend = read_backend(&r, object_at(&r, json, "backend")),
                          .repeat = step_at(&r, json, "repeat"),
                          .tier = read_tier(&r, json),
                          .partial = text_at(&r, json, "partial")};
    report->selection = selection ? read_selection(&r, selection) : selection_in(report->command);
    report->options = texts_at(&r, json, "options", &report->option_count);
    report->errors = texts_at(&r, json, "errors", &report->error_count);
    if (!report->partial)
        report->partial = partial_among(report->errors, report->error_count);
    read_waivers(&r, list_at(&r, json, "waivers", TC_JSON_OBJECT), report);
    read_sets(&r, list_at(&r, json, "sets", TC_JSON_OBJECT), report);
    read_missing_gradients(&r, list_at(&r, json, "missing_gradients", TC_JSON_STRING), report);
    read_parts(&r, list_at(&r, json, "parts", TC_JSON_OBJECT), report);
    TC_TRY(r.status);
    return tc_results_from_json(json, arena, report, error);
}

tc_status tc_read_report(const char *path, tc_arena *arena, tc_filed_report *filed,
                         tc_error *error) {
    struct stat info;
    bool is_folder = stat(path, &info) == 0 && S_ISDIR(info.st_mode);
    const char *joint = is_folder && path[strlen(path) - 1] != '/' ? "/" : "";
    *filed = (tc_filed_report){is_folder ? tc_format(arena, "%s%sreport.json", path, joint) : path};
    tc_json root;
    TC_TRY(tc_json_read(filed->path, TC_MAX_REPORT_BYTES, arena, &root, NULL, error));
    filed->has_timings = tc_json_get(&root, "bench");
    return tc_report_from_json(&root, arena, &filed->report, error);
}
