#include "fuzz/generate.h"
#include "fuzz/sketch.h"

#include <inttypes.h>
#include <string.h>

enum { TRIES_PER_CALL = 2000 };

/* Where a case begins. */
typedef struct subject {
    const char *name;
    void (*sketch)(tc_sketch *s, const tc_op *op);
    const tc_op *op;
} subject;

static void sketch_call(tc_sketch *s, const tc_op *op) {
    /* The larger ones are where work is split among threads and blocks. */
    static const int64_t rooms[] = {12, 70, 70, 300, 300, 1100, 1100, 4200};
    s->room = tc_draw_chance(s, 3) ? 70000 : TC_DRAW_FROM(s, rooms);
    if (tc_add_random_call(s, op, TRIES_PER_CALL) && tc_draw_chance(s, 70))
        tc_add_backward(s);
}

/* Calls until there is something to differentiate, and then some more. */
static void add_calls(tc_sketch *s, int64_t count) {
    for (int tries = 0; tries < 8 && !tc_draw_held(s, TC_VALUE_TENSOR, tc_needs_gradient); tries++)
        tc_add_any_call(s);
    while (count-- > 0)
        tc_add_any_call(s);
}

static void sketch_program(tc_sketch *s, const tc_op *op) {
    (void)op;
    s->room = tc_draw_chance(s, 10) ? 1100 : 70;
    do {
        add_calls(s, tc_draw_between(s, 1, 8));
        tc_add_backward(s);
    } while (tc_draw_chance(s, 15));
}

static void sketch_graph(tc_sketch *s, const tc_op *op) {
    (void)op;
    s->room = 12;
    s->whole_numbers = tc_draw_chance(s, 50);
    add_calls(s, tc_draw_between(s, 0, 3));
    tc_add_graph_steps(s);
}

static void sketch_table(tc_sketch *s, const tc_op *op) {
    (void)op;
    s->room = tc_draw_chance(s, 8) ? 4200 : 150;
    tc_add_table_history(s);
}

/* Of every eight cases, five are calls, which take the plain ops in turn. */
static subject subject_of(int64_t number) {
    enum { CALLS = 5 };
    static const subject others[] = {
        {"program", sketch_program}, {"graph", sketch_graph}, {"table", sketch_table}};
    int64_t period = CALLS + (int64_t)TC_COUNT(others);
    int64_t phase = (number - 1) % period;
    if (phase >= CALLS)
        return others[phase - CALLS];
    int64_t plain_ops = 0;
    for (size_t i = 0; i < tc_op_count(); i++)
        plain_ops += tc_is_plain_op(tc_op_at(i));
    int64_t turn = (number - 1) / period * CALLS + phase;
    size_t at = 0;
    for (turn = plain_ops ? turn % plain_ops : 0; !tc_is_plain_op(tc_op_at(at)) || turn-- > 0;)
        at++;
    return (subject){tc_op_at(at)->name, sketch_call, tc_op_at(at)};
}

const char *tc_generated_id(tc_arena *arena, uint64_t seed, int64_t number) {
    return tc_format(arena, "fuzz/%s/%" PRIu64 "-%" PRId64, subject_of(number).name, seed, number);
}

bool tc_generate(tc_arena *arena, uint64_t seed, int64_t number, tc_json *json) {
    const char *id = tc_generated_id(arena, seed, number);
    tc_sketch s = {
        .arena = arena, .seed = tc_hash(TC_HASH_START, id, strlen(id)), .tensors = TC_NO_MEMBERS};
    s.json = tc_json_of(arena, "{'name': '%s', %s'tensors': {}, 'steps': []}", id,
                        tc_draw_chance(&s, 15) ? "'misaligned_outputs': true, " : "");
    subject chosen = subject_of(number);
    chosen.sketch(&s, chosen.op);
    tc_arena_free(&s.loaded_arena);
    *json = s.json;
    return tc_json_member(json, "steps", TC_JSON_ARRAY).count > 0;
}
