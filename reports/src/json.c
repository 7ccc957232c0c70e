/* report.json: a line for each top-level key and for each case, so that grep and diff serve. */
#include "json_tree.h"
#include "layout.h"
#include "writers.h"

#include <string.h>

static void put_seconds(builder *b, cJSON *parent, double seconds) {
    put(b, parent, "seconds", cJSON_CreateRaw(tc_seconds_text(&b->strings, seconds)));
}

/* ---- A graph ---- */

static void put_life(builder *b, cJSON *node, const tc_drawn_life *life) {
    cJSON *object = put(b, node, "life", cJSON_CreateObject());
    put_integer(b, object, "born", life->born);
    put_integer(b, object, "may_free", life->may_free);
    put_integer(b, object, "must_free", life->must_free);
    put_flag(b, object, "observed", life->observed);
    if (life->freed)
        put_integer(b, object, "freed", life->freed);
}

static void put_node(builder *b, cJSON *nodes, const tc_drawn_node *node, const tc_box *box) {
    cJSON *object = put(b, nodes, NULL, cJSON_CreateObject());
    put_text(b, object, "name", tc_or_empty(node->name));
    put_text(b, object, "origin", tc_or_empty(node->origin));
    if (node->note_count)
        put_texts(b, object, "notes", node->notes, (size_t)node->note_count);
    put_flag(b, object, "undefined", node->undefined);
    put_flag(b, object, "at_fault", node->at_fault);
    put_life(b, object, &node->life);
    put(b, object, "box",
        cJSON_CreateIntArray((int[]){box->x, box->y, box->width, box->height}, 4));
    cJSON *next = put(b, object, "next", cJSON_CreateArray());
    for (int32_t i = 0; i < node->entry_count; i++) {
        cJSON *entry = put(b, next, NULL, cJSON_CreateObject());
        put_text(b, entry, "label", node->entries[i].label);
        if (node->entries[i].target >= 0)
            put_integer(b, entry, "node", node->entries[i].target);
        put_text(b, entry, "path", box->paths[i]);
    }
}

static void put_graph(builder *b, cJSON *entry, const tc_drawing *drawing) {
    tc_picture picture = tc_lay_out(drawing, &b->strings);
    cJSON *graph = put(b, entry, "graph", cJSON_CreateObject());
    put_text(b, graph, "omission", drawing->omission);
    put_integer(b, graph, "observed_until", drawing->observed_until);
    cJSON *steps = put(b, graph, "steps", cJSON_CreateArray());
    for (int32_t i = 0; i < drawing->step_count; i++) {
        cJSON *step = put(b, steps, NULL, cJSON_CreateArray());
        put_integer(b, step, NULL, drawing->steps[i].number);
        put_text(b, step, NULL, drawing->steps[i].label);
    }
    put(b, graph, "size", cJSON_CreateIntArray((int[]){picture.width, picture.height}, 2));
    cJSON *nodes = put(b, graph, "nodes", cJSON_CreateArray());
    for (int32_t i = 0; i < drawing->node_count; i++)
        put_node(b, nodes, &drawing->nodes[i], &picture.boxes[i]);
}

/* ---- A case ---- */

static void put_ops(builder *b, cJSON *entry, const tc_result *result) {
    cJSON *ops = put(b, entry, "ops", cJSON_CreateArray());
    for (size_t i = 0; i < result->use_count; i++) {
        const char *op = tc_or_empty(result->uses[i].op);
        size_t first = 0;
        while (strcmp(tc_or_empty(result->uses[first].op), op) != 0)
            first++;
        if (first == i)
            put_text(b, ops, NULL, op);
    }
}

static void put_uses(builder *b, cJSON *entry, const tc_result *result) {
    cJSON *uses = put(b, entry, "uses", cJSON_CreateArray()), *blamed = NULL;
    for (size_t i = 0; i < result->use_count; i++) {
        const tc_use *use = &result->uses[i];
        char *cell =
            tc_format(&b->strings, "%s:%s", tc_or_empty(use->op), tc_dtype_name(use->dtype));
        put_text(b, uses, NULL, cell);
        if (use->blamed) {
            blamed = blamed ? blamed : put(b, entry, "blamed", cJSON_CreateArray());
            put_text(b, blamed, NULL, cell);
        }
    }
}

