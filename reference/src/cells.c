#include "cells.h"

#include "formula.h"

static tc_number one_minus(tc_math m, tc_number x) {
    return tc_sub(m, tc_constant(1), x);
}

static tc_number sigmoid(tc_math m, tc_number x) {
    return tc_div(m, tc_constant(1), tc_add(m, tc_constant(1), tc_exp(m, tc_neg(m, x))));
}

static tc_number squashed(tc_math m, tc_number x) {
    tc_number two = tc_constant(2);
    return tc_either(m, tc_tanh(m, x),
                     tc_neg(m, one_minus(m, tc_mul(m, two, sigmoid(m, tc_mul(m, two, x))))));
}

/* The gradient op of an activation, given its output. */
static tc_number through(tc_math m, const char *op, tc_number out, tc_number g) {
    return tc_find_definition(op)->elementwise[0](&(tc_at){.m = m, .out = out, .g = g});
}

/* ---- LSTM ---- */

static void lstm(tc_math m, const tc_sum *sums, const tc_unit *before, tc_unit *after) {
    tc_number *gate = after->gates;
    for (int k = 0; k < TC_MOST_GATES; k++)
        gate[k] = (k == TC_LSTM_CANDIDATE ? squashed : sigmoid)(m, tc_sum_result(&sums[k]));
    after->c = tc_add(m, tc_mul(m, gate[TC_LSTM_FORGET], before->c),
                      tc_mul(m, gate[TC_LSTM_INPUT], gate[TC_LSTM_CANDIDATE]));
    after->inner = squashed(m, after->c);
    after->h = tc_mul(m, gate[TC_LSTM_OUTPUT], after->inner);
}

static void lstm_grad(tc_math m, const tc_unit *before, const tc_unit *after, tc_unit_grads *d) {
    const tc_number *gate = after->gates;
    tc_number c = tc_add(
        m, d->c, through(m, "tanh_grad", after->inner, tc_mul(m, d->h, gate[TC_LSTM_OUTPUT])));
    const tc_number of_gates[] = {[TC_LSTM_INPUT] = tc_mul(m, c, gate[TC_LSTM_CANDIDATE]),
                                  [TC_LSTM_FORGET] = tc_mul(m, c, before->c),
                                  [TC_LSTM_CANDIDATE] = tc_mul(m, c, gate[TC_LSTM_INPUT]),
                                  [TC_LSTM_OUTPUT] = tc_mul(m, d->h, after->inner)};
    for (int k = 0; k < TC_MOST_GATES; k++)
        d->sums[k] =
            through(m, k == TC_LSTM_CANDIDATE ? "tanh_grad" : "sigmoid_grad", gate[k], of_gates[k]);
    d->c = tc_mul(m, c, gate[TC_LSTM_FORGET]);
}

/* ---- GRU ---- */

static void gru(tc_math m, tc_sum *sums, const tc_unit *before, tc_unit *after) {
    tc_number r = after->gates[TC_GRU_RESET] = sigmoid(m, tc_sum_result(&sums[TC_GRU_RESET]));
    tc_number z = after->gates[TC_GRU_UPDATE] = sigmoid(m, tc_sum_result(&sums[TC_GRU_UPDATE]));
    after->inner = tc_sum_result(&sums[TC_GRU_HIDDEN_PART]);
    tc_sum_add_product(&sums[TC_GRU_CANDIDATE], r, after->inner);
    tc_number n = after->gates[TC_GRU_CANDIDATE] =
        squashed(m, tc_sum_result(&sums[TC_GRU_CANDIDATE]));
    after->h = tc_either(m, tc_add(m, tc_mul(m, z, before->h), tc_mul(m, one_minus(m, z), n)),
                         tc_add(m, n, tc_mul(m, z, tc_sub(m, before->h, n))));
}

static void gru_grad(tc_math m, const tc_unit *before, const tc_unit *after, tc_unit_grads *d) {
    tc_number r = after->gates[TC_GRU_RESET];
    tc_number z = after->gates[TC_GRU_UPDATE];
    tc_number n = after->gates[TC_GRU_CANDIDATE];
    tc_number of_z = tc_either(m, tc_mul(m, d->h, tc_sub(m, before->h, n)),
                               tc_sub(m, tc_mul(m, d->h, before->h), tc_mul(m, d->h, n)));
    tc_number candidate = through(m, "tanh_grad", n, tc_mul(m, d->h, one_minus(m, z)));
    d->sums[TC_GRU_RESET] = through(m, "sigmoid_grad", r, tc_mul(m, candidate, after->inner));
    d->sums[TC_GRU_UPDATE] = through(m, "sigmoid_grad", z, of_z);
    d->sums[TC_GRU_CANDIDATE] = candidate;
    d->sums[TC_GRU_HIDDEN_PART] = tc_mul(m, candidate, r);
    tc_sum_add_product(d->h_before, d->h, z);
}

/* ---- Any cell ---- */

void tc_cell_step(tc_math m, tc_cell cell, tc_sum *sums, const tc_unit *before, tc_unit *after) {
    if (cell == TC_CELL_LSTM)
        lstm(m, sums, before, after);
    else if (cell == TC_CELL_GRU)
        gru(m, sums, before, after);
    else if (cell == TC_CELL_TANH)
        after->h = squashed(m, tc_sum_result(sums));
    else
        after->h = tc_max(tc_sum_result(sums), tc_constant(0));
}

void tc_cell_step_grad(tc_math m, tc_cell cell, const tc_unit *before, const tc_unit *after,
                       tc_unit_grads *grads) {
    if (cell == TC_CELL_LSTM)
        lstm_grad(m, before, after, grads);
    else if (cell == TC_CELL_GRU)
        gru_grad(m, before, after, grads);
    else
        grads->sums[0] =
            through(m, cell == TC_CELL_TANH ? "tanh_grad" : "relu_grad", after->h, grads->h);
}
