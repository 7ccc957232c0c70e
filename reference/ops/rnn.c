/* Recurrent networks, one sequence at a time. Bounds are carried from step to step, and a gradient
 * runs the network again. */
#include "cells.h"
#include "formula.h"
#include "relax.h"

#include <inttypes.h>
#include <math.h>

typedef struct network {
    tc_evaluation *e;
    tc_rnn rnn;
    const tc_array *x, *lengths;
    const tc_input *pre_state, *weights;
    bool is_judged;

    int64_t sequence, length;
    tc_unit *units; /* see `slot` */

    /* In a gradient, the terms found so far. */
    tc_sum *h_grads;       /* laid out as `units` */
    tc_sum *x_grads;       /* of the sequence */
    tc_sum **weight_grads; /* of the whole batch; NULL for one that is not wanted */
    tc_number *c_grads;    /* of the run, at the step that it has reached */
} network;

/* ---- Places ---- */

/* Where unit j of a run is after its step at time t. Its initial state lies at the time before its
 * first step, which is -1 or the length of the sequence. */
static int64_t slot(const network *n, int32_t run, int64_t t, int64_t j) {
    return (run * (n->rnn.steps + 2) + t + 1) * n->rnn.hidden + j;
}

/* The time of a run's step; also of step -1. */
static int64_t time_of(const network *n, int32_t run, int64_t step) {
    return tc_rnn_time(&n->rnn, run, step, n->length);
}

/* The unit that is feature k of the output of the layer that ends before run `end`. */
static int64_t output_slot(const network *n, int32_t end, int64_t t, int64_t k) {
    return slot(n, end - n->rnn.directions + (int32_t)(k / n->rnn.hidden), t, k % n->rnn.hidden);
}

static int64_t input_slot(const network *n, int32_t run, int64_t t, int64_t k) {
    return output_slot(n, run - run % n->rnn.directions, t, k);
}

/* In a tensor [rows, batch, width], for the current sequence. */
static int64_t element(const network *n, int64_t row, int64_t width, int64_t k) {
    return (row * n->rnn.batch + n->sequence) * width + k;
}

/* ---- Values ---- */

/* An intermediate that goes into a matrix product (rule N13). */
static tc_number factor(const network *n, tc_number x) {
    bool may_be_cut = (n->e->m.relaxations & TC_TF32) && n->e->m.dtype == TC_FLOAT32;
    return may_be_cut ? tc_real_number(tc_maybe_tf32(x.re)) : x;
}

static tc_number input_of(const network *n, int32_t run, int64_t t, int64_t k) {
    return run < n->rnn.directions ? tc_load(n->x, element(n, t, n->rnn.inputs, k))
                                   : factor(n, n->units[input_slot(n, run, t, k)].h);
}

static tc_number weight(const network *n, int32_t run, tc_rnn_weight which, int64_t index) {
    return tc_load(tc_listed(n->weights, tc_rnn_weight_index(&n->rnn, run, which)), index);
}

static void put(const network *n, int32_t output, int64_t index, tc_number value) {
    tc_store(n->e->outputs[output], index, n->is_judged ? value : tc_not_judged(value));
}

/* ---- Setting up ---- */

static void *allocate(const network *n, int64_t count, size_t size) {
    void *memory = tc_arena_try(n->e->arena, (size_t)count * size);
    n->e->out_of_memory |= !memory;
    return memory;
}

static bool all_inputs_are_finite(const tc_evaluation *e) {
    for (int32_t i = 0; i < e->call->input_count; i++) {
        for (int32_t j = 0; j < e->call->inputs[i].count; j++) {
            const tc_tensor *tensor = e->call->inputs[i].tensors[j];
            int64_t count = tensor->type.dtype == e->m.dtype ? tc_numel(&tensor->type) : 0;
            for (int64_t k = 0; k < count; k++)
                if (!isfinite(tc_part_as_double(e->m.dtype, tensor->memory, k)))
                    return false;
        }
    }
    return true;
}

static int64_t slot_count(const network *n) {
    return n->rnn.batch ? slot(n, n->rnn.runs, -1, 0) : 0;
}

/* False if the call is refused or too large. */
static bool set_up(tc_evaluation *e, network *n) {
    *n = (network){e,
                   tc_rnn_of(e->call),
                   tc_operand(e, "x"),
                   tc_operand(e, "sequence_length"),
                   tc_call_list(e->call, "pre_state"),
                   tc_call_list(e->call, "weight_list")};
    int64_t bad = n->lengths ? tc_rnn_bad_length(&n->rnn, n->lengths->tensor.memory) : -1;
    if (bad >= 0) {
        tc_refuse_data(e, TC_INVALID_ARGUMENT, 5,
                       "sequence_length[%" PRId64 "] is not in [0, %" PRId64 "]", bad,
                       n->rnn.steps);
        return false;
    }
    double terms = 0;
    for (int32_t i = 0; i < n->weights->count; i++)
        terms +=
            (double)tc_length(tc_listed(n->weights, i)) * (double)(n->rnn.steps * n->rnn.batch);
    e->too_costly = terms > TC_MAX_TERMS;
    e->terms = n->rnn.inputs + n->rnn.hidden + 2;
    n->is_judged = !n->lengths || all_inputs_are_finite(e);
    n->units = e->too_costly ? NULL : allocate(n, slot_count(n), sizeof(tc_unit));
    return n->units;
}

