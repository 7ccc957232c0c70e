/* What a recurrent cell does between its matrix products, for one sequence at one step. */
#ifndef TC_OMP_CELLS_H
#define TC_OMP_CELLS_H

#include "simd/simd.h"

#include <tc/rnn.h>

/* Dense arrays with an element per unit, or per unit of each gate. */
typedef struct tc_omp_cell {
    tc_cell kind;
    tc_dtype dtype;
    int64_t units;
    tc_omp_formula sigmoid, squash; /* the latter is tanh, or relu in such a cell */
    const void *input_bias, *hidden_bias;

    void *gates;  /* W·v going in; then the activations; going back, the gradient of W·v */
    void *hidden; /* U·h going in; going back, its gradient, which is `gates` unless in a GRU */
    void *inner;  /* tanh(c) of an LSTM, and the candidate's part of U·h + d in a GRU */
    void *h_before, *c_before;
    void *h, *c; /* the states; going back, their gradients but for what passes through U */
} tc_omp_cell;

void tc_omp_cell_forward(const tc_omp_cell *cell);
void tc_omp_cell_backward(const tc_omp_cell *cell);

#endif
