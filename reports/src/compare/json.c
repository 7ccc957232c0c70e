/* A comparison as JSON, with a line for each top-level key, change and drift. */
#include "../json_tree.h"
#include "parts.h"

#include <math.h>

/* Appends `item` after `lead`, and frees it. */
static void emit(builder *b, tc_text *json, const char *lead, cJSON *item) {
    char *printed = cJSON_PrintUnformatted(item);
    b->exhausted |= !printed;
    tc_text_printf(json, "%s%s", lead, tc_or_empty(printed));
    cJSON_free(printed);
    cJSON_Delete(item);
    tc_arena_free(&b->strings);
}

static cJSON *build_entrant(builder *b, const tc_entrant *entrant) {
    cJSON *object = cJSON_CreateObject();
    put_text(b, object, "path", entrant->path);
    put_text(b, object, "backend", tc_or_empty(entrant->report->backend.name));
    put_integer(b, object, "cases", (int64_t)entrant->report->result_count);
    return object;
}

static cJSON *build_differences(builder *b, const tc_comparison *c) {
    const tc_fact *before = tc_facts_of(c->before->report, &b->strings);
    const tc_fact *after = tc_facts_of(c->after->report, &b->strings);
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < TC_FACT_COUNT; i++) {
        if (tc_same_text(before[i].value, after[i].value))
            continue;
        cJSON *object = put(b, list, NULL, cJSON_CreateObject());
        put_text(b, object, "name", before[i].name);
        put_text(b, object, "old", before[i].value);
        put_text(b, object, "new", after[i].value);
    }
    return list;
}

static cJSON *build_counts(builder *b, const tc_comparison *c) {
    cJSON *object = cJSON_CreateObject();
    for (tc_change_kind kind = 0; kind < TC_CHANGE_KIND_COUNT; kind++)
        put_integer(b, object, tc_change_names[kind].key, (int64_t)c->changes[kind].count);
    return object;
}

static cJSON *build_change(builder *b, const tc_change_name *name, const tc_change *change) {
    static const char *const effects[] = {
        [TC_WORSE] = "worse", [TC_BETTER] = "better", [TC_NEITHER] = "neither"};
    const tc_result *after = change->after;
    cJSON *object = cJSON_CreateObject();
    put_text(b, object, "kind", name->key);
    put_text(b, object, "effect", effects[name->effect]);
    put_text(b, object, change->before || after ? "id" : "subject", change->subject);
    put_text(b, object, "old", change->before ? tc_verdict_name(change->before->verdict) : NULL);
    put_text(b, object, "new", after ? tc_verdict_name(after->verdict) : NULL);
    put_text(b, object, "detail", change->detail);
    put_text(b, object, "repeat", after && after->failure ? after->failure->repeat : NULL);
    return object;
}

static void put_shares(builder *b, cJSON *parent, const char *key, tc_shares shares) {
    cJSON *object = put(b, parent, key, cJSON_CreateObject());
    put(b, object, "worst", cJSON_CreateNumber(shares.worst));
    put(b, object, "mean", cJSON_CreateNumber(shares.mean));
}

static cJSON *build_drift(builder *b, const tc_drift *drift) {
    cJSON *object = cJSON_CreateObject();
    put_text(b, object, "op", drift->op);
    put_text(b, object, "dtype", tc_dtype_name(drift->dtype));
    put_integer(b, object, "cases", (int64_t)drift->cases);
    put_shares(b, object, "old", drift->before);
    put_shares(b, object, "new", drift->after);
    put(b, object, "rise", cJSON_CreateNumber(drift->rise));
    put_text(b, object, "example", drift->example);
    return object;
}

tc_status tc_comparison_render(const tc_comparison *c, tc_text *json, tc_error *error) {
    static const char *const outcomes[] = {[TC_GATE_NO_WORSE] = "no-worse",
                                           [TC_GATE_WORSE] = "worse",
                                           [TC_GATE_UNRELATED] = "unrelated"};
    builder b = {0};
    tc_text_printf(json, "{\n\"format\": %d,\n\"outcome\": \"%s\",\n\"common\": %zu",
                   TC_COMPARISON_FORMAT, outcomes[tc_gate_of(c)], c->common);
    emit(&b, json, ",\n\"old\": ", build_entrant(&b, c->before));
    emit(&b, json, ",\n\"new\": ", build_entrant(&b, c->after));
    emit(&b, json, ",\n\"differences\": ", build_differences(&b, c));
    emit(&b, json, ",\n\"counts\": ", build_counts(&b, c));
    if (isfinite(c->max_drift))
        emit(&b, json, ",\n\"max_drift\": ", cJSON_CreateNumber(c->max_drift));
    tc_text_printf(json, ",\n\"measured\": %zu,\n\"changes\": [", c->measured);
    size_t written = 0;
    for (tc_change_kind kind = 0; kind < TC_CHANGE_KIND_COUNT; kind++)
        for (size_t i = 0; i < c->changes[kind].count; i++)
            emit(&b, json, written++ ? ",\n" : "\n",
                 build_change(&b, &tc_change_names[kind], &c->changes[kind].items[i]));
    tc_text_printf(json, "\n],\n\"drift\": [");
    for (size_t i = 0; i < c->drift_count; i++)
        emit(&b, json, i ? ",\n" : "\n", build_drift(&b, &c->drifts[i]));
    tc_text_printf(json, "\n]}\n");
    return b.exhausted ? tc_fail(error, "out of memory while writing the comparison") : TC_OK;
}