/* ---- Forward ---- */

static void step_unit(const network *n, int32_t run, int64_t step, int64_t j) {
    int64_t hidden = n->rnn.hidden;
    int64_t width = tc_rnn_width(&n->rnn, run);
    int64_t t = time_of(n, run, step);
    const tc_unit *before = &n->units[slot(n, run, time_of(n, run, step - 1), 0)];
    tc_sum sums[TC_MOST_GATES];
    for (int k = 0; k <= tc_hidden_sum(n->rnn.cell, n->rnn.gates - 1); k++)
        sums[k] = tc_sum_start(n->e->m);
    for (int gate = 0; gate < n->rnn.gates; gate++) {
        int64_t row = gate * hidden + j;
        tc_sum *of_hidden = &sums[tc_hidden_sum(n->rnn.cell, gate)];
        tc_sum_add(&sums[gate], weight(n, run, TC_INPUT_BIAS, row));
        tc_sum_add(of_hidden, weight(n, run, TC_HIDDEN_BIAS, row));
        for (int64_t k = 0; k < width; k++)
            tc_sum_add_product(&sums[gate], weight(n, run, TC_INPUT_WEIGHT, row * width + k),
                               input_of(n, run, t, k));
        for (int64_t k = 0; k < hidden; k++)
            tc_sum_add_product(of_hidden, weight(n, run, TC_HIDDEN_WEIGHT, row * hidden + k),
                               factor(n, before[k].h));
    }
    tc_cell_step(n->e->m, n->rnn.cell, sums, &before[j], &n->units[slot(n, run, t, j)]);
}

static void run_sequence(network *n, int64_t sequence) {
    n->sequence = sequence;
    n->length = n->lengths ? (int64_t)tc_load(n->lengths, sequence).integer : n->rnn.steps;
    for (int32_t run = 0; run < n->rnn.runs; run++) {
        for (int64_t j = 0; j < n->rnn.hidden; j++) {
            tc_unit *initial = &n->units[slot(n, run, time_of(n, run, -1), j)];
            for (int s = 0; s < n->rnn.states; s++)
                *(s ? &initial->c : &initial->h) =
                    tc_load(tc_listed(n->pre_state, s), element(n, run, n->rnn.hidden, j));
        }
        for (int64_t step = 0; step < n->length; step++)
            for (int64_t j = 0; j < n->rnn.hidden; j++)
                step_unit(n, run, step, j);
    }
}

static void rnn(tc_evaluation *e) {
    network n;
    if (!set_up(e, &n))
        return;
    int32_t state = tc_output_index(e->call, "state");
    int64_t width = n.rnn.directions * n.rnn.hidden;
    for (int64_t sequence = 0; sequence < n.rnn.batch; sequence++) {
        run_sequence(&n, sequence);
        for (int64_t t = 0; t < n.rnn.steps; t++)
            for (int64_t k = 0; k < width; k++)
                put(&n, 0, element(&n, t, width, k),
                    t < n.length ? n.units[output_slot(&n, n.rnn.runs, t, k)].h : tc_constant(0));
        for (int32_t run = 0; run < n.rnn.runs; run++) {
            const tc_unit *last = &n.units[slot(&n, run, time_of(&n, run, n.length - 1), 0)];
            for (int64_t j = 0; j < n.rnn.hidden; j++)
                for (int s = 0; s < n.rnn.states; s++)
                    put(&n, state + s, element(&n, run, n.rnn.hidden, j),
                        s ? last[j].c : last[j].h);
        }
    }
}

/* ---- Backward ---- */

static void restart(const network *n, tc_sum *sums, int64_t count) {
    tc_sum empty = tc_sum_start(n->e->m);
    for (int64_t i = 0; sums && i < count; i++)
        sums[i] = empty;
}

/* From the gradient g of row `row` of W·v + b, or of U·h + d if `which` is the hidden weight. */
static void spread(const network *n, int32_t run, int64_t step, tc_rnn_weight which, int64_t row,
                   tc_number g) {
    bool of_input = which == TC_INPUT_WEIGHT;
    tc_sum *matrix = n->weight_grads[tc_rnn_weight_index(&n->rnn, run, which)];
    tc_sum *bias = n->weight_grads[tc_rnn_weight_index(&n->rnn, run,
                                                       of_input ? TC_INPUT_BIAS : TC_HIDDEN_BIAS)];
    int64_t width = of_input ? tc_rnn_width(&n->rnn, run) : n->rnn.hidden;
    int64_t t = time_of(n, run, of_input ? step : step - 1);
    g = factor(n, g);
    if (bias)
        tc_sum_add(&bias[row], g);
    for (int64_t k = 0; k < width; k++) {
        tc_sum *source = &n->h_grads[slot(n, run, t, of_input ? 0 : k)];
        if (of_input)
            source = run < n->rnn.directions ? &n->x_grads[t * width + k]
                                             : &n->h_grads[input_slot(n, run, t, k)];
        tc_sum_add_product(source, g, weight(n, run, which, row * width + k));
        if (matrix)
            tc_sum_add_product(&matrix[row * width + k], g,
                               of_input ? input_of(n, run, t, k)
                                        : factor(n, n->units[slot(n, run, t, k)].h));
    }
}

