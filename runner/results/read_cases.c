/* The cases of a report. */
#include "results/reader.h"

#include <string.h>

/* ---- A graph. Its layout is left, since the writer makes the same one again. ---- */

enum { MOST_NODES = 1000 };

static int32_t read_target(reader *r, const tc_json *entry, const char *label, int32_t own,
                           int32_t node_count) {
    const tc_json *node = tc_json_get(entry, "node");
    int64_t target = strstr(label, "null") ? TC_NULL_ENTRY : TC_LEFT_OUT;
    return went_well(r, tc_json_integer(node, own + 1, node_count - 1, &target, next_error(r)))
               ? (int32_t)target
               : TC_LEFT_OUT;
}

static tc_drawn_node read_node(reader *r, const tc_json *nodes, int32_t own) {
    const tc_json *json = &nodes->items[own];
    const tc_json *life = object_at(r, json, "life");
    const tc_json *next = list_at(r, json, "next", TC_JSON_OBJECT);
    size_t note_count;
    tc_drawn_node node = {
        .name = as_text(r, required(r, json, "name")),
        .origin = as_text(r, required(r, json, "origin")),
        .notes = texts_at(r, json, "notes", &note_count),
        .entries = TC_NEW(r->arena, tc_drawn_entry, next->count),
        .entry_count = next->count,
        .undefined = flag_at(r, json, "undefined"),
        .at_fault = flag_at(r, json, "at_fault"),
        .life = {step_at(r, life, "born"), step_at(r, life, "may_free"),
                 step_at(r, life, "must_free"), flag_at(r, life, "observed"),
                 step_at(r, life, "freed")},
    };
    node.note_count = (int32_t)note_count;
    for (int32_t i = 0; i < next->count; i++) {
        const char *label = as_text(r, required(r, &next->items[i], "label"));
        if (label)
            node.entries[i] =
                (tc_drawn_entry){label, read_target(r, &next->items[i], label, own, nodes->count)};
    }
    return node;
}

static const tc_drawing *read_graph(reader *r, const tc_json *json) {
    if (!json)
        return NULL;
    const tc_json *nodes = list_at(r, json, "nodes", TC_JSON_OBJECT);
    const tc_json *steps = list_at(r, json, "steps", TC_JSON_ARRAY);
    tc_drawing *graph = TC_NEW(r->arena, tc_drawing, 1);
    *graph = (tc_drawing){text_at(r, json, "omission"),
                          TC_NEW(r->arena, tc_drawn_node, nodes->count),
                          TC_NEW(r->arena, tc_drawn_step, steps->count),
                          nodes->count,
                          steps->count,
                          step_at(r, json, "observed_until")};
    if (nodes->count > MOST_NODES)
        went_well(r,
                  tc_json_fail(nodes, next_error(r), "a graph has at most %d nodes", MOST_NODES));
    for (int32_t i = 0; i < nodes->count; i++)
        graph->nodes[i] = read_node(r, nodes, i);
    for (int32_t i = 0; i < steps->count; i++) {
        const tc_json *pair = &steps->items[i];
        if (pair->count == 2)
            graph->steps[i] = (tc_drawn_step){(int32_t)as_count(r, &pair->items[0], INT32_MAX),
                                              as_text(r, &pair->items[1])};
        else
            went_well(r, tc_json_fail(pair, next_error(r), "a step is a number and a label"));
    }
    return graph;
}

/* ---- A failure ---- */

static const tc_error_map *read_map(reader *r, const tc_json *json) {
    if (!json)
        return NULL;
    const tc_json *list = list_at(r, json, "axes", TC_JSON_OBJECT);
    tc_map_axis *axes = TC_NEW(r->arena, tc_map_axis, list->count);
    for (int32_t d = 0; d < list->count; d++)
        axes[d] = (tc_map_axis){as_text(r, required(r, &list->items[d], "name")),
                                count_at(r, &list->items[d], "size"),
                                as_text(r, required(r, &list->items[d], "bins"))};
    tc_error_map *map = TC_NEW(r->arena, tc_error_map, 1);
    *map = (tc_error_map){axes, (size_t)list->count,
                          (int32_t)as_count(r, tc_json_get(json, "down"), list->count - 1),
                          (int32_t)as_count(r, tc_json_get(json, "across"), list->count - 1)};
    map->rows = texts_at(r, json, "rows", &map->row_count);
    return map;
}

static const tc_reproducer *read_reproducer(reader *r, const tc_json *json, const tc_json *report) {
    if (!json)
        return NULL;
    const tc_json *places = list_at(r, json, "texts", TC_JSON_NUMBER);
    const tc_json *texts =
        places->count ? of_kind(r, required(r, report, "case_texts"), TC_JSON_ARRAY) : NULL;
    tc_reproducer *reproducer = TC_NEW(r->arena, tc_reproducer, 1);
    for (int32_t i = 0; texts && i < places->count; i++) {
        int64_t place = as_count(r, &places->items[i], texts->count - 1);
        if (r->status == TC_OK)
            TC_PUSH(r->arena, reproducer->texts, reproducer->text_count,
                    as_text(r, &texts->items[place]));
    }
    reproducer->files = texts_at(r, json, "files", &reproducer->file_count);
    return reproducer;
}

