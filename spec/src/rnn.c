#include <tc/rnn.h>

static tc_cell cell_of(const tc_call *call) {
    if (tc_call_is(call, "mode", "LSTM"))
        return TC_CELL_LSTM;
    if (tc_call_is(call, "mode", "GRU"))
        return TC_CELL_GRU;
    return tc_call_is(call, "mode", "RNN_RELU") ? TC_CELL_RELU : TC_CELL_TANH;
}

tc_rnn tc_rnn_of(const tc_call *call) {
    static const int gates[] = {[TC_CELL_TANH] = 1,
                                [TC_CELL_RELU] = 1,
                                [TC_CELL_LSTM] = TC_MOST_GATES,
                                [TC_CELL_GRU] = TC_GRU_GATES};
    const int64_t *shape = tc_call_tensor(call, "x")->type.shape;
    tc_cell cell = cell_of(call);
    int directions = tc_call_int(call, "is_bidirec") ? 2 : 1;
    return (tc_rnn){.cell = cell,
                    .gates = gates[cell],
                    .states = cell == TC_CELL_LSTM ? 2 : 1,
                    .directions = directions,
                    .runs = directions * (int32_t)tc_call_int(call, "num_layers"),
                    .steps = shape[0],
                    .batch = shape[1],
                    .inputs = tc_call_int(call, "input_size"),
                    .hidden = tc_call_int(call, "hidden_size")};
}

int64_t tc_rnn_bad_length(const tc_rnn *rnn, const int32_t *lengths) {
    for (int64_t i = 0; i < rnn->batch; i++)
        if (lengths[i] < 0 || lengths[i] > rnn->steps)
            return i;
    return -1;
}
