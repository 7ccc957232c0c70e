/* What a drawing says about each node and step. */
#include "judge/drawing.h"

#include <tc/vjp.h>

#include <stdlib.h>

enum { MOST_NAMES = 3, FIRST_ENTRIES = 4, MOST_ENTRIES = 8 };

typedef struct artist {
    const tc_case *loaded;
    const tc_evidence *evidence;
    tc_arena *arena, scratch;
    tc_excerpt excerpt;
    tc_values hooks; /* all of the case: a node's own list loses those that are removed */
} artist;

/* ---- Words ---- */

/* "a, b, c and 7 more". Starts as {{arena}}. */
typedef struct name_list {
    tc_text text;
    int32_t count;
} name_list;

static void add_name(name_list *list, const char *name) {
    if (list->count++ < MOST_NAMES)
        tc_text_printf(&list->text, "%s%s", list->count > 1 ? ", " : "", name);
}

static const char *listed(const artist *a, const char *opening, name_list *list) {
    if (list->count > MOST_NAMES)
        tc_text_printf(&list->text, " and %d more", list->count - MOST_NAMES);
    return tc_format(a->arena, "%s %s", opening, tc_text_string(&list->text));
}

static void add_note(const artist *a, tc_drawn_node *drawn, const char *note) {
    TC_PUSH(a->arena, drawn->notes, drawn->note_count, note);
}

static bool is_in(const tc_tensor *tensor, const tc_saved *saved) {
    return tc_symbol_of(tensor)->tensor->elements == saved->elements;
}

/* Elements that an in-place call overwrites go by the name of its output. */
static const char *saved_name(const tc_model_node *node, const tc_saved *saved) {
    if (!saved->elements)
        return saved->kept == node->copies ? "a copy" : "perhaps an attribute";
    for (int32_t i = 0; i < node->output_count; i++)
        if (is_in(node->outputs[i], saved))
            return tc_value_of(node->outputs[i])->name;
    for (int32_t i = 0; i < node->call->input_count; i++)
        for (int32_t j = 0; j < node->call->inputs[i].count; j++)
            if (is_in(node->call->inputs[i].tensors[j], saved))
                return tc_value_of(node->call->inputs[i].tensors[j])->name;
    return "a tensor";
}

static void describe(artist *a, const tc_model_node *node, tc_drawn_node *drawn) {
    name_list outputs = {{&a->scratch}}, saved = outputs, hooks = outputs;
    for (int32_t i = 0; i < node->output_count; i++)
        add_name(&outputs, tc_value_of(node->outputs[i])->name);
    for (int32_t i = 0; i < node->saved_count; i++)
        add_name(&saved, i < MOST_NAMES ? saved_name(node, &node->saved[i]) : "");
    for (int32_t i = 0; i < a->hooks.count; i++)
        if (tc_symbol_of(a->hooks.items[i])->hook->node == node)
            add_name(&hooks, a->hooks.items[i]->name);
    drawn->name = tc_node_name(node->call ? tc_op_find(node->call->op) : NULL, a->arena);
    drawn->origin = listed(
        a, node->call ? tc_format(&a->scratch, "step %d:", node->step + 1) : "leaf", &outputs);
    if (saved.count)
        add_note(a, drawn, listed(a, "saves", &saved));
    if (hooks.count)
        add_note(a, drawn, listed(a, hooks.count > 1 ? "hooks" : "hook", &hooks));
}

/* ---- Entries ---- */

static int32_t position_of(const artist *a, const tc_model_node *node) {
    node = tc_drawn_as(a->loaded, node);
    for (int32_t i = 0; i < a->excerpt.count; i++)
        if (a->excerpt.nodes[i] == node)
            return i;
    return node ? TC_LEFT_OUT : TC_NULL_ENTRY;
}

static bool leads_to(const tc_drawn_node *drawn, int32_t target) {
    for (int32_t i = 0; i < drawn->entry_count; i++)
        if (drawn->entries[i].target == target)
            return true;
    return false;
}

static void add_entry(const artist *a, tc_drawn_node *drawn, const char *label, int32_t target) {
    TC_PUSH(a->arena, drawn->entries, drawn->entry_count, ((tc_drawn_entry){label, target}));
}

/* A long list keeps its first few entries, its last, and the first that leads to each drawn node.
 */
static void draw_entries(const artist *a, const tc_model_node *node, tc_drawn_node *drawn) {
    int32_t undrawn = 0;
    for (int32_t i = 0; i < node->edge_count; i++) {
        int32_t target = position_of(a, node->edges[i].node);
        if (node->edge_count > MOST_ENTRIES && i >= FIRST_ENTRIES && i < node->edge_count - 1 &&
            (target < 0 || leads_to(drawn, target)))
            continue;
        if (undrawn < i)
            add_entry(a, drawn, "…", TC_LEFT_OUT);
        const char *suffix = target == TC_NULL_ENTRY ? ": null"
                             : target == TC_LEFT_OUT ? ": …"
                                                     : "";
        add_entry(a, drawn, tc_format(a->arena, "%d%s", i, suffix), target);
        undrawn = i + 1;
    }
}

/* ---- Nodes ---- */

static int32_t later(int32_t one, int32_t other) {
    return one > other ? one : other;
}

/* Extends a life to cover that of `node`. Nothing ends before the step that makes it. */
static void add_life(tc_drawn_life *life, const tc_model_node *node) {
    life->born = node->step + 1;
    life->may_free = later(life->may_free, later(node->life.ends[TC_FIRM], node->step) + 1);
    life->must_free = later(life->must_free, later(node->life.ends[TC_LOOSE], node->step) + 1);
}