static const tc_mismatch *read_mismatch(reader *r, const tc_json *json) {
    if (!json)
        return NULL;
    tc_mismatch *mismatch = TC_NEW(r->arena, tc_mismatch, 1);
    *mismatch = (tc_mismatch){.output = text_at(r, json, "output"),
                              .index = text_at(r, json, "index"),
                              .expected = text_at(r, json, "expected"),
                              .actual = text_at(r, json, "actual"),
                              .allowed = text_at(r, json, "allowed"),
                              .wrong = count_at(r, json, "wrong"),
                              .total = count_at(r, json, "total"),
                              .where = text_at(r, json, "where"),
                              .map = read_map(r, object_at(r, json, "map"))};
    return mismatch;
}

static const tc_failure *read_failure(reader *r, const tc_json *json, const tc_json *report) {
    if (!json)
        return NULL;
    tc_failure *failure = TC_NEW(r->arena, tc_failure, 1);
    *failure = (tc_failure){.diagnosis = text_at(r, json, "diagnosis"),
                            .step = step_at(r, json, "step"),
                            .call = text_at(r, json, "call"),
                            .rule = text_at(r, json, "rule"),
                            .mismatch = read_mismatch(r, object_at(r, json, "mismatch")),
                            .log = text_at(r, json, "log"),
                            .repeat = text_at(r, json, "repeat")};
    failure->reproducer = read_reproducer(r, object_at(r, json, "reproducer"), report);
    if (failure->rule)
        failure->rule_text = text_at(r, object_at(r, report, "rules"), failure->rule);
    return failure;
}

/* ---- A case ---- */

static tc_verdict read_verdict(reader *r, const tc_json *status) {
    const char *names[TC_VERDICT_COUNT + 1] = {0};
    for (tc_verdict verdict = 0; verdict < TC_VERDICT_COUNT; verdict++)
        names[verdict] = tc_verdict_name(verdict);
    return (tc_verdict)as_choice(r, status, "status", names);
}

tc_use tc_read_use(reader *r, const tc_json *cell) {
    const char *colon = strrchr(cell->text, ':');
    for (tc_dtype dtype = TC_UNDEFINED; colon && dtype < TC_DTYPE_COUNT; dtype++)
        if (strcmp(colon + 1, tc_dtype_name(dtype)) == 0)
            return (tc_use){tc_format(r->arena, "%.*s", (int)(colon - cell->text), cell->text),
                            dtype};
    went_well(r, tc_json_fail(cell, next_error(r), "\"%.80s\" is not op:dtype", cell->text));
    return (tc_use){""};
}

static void read_budget(reader *r, const tc_json *share, tc_use *use) {
    use->has_budget = share->kind != TC_JSON_NULL && of_kind(r, share, TC_JSON_NUMBER);
    use->budget_used = use->has_budget ? strtod(share->text, NULL) : 0;
    if (use->budget_used < 0 || use->budget_used > TC_MOST_BUDGET_USED)
        went_well(r, tc_json_fail(share, next_error(r), "a share of the budget is from 0 to %d",
                                  TC_MOST_BUDGET_USED));
}

static void read_uses(reader *r, const tc_json *json, tc_result *result) {
    const tc_json *cells = list_at(r, json, "uses", TC_JSON_STRING);
    const tc_json *blamed = list_at(r, json, "blamed", TC_JSON_STRING);
    const tc_json *shares = of_kind(r, tc_json_get(json, "budget_used"), TC_JSON_ARRAY);
    tc_use *uses = TC_NEW(r->arena, tc_use, cells->count);
    for (int32_t i = 0; i < cells->count; i++) {
        uses[i] = tc_read_use(r, &cells->items[i]);
        if (shares && i < shares->count)
            read_budget(r, &shares->items[i], &uses[i]);
        for (int32_t j = 0; j < blamed->count; j++)
            uses[i].blamed |= strcmp(blamed->items[j].text, cells->items[i].text) == 0;
    }
    result->uses = uses;
    result->use_count = (size_t)cells->count;
}

static tc_result read_result(reader *r, const tc_json *json, const tc_json *report) {
    tc_result result = {.id = as_text(r, required(r, json, "id"))};
    result.verdict = read_verdict(r, required(r, json, "status"));
    result.about = text_at(r, json, "about");
    result.message = text_at(r, json, "message");
    result.message = result.message && *result.message ? result.message : NULL;
    result.waiver = text_at(r, json, "waiver");
    result.checked_by_sdk = text_at(r, json, "checked_by");
    result.elements = count_at(r, json, "elements");
    result.blunt = count_at(r, json, "blunt");
    result.seconds = number_at(r, json, "seconds");
    result.varies = text_at(r, json, "varies");
    result.device = text_at(r, json, "device");
    result.failure = read_failure(r, object_at(r, json, "failure"), report);
    result.graph = read_graph(r, object_at(r, json, "graph"));
    read_uses(r, json, &result);
    for (tc_mode mode = 0; mode < TC_MODE_COUNT; mode++) {
        const tc_json *status = tc_json_get(object_at(r, json, "modes"), tc_mode_name(mode));
        result.modes[mode] = (tc_mode_result){status != NULL, read_verdict(r, status)};
    }
    return result;
}

tc_status tc_results_from_json(const tc_json *json, tc_arena *arena, tc_report *report,
                               tc_error *error) {
    reader r = {arena, error};
    required(&r, json, "cases");
    const tc_json *cases = list_at(&r, json, "cases", TC_JSON_OBJECT);
    tc_result *results = TC_NEW(arena, tc_result, cases->count);
    for (int32_t i = 0; i < cases->count && r.status == TC_OK; i++)
        results[i] = read_result(&r, &cases->items[i], json);
    report->results = results;
    report->result_count = (size_t)cases->count;
    return r.status;
}
