/* One unit of a recurrent cell at one step, and its gradient (rule rnn.2). */
#ifndef TC_CELLS_H
#define TC_CELLS_H

#include "sum.h"

#include <tc/rnn.h>

/* What a step leaves of a unit. Before the first there are only h and c. */
typedef struct tc_unit {
    tc_number h, c;
    tc_number gates[TC_MOST_GATES]; /* after their activations */
    tc_number inner;                /* tanh(c) in an LSTM, and u2 in a GRU */
} tc_unit;

/* The gates' sums. A GRU keeps u2 apart, in the place of a fourth gate. */
enum { TC_GRU_HIDDEN_PART = TC_GRU_GATES };

/* Which sum takes the part U·h + d of a gate. */
static inline int tc_hidden_sum(tc_cell cell, int gate) {
    return cell == TC_CELL_GRU && gate == TC_GRU_CANDIDATE ? TC_GRU_HIDDEN_PART : gate;
}

/* `sums` is used up. */
void tc_cell_step(tc_math m, tc_cell cell, tc_sum *sums, const tc_unit *before, tc_unit *after);

/* The gradients that flow back through a unit. */
typedef struct tc_unit_grads {
    tc_number h;                   /* given: of h after the step */
    tc_number c;                   /* given after the step, and replaced by that before it */
    tc_number sums[TC_MOST_GATES]; /* found */
    tc_sum *h_before;              /* gets any term that does not pass through the weights */
} tc_unit_grads;

void tc_cell_step_grad(tc_math m, tc_cell cell, const tc_unit *before, const tc_unit *after,
                       tc_unit_grads *grads);

#endif