/* In the order of `uses`, and ending with the last that has a budget. */
static void put_budgets(builder *b, cJSON *entry, const tc_result *result) {
    size_t count = result->use_count;
    while (count && !result->uses[count - 1].has_budget)
        count--;
    cJSON *shares = count ? put(b, entry, "budget_used", cJSON_CreateArray()) : NULL;
    for (const tc_use *use = result->uses; count--; use++)
        put(b, shares, NULL,
            use->has_budget ? cJSON_CreateNumber(use->budget_used) : cJSON_CreateNull());
}

static void put_modes(builder *b, cJSON *entry, const tc_result *result) {
    cJSON *modes = NULL;
    for (tc_mode mode = 0; mode < TC_MODE_COUNT; mode++) {
        if (result->modes[mode].ran) {
            modes = modes ? modes : put(b, entry, "modes", cJSON_CreateObject());
            put_text(b, modes, tc_mode_name(mode), tc_verdict_name(result->modes[mode].verdict));
        }
    }
}

static cJSON *build_case(builder *b, const tc_result *result, const tc_case_texts *texts) {
    cJSON *entry = cJSON_CreateObject();
    put_text(b, entry, "id", tc_or_empty(result->id));
    put_text(b, entry, "status", tc_verdict_name(result->verdict));
    put_ops(b, entry, result);
    put_text(b, entry, "message", tc_or_empty(result->message));
    put_uses(b, entry, result);
    put_budgets(b, entry, result);
    put_modes(b, entry, result);
    if (result->checked_by_sdk)
        put_text(b, entry, "checked_by", "sdk");
    if (result->elements)
        put_integer(b, entry, "elements", result->elements);
    if (result->blunt)
        put_integer(b, entry, "blunt", result->blunt);
    put_seconds(b, entry, result->seconds);
    if (result->verdict != TC_PASS) /* on every pass, it would be a third of the file */
        put_text(b, entry, "about", result->about);
    put_text(b, entry, "device", result->device);
    put_text(b, entry, "varies", result->varies);
    put_text(b, entry, "waiver", result->waiver);
    if (result->failure)
        tc_put_failure(b, entry, result->failure, texts);
    if (result->graph)
        put_graph(b, entry, result->graph);
    return entry;
}

/* ---- The run ---- */

static void put_summary(builder *b, cJSON *head, const tc_report *report) {
    static const char *const outcomes[] = {
        [TC_RUN_PASSED] = "passed", [TC_RUN_FAILED] = "failed", [TC_RUN_NOTHING] = "nothing"};
    put_text(b, head, "outcome", outcomes[tc_report_outcome(report)]);
    tc_summary summary = tc_summarize(report);
    cJSON *counts = put(b, head, "summary", cJSON_CreateObject());
    for (tc_verdict verdict = 0; verdict < TC_VERDICT_COUNT; verdict++)
        put_integer(b, counts, tc_verdict_name(verdict), (int64_t)summary.counts[verdict]);
}

static void put_backend(builder *b, cJSON *parent, const char *key, const tc_identity *backend) {
    cJSON *object = put(b, parent, key, cJSON_CreateObject());
    put_text(b, object, "name", tc_or_empty(backend->name));
    put_text(b, object, "version", backend->version);
    put_text(b, object, "device", backend->device);
    put_text(b, object, "driver", backend->driver);
    put_text(b, object, "profile", tc_profile_text(backend->profile));
    cJSON *relaxations = put(b, object, "relaxations", cJSON_CreateArray());
    for (int i = 0; i < TC_RELAXATION_COUNT; i++)
        if (backend->relaxations >> i & 1)
            put_text(b, relaxations, NULL, tc_relaxation_names[i]);
    put_integer(b, object, "abi_version", backend->abi_version);
    put(b, object, "simulated", cJSON_CreateBool(backend->simulated));
    put_texts(b, object, "unchecked", backend->unchecked, backend->unchecked_count);
}

