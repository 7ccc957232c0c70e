/* The shape of the network that a call of `rnn` or of its gradient describes. */
#ifndef TC_RNN_H
#define TC_RNN_H

#include <tc/call.h>

typedef enum tc_cell { TC_CELL_TANH, TC_CELL_RELU, TC_CELL_LSTM, TC_CELL_GRU } tc_cell;

/* The gates of a cell, in the order of the rows of its weights. */
enum { TC_LSTM_INPUT, TC_LSTM_FORGET, TC_LSTM_CANDIDATE, TC_LSTM_OUTPUT, TC_MOST_GATES };
enum { TC_GRU_RESET, TC_GRU_UPDATE, TC_GRU_CANDIDATE, TC_GRU_GATES };

/* A run is one direction of one layer. Runs count layer by layer, and an odd one of a network with
 * two directions goes back in time. */
typedef struct tc_rnn {
    tc_cell cell;
    int gates, states, directions;
    int32_t runs;
    int64_t steps, batch, inputs, hidden;
} tc_rnn;

typedef enum tc_rnn_weight {
    TC_INPUT_WEIGHT,
    TC_HIDDEN_WEIGHT,
    TC_INPUT_BIAS,
    TC_HIDDEN_BIAS,
    TC_RNN_WEIGHTS
} tc_rnn_weight;

/* x must have rank 3, and the attributes must be valid. */
tc_rnn tc_rnn_of(const tc_call *call);

/* The first sequence whose length is not in [0, steps], or -1. */
int64_t tc_rnn_bad_length(const tc_rnn *rnn, const int32_t *lengths);

/* Where a weight of a run stands in weight_list. */
static inline int32_t tc_rnn_weight_index(const tc_rnn *rnn, int32_t run, tc_rnn_weight which) {
    return (int32_t)which / 2 * 2 * rnn->runs + 2 * run + (int32_t)which % 2;
}

/* The features that a run reads at each step. */
static inline int64_t tc_rnn_width(const tc_rnn *rnn, int32_t run) {
    return run < rnn->directions ? rnn->inputs : rnn->directions * rnn->hidden;
}

static inline bool tc_rnn_is_reversed(const tc_rnn *rnn, int32_t run) {
    return run % rnn->directions == 1;
}

/* The time at which a run takes its step number `step`, of `length` in all. */
static inline int64_t tc_rnn_time(const tc_rnn *rnn, int32_t run, int64_t step, int64_t length) {
    return tc_rnn_is_reversed(rnn, run) ? length - 1 - step : step;
}

#endif