/* The model's nodes of a pass are one choice among many, so only their whole is shown. */
static void draw_recording(artist *a, const tc_model_node *last, tc_drawn_node *drawn) {
    drawn->name = "nodes of create_graph";
    drawn->origin = tc_format(a->arena, "step %d", last->step + 1);
    drawn->undefined = true;
    add_note(a, drawn, "not defined (rule A13)");
    int32_t own = position_of(a, last);
    for (int32_t i = last->number; i >= 0; i--) {
        const tc_model_node *node = a->loaded->nodes[i];
        if (tc_drawn_as(a->loaded, node) != last)
            break;
        add_life(&drawn->life, node);
        for (int32_t j = 0; j < node->edge_count; j++) {
            int32_t target = position_of(a, node->edges[j].node);
            if (target != own && target != TC_NULL_ENTRY && !leads_to(drawn, target))
                add_entry(a, drawn, target == TC_LEFT_OUT ? "…" : "?", target);
        }
    }
    drawn->life.may_free = drawn->life.born; /* the judge demands none of them */
}

static tc_drawn_node draw_node(artist *a, int32_t position) {
    const tc_model_node *node = a->excerpt.nodes[position];
    tc_drawn_node drawn = {.at_fault = node == tc_drawn_as(a->loaded, a->evidence->culprit)};
    if (node->inner) {
        draw_recording(a, node, &drawn);
    } else {
        describe(a, node, &drawn);
        draw_entries(a, node, &drawn);
        add_life(&drawn.life, node);
    }
    int32_t hidden = a->excerpt.hidden_feeders[position];
    if (hidden)
        add_note(a, &drawn,
                 tc_format(a->arena, "%d edge%s to it left out", hidden, hidden > 1 ? "s" : ""));
    if (drawn.at_fault)
        add_note(a, &drawn, "✕ at fault");
    tc_fate fate = a->evidence->fates ? a->evidence->fates[node->number] : (tc_fate){0};
    drawn.life.observed = fate.made;
    drawn.life.freed = fate.survives ? 0 : fate.freed;
    return drawn;
}

/* ---- Steps ---- */

static const char *step_label(artist *a, int32_t index) {
    const tc_step *step = &a->loaded->program.steps[index];
    if (step->call)
        return tc_format(a->arena, "%s%s", step->call->op, step->call->inplace ? "_" : "");
    if (step->action != TC_DO_RELEASE)
        return tc_action_name(step->action);
    if (index == a->loaded->program.step_count - 1)
        return "release all";
    name_list names = {{&a->scratch}};
    for (int32_t i = 0; i < step->dropped.count; i++)
        add_name(&names, step->dropped.items[i]->name);
    return listed(a, "release", &names);
}

static void add_step(artist *a, tc_drawing *drawing, int32_t number) {
    for (int32_t i = 0; i < drawing->step_count; i++)
        if (drawing->steps[i].number == number)
            return;
    if (number)
        TC_PUSH(a->arena, drawing->steps, drawing->step_count,
                ((tc_drawn_step){number, step_label(a, number - 1)}));
}

static int earliest_first(const void *a, const void *b) {
    return ((const tc_drawn_step *)a)->number - ((const tc_drawn_step *)b)->number;
}

static void draw_steps(artist *a, tc_drawing *drawing) {
    add_step(a, drawing, a->evidence->failed_at);
    add_step(a, drawing, drawing->observed_until);
    for (int32_t i = 0; i < drawing->node_count; i++) {
        const tc_drawn_life *life = &drawing->nodes[i].life;
        const int32_t named[] = {life->born, life->may_free, life->must_free, life->freed};
        for (size_t j = 0; j < TC_COUNT(named); j++)
            add_step(a, drawing, named[j]);
    }
    if (drawing->steps)
        qsort(drawing->steps, (size_t)drawing->step_count, sizeof *drawing->steps, earliest_first);
}

/* ---- The drawing ---- */

/* The culprit, or else the youngest node when the case failed or ended. */
static const tc_model_node *focus_of(const tc_case *loaded, const tc_evidence *evidence) {
    int32_t number = loaded->node_count - 1;
    while (number > 0 && evidence->failed_at && loaded->nodes[number]->step >= evidence->failed_at)
        number--;
    return evidence->culprit ? evidence->culprit : loaded->nodes[number];
}

const tc_drawing *tc_draw(const tc_case *loaded, const tc_evidence *evidence, int32_t most_nodes,
                          tc_arena *arena) {
    artist a = {loaded, evidence, arena};
    const tc_values *values = &loaded->program.values;
    for (int32_t id = 0; id < values->count; id++)
        if (values->items[id]->kind == TC_VALUE_HOOK)
            TC_PUSH(&a.scratch, a.hooks.items, a.hooks.count, values->items[id]);
    const tc_model_node *focus = focus_of(loaded, evidence);
    a.excerpt = tc_excerpt_of(loaded, focus, most_nodes, &a.scratch);
    tc_drawing drawing = {.nodes = TC_NEW(arena, tc_drawn_node, a.excerpt.count),
                          .node_count = a.excerpt.count,
                          .observed_until = evidence->last_step};
    for (int32_t i = 0; i < drawing.node_count; i++)
        drawing.nodes[i] = draw_node(&a, i);
    draw_steps(&a, &drawing);
    if (a.excerpt.count < a.excerpt.total)
        drawing.omission = tc_format(
            arena, "Only %d of %d nodes are shown, around %s. \"…\" marks entries left out.",
            a.excerpt.count, a.excerpt.total, tc_node_text(&a.scratch, focus));
    tc_arena_free(&a.scratch);
    return tc_arena_copy(arena, &drawing, sizeof drawing);
}