static void put_waivers(builder *b, cJSON *head, const tc_report *report) {
    cJSON *waivers = put(b, head, "waivers", cJSON_CreateArray());
    for (size_t i = 0; i < report->waiver_count; i++) {
        cJSON *object = put(b, waivers, NULL, cJSON_CreateObject());
        put_text(b, object, "pattern", tc_or_empty(report->waivers[i].pattern));
        put_text(b, object, "reason", tc_or_empty(report->waivers[i].reason));
        put_integer(b, object, "matched", (int64_t)report->waivers[i].matched);
    }
}

static void put_sets(builder *b, cJSON *head, const tc_report *report) {
    put_text(b, head, "tier", report->tier);
    put_text(b, head, "conformance", tc_conformance_text(report, &b->strings));
    cJSON *sets = put(b, head, "sets", cJSON_CreateArray());
    for (size_t i = 0; i < report->set_count; i++) {
        const tc_set_result *set = &report->sets[i];
        cJSON *object = put(b, sets, NULL, cJSON_CreateObject());
        put_text(b, object, "name", set->name);
        put(b, object, "conforms", cJSON_CreateBool(report->tier && tc_set_is_met(set)));
        put_flag(b, object, "required", set->required);
        put_integer(b, object, "cases", (int64_t)set->cases);
        put_integer(b, object, "passed", (int64_t)set->passed);
        put_integer(b, object, "by_sdk", (int64_t)set->by_sdk);
        put_integer(b, object, "unsupported", (int64_t)set->unsupported);
        put_integer(b, object, "failed", (int64_t)set->failed);
        put_integer(b, object, "waived", (int64_t)set->waived);
        put_text(b, object, "obstacle", set->obstacle);
    }
}

static void put_missing_gradients(builder *b, cJSON *head, const tc_report *report) {
    cJSON *uses = put(b, head, "missing_gradients", cJSON_CreateArray());
    for (size_t i = 0; i < report->missing_gradient_count; i++) {
        const tc_missing_gradient *missing = &report->missing_gradients[i];
        for (tc_dtype dtype = 0; dtype < TC_DTYPE_COUNT; dtype++)
            if (missing->dtypes & TC_ONLY(dtype))
                put_text(b, uses, NULL,
                         tc_format(&b->strings, "%s:%s", missing->gradient, tc_dtype_name(dtype)));
    }
}

/* The text of each rule once, however many failures cite it. */
static void put_rules(builder *b, cJSON *head, const tc_report *report) {
    cJSON *rules = put(b, head, "rules", cJSON_CreateObject());
    for (size_t i = 0; i < report->result_count; i++) {
        const tc_failure *failure = report->results[i].failure;
        if (!failure || !failure->rule)
            continue;
        const char *rule = tc_printable_lines(&b->strings, failure->rule);
        if (!cJSON_GetObjectItemCaseSensitive(rules, rule))
            put_text(b, rules, rule, failure->rule_text);
    }
}

static void put_selection(builder *b, cJSON *head, const tc_selection *selection) {
    if (!selection->digest)
        return;
    cJSON *object = put(b, head, "selection", cJSON_CreateObject());
    put_integer(b, object, "cases", (int64_t)selection->cases);
    put_text(b, object, "digest", selection->digest);
    put_text(b, object, "tier", selection->tier);
    put_integer(b, object, "shard", selection->shard);
    put_integer(b, object, "shards", selection->shards);
}

static void put_parts(builder *b, cJSON *head, const tc_report *report) {
    cJSON *parts = report->part_count ? put(b, head, "parts", cJSON_CreateArray()) : NULL;
    for (size_t i = 0; i < report->part_count; i++) {
        cJSON *object = put(b, parts, NULL, cJSON_CreateObject());
        put_text(b, object, "command", report->parts[i].command);
        put_text(b, object, "started", report->parts[i].started);
        put_seconds(b, object, report->parts[i].seconds);
    }
}