static void step_unit_back(const network *n, int32_t run, int64_t step, int64_t j) {
    int64_t before = slot(n, run, time_of(n, run, step - 1), j);
    int64_t after = slot(n, run, time_of(n, run, step), j);
    tc_unit_grads grads = {tc_sum_result(&n->h_grads[after]), n->c_grads[j],
                           .h_before = &n->h_grads[before]};
    tc_cell_step_grad(n->e->m, n->rnn.cell, &n->units[before], &n->units[after], &grads);
    n->c_grads[j] = grads.c;
    for (int gate = 0; gate < n->rnn.gates; gate++) {
        int64_t row = gate * n->rnn.hidden + j;
        spread(n, run, step, TC_INPUT_WEIGHT, row, grads.sums[gate]);
        spread(n, run, step, TC_HIDDEN_WEIGHT, row, grads.sums[tc_hidden_sum(n->rnn.cell, gate)]);
    }
}

/* From state_grad to pre_state_grad, which follows x_grad among the outputs. */
static void run_back(const network *n, int32_t run) {
    const tc_input *state_grad = tc_call_list(n->e->call, "state_grad");
    bool has_c = n->rnn.cell == TC_CELL_LSTM;
    for (int64_t j = 0; j < n->rnn.hidden; j++) {
        int64_t i = element(n, run, n->rnn.hidden, j);
        tc_sum_add(&n->h_grads[slot(n, run, time_of(n, run, n->length - 1), j)],
                   tc_load(tc_listed(state_grad, 0), i));
        if (has_c)
            n->c_grads[j] = tc_load(tc_listed(state_grad, 1), i);
    }
    for (int64_t step = n->length - 1; step >= 0; step--)
        for (int64_t j = 0; j < n->rnn.hidden; j++)
            step_unit_back(n, run, step, j);
    for (int64_t j = 0; j < n->rnn.hidden; j++) {
        int64_t i = element(n, run, n->rnn.hidden, j);
        put(n, 1, i, tc_sum_result(&n->h_grads[slot(n, run, time_of(n, run, -1), j)]));
        if (has_c)
            put(n, 2, i, n->c_grads[j]);
    }
}

static void run_sequence_back(const network *n) {
    const tc_array *out_grad = tc_operand(n->e, "out_grad");
    int64_t width = n->rnn.directions * n->rnn.hidden;
    restart(n, n->h_grads, slot_count(n));
    restart(n, n->x_grads, n->rnn.steps * n->rnn.inputs);
    for (int64_t t = 0; t < n->length; t++)
        for (int64_t k = 0; k < width; k++)
            tc_sum_add(&n->h_grads[output_slot(n, n->rnn.runs, t, k)],
                       tc_load(out_grad, element(n, t, width, k)));
    for (int32_t run = n->rnn.runs - 1; run >= 0; run--)
        run_back(n, run);
    for (int64_t i = 0; i < n->rnn.steps * n->rnn.inputs; i++)
        put(n, 0, element(n, i / n->rnn.inputs, n->rnn.inputs, i % n->rnn.inputs),
            tc_sum_result(&n->x_grads[i]));
}

static void rnn_grad(tc_evaluation *e) {
    network n;
    if (!set_up(e, &n))
        return;
    int32_t first = tc_output_index(e->call, "weight_list_grad");
    n.h_grads = allocate(&n, slot_count(&n), sizeof(tc_sum));
    n.x_grads = allocate(&n, n.rnn.batch ? n.rnn.steps * n.rnn.inputs : 0, sizeof(tc_sum));
    n.c_grads = allocate(&n, n.rnn.hidden, sizeof(tc_number));
    n.weight_grads = TC_NEW(e->arena, tc_sum *, n.weights->count);
    for (int32_t w = 0; w < n.weights->count; w++) {
        int64_t length = tc_length(e->outputs[first + w]);
        n.weight_grads[w] =
            e->call->wanted[first + w] ? allocate(&n, length, sizeof(tc_sum)) : NULL;
        restart(&n, n.weight_grads[w], length);
    }
    for (int64_t sequence = 0; sequence < n.rnn.batch && !e->out_of_memory; sequence++) {
        run_sequence(&n, sequence);
        run_sequence_back(&n);
    }
    for (int32_t w = 0; w < n.weights->count; w++)
        for (int64_t i = 0; n.weight_grads[w] && i < tc_length(e->outputs[first + w]); i++)
            put(&n, first + w, i, tc_sum_result(&n.weight_grads[w][i]));
}

const tc_definition tc_rnn_definitions[] = {
    {"rnn", rnn},
    {"rnn_grad", rnn_grad},
    {0},
};
