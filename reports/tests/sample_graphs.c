#include "sample_graphs.h"

#include <stdio.h>

#define ENTRIES(...)                                                                               \
    .entries = (tc_drawn_entry[]){__VA_ARGS__},                                                    \
    .entry_count = TC_COUNT(((tc_drawn_entry[]){__VA_ARGS__}))

/* It has every kind of entry and of life. */
static const tc_drawing leak = {
    "Only 6 of 9 nodes are shown.",
    (tc_drawn_node[]){
        {"ExpGradNode", "step 9: w", ENTRIES({"0: …", TC_LEFT_OUT}), .life = {9, 9, 9}},
        {"nodes of create_graph", "step 3", ENTRIES({"?", 3}), .undefined = true,
         .life = {3, 4, 7, true, 4}},
        {"MultiplyGradNode", "step 2: y", (const char *[]){"saves a, a", "hook h"},
         ENTRIES({"0", 3}, {"1", 3}), .note_count = 2, .at_fault = true, .life = {2, 7, 7, true}},
        {"AddGradNode", "step 1: a", ENTRIES({"0: null", TC_NULL_ENTRY}, {"1", 5}),
         .life = {1, 7, 7, true, 4}},
        {"GradNodeAccumulation", "leaf c", ENTRIES({"0: null", TC_NULL_ENTRY}),
         .life = {1, 4, 4, true, 7}},
        {"GradNodeAccumulation", "leaf x", ENTRIES({"0: null", TC_NULL_ENTRY}),
         .life = {1, 9, 9, true}}},
    (tc_drawn_step[]){
        {1, "add"}, {2, "multiply"}, {3, "grad"}, {4, "release g"}, {7, "release y"}, {9, "exp"}},
    .node_count = 6,
    .step_count = 6,
    .observed_until = 7};

static tc_drawing *blank(int32_t count, const char *label, tc_arena *arena) {
    tc_drawing drawing = {.nodes = TC_NEW(arena, tc_drawn_node, count),
                          .steps = TC_NEW(arena, tc_drawn_step, 1),
                          .node_count = count,
                          .step_count = 1,
                          .observed_until = 1};
    drawing.steps[0] = (tc_drawn_step){1, label};
    for (int32_t i = 0; i < count; i++)
        drawing.nodes[i] = (tc_drawn_node){label, label, .life = {1, 1, 1}};
    return tc_arena_copy(arena, &drawing, sizeof drawing);
}

/* Boxes of many sizes in full rows, with edges that skip them. The fault is in the middle. */
static tc_drawing *tangle(tc_arena *arena) {
    enum { COUNT = 40 };
    tc_drawing *drawing = blank(COUNT, "N", arena);
    for (int32_t i = 0; i < COUNT; i++) {
        tc_drawn_node *node = &drawing->nodes[i];
        node->origin = tc_format(arena, "%0*d", 1 + i * 7 % 23, i);
        for (int32_t j = 0; j < i % 3; j++)
            TC_PUSH(arena, node->notes, node->note_count, "note");
        for (int32_t j = 0; j < i % 5 && i < COUNT - 1; j++)
            TC_PUSH(arena, node->entries, node->entry_count,
                    ((tc_drawn_entry){"e", i + 1 + (i * 11 + j * 17) % (COUNT - 1 - i)}));
    }
    drawing->nodes[COUNT / 2].at_fault = true;
    return drawing;
}

void tc_sample_graphs(tc_report *report, const char *hostile, tc_arena *arena) {
    static const tc_failure failure = {"leak", 7, .rule = "A16", .rule_text = "Mind `grad_fn`."};
    hostile = tc_format(arena, "%s \\N\\G\\l\\\\ {a|b}", hostile); /* and what DOT would act on */
    tc_drawing *named = blank(1, hostile, arena);
    named->omission = hostile;
    TC_PUSH(arena, named->nodes->notes, named->nodes->note_count, hostile);
    TC_PUSH(arena, named->nodes->entries, named->nodes->entry_count,
            ((tc_drawn_entry){hostile, TC_NULL_ENTRY}));
    const tc_result results[] = {
        {"leak", .verdict = TC_FAIL, .message = "y is alive", .failure = &failure, .graph = &leak},
        {"tangle", .graph = tangle(arena)},
        {hostile, .graph = named}};
    report->results = tc_arena_copy(arena, results, sizeof results);
    report->result_count = TC_COUNT(results);
}

static tc_status write_file(const char *path, const tc_text *text, tc_error *error) {
    FILE *file = fopen(path, "w");
    if (!file)
        return tc_fail(error, "cannot create %s", path);
    fputs(text->data, file);
    return fclose(file) == 0 ? TC_OK : tc_fail(error, "cannot write %s", path);
}

tc_status tc_write_sample_graphs(const tc_report *report, const char *directory, tc_arena *arena,
                                 tc_error *error) {
    for (size_t i = 0; i < report->result_count; i++) {
        const tc_result *result = &report->results[i];
        if (!result->graph)
            continue;
        tc_text dot = {arena}, svg = {arena};
        tc_append_dot(&dot, result->graph, result->id);
        tc_append_svg(&svg, result->graph, result->id);
        TC_TRY(write_file(tc_format(arena, "%s/%zu.dot", directory, i), &dot, error));
        TC_TRY(write_file(tc_format(arena, "%s/%zu.svg", directory, i), &svg, error));
    }
    return TC_OK;
}
