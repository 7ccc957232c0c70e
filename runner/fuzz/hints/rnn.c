#include "fuzz/hints.h"

#include <tc/rnn.h>

#include <inttypes.h>

static int64_t draw_size(tc_sketch *s, tc_proposal *p, const char *name, int64_t most) {
    int64_t size = tc_draw_between(s, 1, most);
    tc_json_set(s->arena, &p->attrs, name, tc_json_of_integer(s->arena, size));
    return size;
}

static tc_rnn draw_network(tc_sketch *s, tc_proposal *p) {
    static const struct {
        const char *name;
        int gates, states;
    } modes[] = {{"RNN_TANH", 1, 1}, {"RNN_RELU", 1, 1}, {"LSTM", 4, 2}, {"GRU", 3, 1}};
    int64_t mode = tc_draw_between(s, 0, TC_COUNT(modes) - 1);
    tc_rnn rnn = {.gates = modes[mode].gates, .states = modes[mode].states};
    rnn.directions = (int)tc_draw_between(s, 1, 2);
    p->attrs = tc_json_of(s->arena, "{'mode': '%s', 'is_bidirec': %s}", modes[mode].name,
                          rnn.directions == 2 ? "true" : "false");
    rnn.runs = rnn.directions * (int32_t)draw_size(s, p, "num_layers", 2);
    rnn.inputs = draw_size(s, p, "input_size", 9);
    rnn.hidden = draw_size(s, p, "hidden_size", 5);
    if (tc_draw_chance(s, 20)) {
        bool is_test = tc_draw_chance(s, 50);
        tc_json_set(s->arena, &p->attrs, "is_test",
                    tc_json_of(s->arena, is_test ? "true" : "false"));
        draw_size(s, p, "seed", 100);
        if (is_test || rnn.runs == rnn.directions) /* so that dropout does not act */
            tc_json_set(s->arena, &p->attrs, "dropout_prob", tc_json_of(s->arena, "0.25"));
    }
    rnn.steps = tc_draw_between(s, 0, 4);
    rnn.batch = tc_draw_between(s, 1, 3);
    return rnn;
}

/* Every tensor follows from the attributes. */
static void hint_rnn(tc_sketch *s, tc_proposal *p) {
    tc_dtype dtype = p->lead.dtype;
    tc_rnn rnn = draw_network(s, p);
    int64_t rows = rnn.gates * rnn.hidden;
    tc_set_operands(s, p, "x", 1, (tc_type){dtype, 3, {rnn.steps, rnn.batch, rnn.inputs}});
    tc_set_operands(s, p, "pre_state", rnn.states,
                    (tc_type){dtype, 3, {rnn.runs, rnn.batch, rnn.hidden}});
    tc_set_operands(s, p, "dropout_state_in", 1, (tc_type){TC_UINT8, 1, {0}});
    tc_operand *lengths = tc_set_operands(s, p, "sequence_length", tc_draw_chance(s, 40),
                                          (tc_type){TC_INT32, 1, {rnn.batch}});
    tc_json fill =
        tc_json_of(s->arena, "{'kind': 'integers', 'low': 0, 'high': %" PRId64 "}", rnn.steps);
    if (lengths)
        lengths->fill = tc_arena_copy(s->arena, &fill, sizeof fill);
    tc_operand *weights = tc_set_operands(s, p, "weight_list", TC_RNN_WEIGHTS * rnn.runs,
                                          (tc_type){dtype, 1, {rows}});
    for (int32_t run = 0; run < rnn.runs; run++) {
        weights[tc_rnn_weight_index(&rnn, run, TC_INPUT_WEIGHT)].type =
            (tc_type){dtype, 2, {rows, tc_rnn_width(&rnn, run)}};
        weights[tc_rnn_weight_index(&rnn, run, TC_HIDDEN_WEIGHT)].type =
            (tc_type){dtype, 2, {rows, rnn.hidden}};
    }
}

const tc_hint tc_rnn_hints[] = {
    {"rnn", hint_rnn},
    {0},
};