static cJSON *build_head(builder *b, const tc_report *report) {
    cJSON *head = cJSON_CreateObject();
    put_integer(b, head, "format", TC_REPORT_FORMAT);
    put_summary(b, head, report);
    put_text(b, head, "partial", report->partial);
    put_sets(b, head, report);
    put_missing_gradients(b, head, report);
    put_backend(b, head, "backend", &report->backend);
    if (report->option_count)
        put_texts(b, head, "options", report->options, report->option_count);
    cJSON *suite = put(b, head, "suite", cJSON_CreateObject());
    put_text(b, suite, "version", report->suite_version);
    put_text(b, suite, "digest", report->suite_digest);
    put_selection(b, head, &report->selection);
    put_text(b, head, "command", report->command);
    put_text(b, head, "started", report->started);
    put_seconds(b, head, report->seconds);
    put_parts(b, head, report);
    if (report->repeat > 1)
        put_integer(b, head, "repeat", report->repeat);
    put_waivers(b, head, report);
    put_texts(b, head, "errors", report->errors, report->error_count);
    put_rules(b, head, report);
    if (report->bench) {
        cJSON *bench = put(b, head, "bench", cJSON_CreateObject());
        cJSON *backends = put(b, bench, "backends", cJSON_CreateArray());
        for (size_t i = 0; i < report->bench->backend_count; i++)
            put_backend(b, backends, NULL, &report->bench->backends[i]);
        tc_put_bench(b, bench, report->bench);
    }
    return head;
}

/* ---- The file ---- */

static void print(builder *b, const cJSON *item, tc_text *json) {
    char *printed = cJSON_PrintUnformatted(item);
    if (printed)
        tc_text_append(json, printed, strlen(printed));
    else
        b->exhausted = true;
    cJSON_free(printed);
}

static void release(builder *b, cJSON *tree) {
    cJSON_Delete(tree);
    tc_arena_free(&b->strings);
}

tc_status tc_json_render(const tc_report *report, tc_text *json, tc_error *error) {
    builder b = {0};
    tc_arena lasting = {0};
    tc_case_texts texts = tc_gather_case_texts(report->results, report->result_count, &lasting);
    tc_text_printf(json, "{\n");
    cJSON *head = build_head(&b, report), *member;
    tc_put_case_texts(&b, head, &texts);
    cJSON_ArrayForEach(member, head) {
        tc_text_printf(json, "\"%s\": ", member->string);
        print(&b, member, json);
        tc_text_printf(json, ",\n");
    }
    release(&b, head);

    tc_text_printf(json, "\"cases\": [");
    for (size_t i = 0; i < report->result_count; i++) {
        tc_text_printf(json, i ? ",\n" : "\n");
        cJSON *entry = build_case(&b, &report->results[i], &texts);
        print(&b, entry, json);
        release(&b, entry);
    }
    tc_text_printf(json, "\n]}\n");
    tc_arena_free(&lasting);
    return b.exhausted ? tc_fail(error, "out of memory while writing report.json") : TC_OK;
}

tc_status tc_json_render_results(const tc_result *results, size_t count, tc_text *json,
                                 tc_error *error) {
    builder b = {0};
    cJSON *object = cJSON_CreateObject();
    put_rules(&b, object, &(tc_report){.results = results, .result_count = count});
    tc_case_texts texts = tc_gather_case_texts(results, count, &b.strings);
    tc_put_case_texts(&b, object, &texts);
    cJSON *cases = put(&b, object, "cases", cJSON_CreateArray());
    for (size_t i = 0; i < count; i++)
        put(&b, cases, NULL, build_case(&b, &results[i], &texts));
    print(&b, object, json);
    release(&b, object);
    return b.exhausted ? tc_fail(error, "out of memory while writing a result") : TC_OK;
}
