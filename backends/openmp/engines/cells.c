#include "cells.h"

#include <string.h>

/* Runs the statements with `real` as the type of `dtype`, which is float32 or float64. */
#define WITH_REAL(dtype, ...)                                                                      \
    if ((dtype) == TC_FLOAT32) {                                                                   \
        typedef float real;                                                                        \
        __VA_ARGS__;                                                                               \
    } else {                                                                                       \
        typedef double real;                                                                       \
        __VA_ARGS__;                                                                               \
    }

/* A vectorized loop, with the index i. */
#define EACH(count) _Pragma("omp simd") for (int64_t i = 0; i < (count); i++)

static void *gate(const tc_omp_cell *cell, const void *all, int index) {
    return (char *)all + (size_t)(index * cell->units) * tc_dtype_size(cell->dtype);
}

static void activate(const tc_omp_cell *cell, tc_omp_formula formula, void *to, const void *from) {
    formula(&(tc_omp_span){cell->dtype, cell->units, cell->units, to, {from, from, from}});
}

/* Completes the sum of a gate, and activates it. */
static void open_gate(const tc_omp_cell *cell, int index, tc_omp_formula formula) {
    void *values = gate(cell, cell->gates, index);
    WITH_REAL(cell->dtype, {
        const real *b = gate(cell, cell->input_bias, index), *u = gate(cell, cell->hidden, index);
        const real *d = gate(cell, cell->hidden_bias, index);
        real *a = values;
        EACH(cell->units) {
            a[i] = (a[i] + b[i]) + (u[i] + d[i]);
        }
    })
    activate(cell, formula, values, values);
}

/* ---- RNN_TANH and RNN_RELU ---- */

static void simple(const tc_omp_cell *cell) {
    open_gate(cell, 0, cell->squash);
    memcpy(cell->h, cell->gates, (size_t)cell->units * tc_dtype_size(cell->dtype));
}

static void simple_back(const tc_omp_cell *cell) {
    const bool is_relu = cell->kind == TC_CELL_RELU;
    WITH_REAL(cell->dtype, {
        real *y = cell->gates, *dh = cell->h;
        EACH(cell->units) {
            const real masked = y[i] > 0 ? dh[i] : 0;
            y[i] = is_relu ? masked : dh[i] * (1 - y[i] * y[i]);
            dh[i] = 0;
        }
    })
}

/* ---- LSTM ---- */

static void lstm(const tc_omp_cell *cell) {
    for (int k = 0; k < TC_MOST_GATES; k++)
        open_gate(cell, k, k == TC_LSTM_CANDIDATE ? cell->squash : cell->sigmoid);
    const int64_t n = cell->units;
    WITH_REAL(cell->dtype, {
        const real *in = cell->gates, *forget = in + n, *fresh = forget + n, *out = fresh + n;
        real *c = cell->c, *h = cell->h, *inner = cell->inner;
        EACH(n) {
            c[i] = forget[i] * c[i] + in[i] * fresh[i];
        }
        activate(cell, cell->squash, inner, c);
        EACH(n) {
            h[i] = out[i] * inner[i];
        }
    })
}

static void lstm_back(const tc_omp_cell *cell) {
    const int64_t n = cell->units;
    WITH_REAL(cell->dtype, {
        real *in = cell->gates, *forget = in + n, *fresh = forget + n, *out = fresh + n;
        real *dc = cell->c, *dh = cell->h;
        const real *inner = cell->inner, *c_before = cell->c_before;
        EACH(n) {
            const real total = dc[i] + dh[i] * out[i] * (1 - inner[i] * inner[i]);
            const real of_in = total * fresh[i] * in[i] * (1 - in[i]);
            dc[i] = total * forget[i];
            fresh[i] = total * in[i] * (1 - fresh[i] * fresh[i]);
            in[i] = of_in;
            forget[i] = total * c_before[i] * forget[i] * (1 - forget[i]);
            out[i] = dh[i] * inner[i] * out[i] * (1 - out[i]);
            dh[i] = 0;
        }
    })
}

/* ---- GRU ---- */

static void gru(const tc_omp_cell *cell) {
    open_gate(cell, TC_GRU_RESET, cell->sigmoid);
    open_gate(cell, TC_GRU_UPDATE, cell->sigmoid);
    const int64_t n = cell->units;
    WITH_REAL(cell->dtype, {
        const real *b = gate(cell, cell->input_bias, TC_GRU_CANDIDATE);
        const real *u = gate(cell, cell->hidden, TC_GRU_CANDIDATE);
        const real *d = gate(cell, cell->hidden_bias, TC_GRU_CANDIDATE);
        real *r = cell->gates, *z = r + n, *fresh = z + n, *h = cell->h, *inner = cell->inner;
        EACH(n) {
            inner[i] = u[i] + d[i];
            fresh[i] = fresh[i] + b[i] + r[i] * inner[i];
        }
        activate(cell, cell->squash, fresh, fresh);
        EACH(n) {
            h[i] = z[i] * h[i] + (1 - z[i]) * fresh[i];
        }
    })
}

static void gru_back(const tc_omp_cell *cell) {
    const int64_t n = cell->units;
    WITH_REAL(cell->dtype, {
        real *r = cell->gates, *z = r + n, *fresh = z + n, *dh = cell->h, *du = cell->hidden;
        const real *inner = cell->inner, *h_before = cell->h_before;
        EACH(n) {
            const real of_fresh = dh[i] * (1 - z[i]) * (1 - fresh[i] * fresh[i]);
            const real of_z = dh[i] * (h_before[i] - fresh[i]) * z[i] * (1 - z[i]);
            dh[i] *= z[i];
            du[2 * n + i] = of_fresh * r[i];
            du[i] = r[i] = of_fresh * inner[i] * r[i] * (1 - r[i]);
            du[n + i] = z[i] = of_z;
            fresh[i] = of_fresh;
        }
    })
}

static const struct {
    void (*forward)(const tc_omp_cell *), (*backward)(const tc_omp_cell *);
} kinds[] = {
    [TC_CELL_TANH] = {simple, simple_back},
    [TC_CELL_RELU] = {simple, simple_back},
    [TC_CELL_LSTM] = {lstm, lstm_back},
    [TC_CELL_GRU] = {gru, gru_back},
};

void tc_omp_cell_forward(const tc_omp_cell *cell) {
    kinds[cell->kind].forward(cell);
}

void tc_omp_cell_backward(const tc_omp_cell *cell) {
    kinds[cell->kind].backward(cell);
}
