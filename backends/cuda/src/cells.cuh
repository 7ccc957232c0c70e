/* What a recurrent cell does between its matrix products, with a thread for each unit of each
 * sequence. */
#ifndef TC_CUDA_CELLS_CUH
#define TC_CUDA_CELLS_CUH

#include "tasks.cuh"

extern "C" {
#include <tc/rnn.h>
}

namespace tc {

/* One step of a run. Each array has a row per sequence. */
template <class T>
struct Step {
    tc_rnn rnn;
    int64_t time;
    const int32_t *lengths; /* or NULL */
    const T *input_bias, *hidden_bias;
    T *h, *c;   /* the states; going back, their gradients but for `product` */
    T *product; /* U·h; going back, what the later step has sent through U */
    T *out;     /* this run's columns of the layer's output; going back, of its gradient */

    T *gates;        /* W·v going in; then the activations; going back, the gradient of W·v */
    T *hidden_grads; /* that of U·h, which is `gates` unless in a GRU */
    T *h_before;     /* 0 past the end of a sequence, so that a product may take it */
    T *c_before;
    T *inner; /* tanh(c) of an LSTM, and the candidate's part of U·h + d in a GRU */
};

template <class T>
struct Unit {
    const Step<T> &s;
    int64_t index, sequence, column;

    __device__ Unit(const Step<T> &step, int64_t i)
        : s(step), index(i), sequence(i / step.rnn.hidden), column(i % step.rnn.hidden) {}

    __device__ bool has_ended() const {
        return s.lengths && s.time >= load(s.lengths + sequence);
    }
    __device__ T *out() const {
        return s.out + sequence * s.rnn.directions * s.rnn.hidden + column;
    }
    __device__ T *of_gate(T *rows, int gate) const {
        return rows + (sequence * s.rnn.gates + gate) * s.rnn.hidden + column;
    }
    __device__ T gate(int k) const {
        return load(of_gate(s.gates, k));
    }
    __device__ T set_gate(int k, T value) const {
        store(of_gate(s.gates, k), value);
        return value;
    }

    /* ---- Forward: each gives h ---- */

    __device__ T from_input(int k) const {
        return gate(k) + load(s.input_bias + k * s.rnn.hidden + column);
    }
    __device__ T from_hidden(int k) const {
        return load(of_gate(s.product, k)) + load(s.hidden_bias + k * s.rnn.hidden + column);
    }
    __device__ T sigmoid_gate(int k) const {
        return set_gate(k, 1 / (1 + std::exp(-(from_input(k) + from_hidden(k)))));
    }

    __device__ T simple() const {
        T sum = from_input(0) + from_hidden(0);
        if (s.rnn.cell == TC_CELL_TANH)
            return set_gate(0, std::tanh(sum));
        return set_gate(0, sum <= 0 ? 0 : sum);
    }

    __device__ T lstm() const {
        constexpr int G = TC_LSTM_CANDIDATE;
        T c_before = load(s.c + index);
        T candidate = set_gate(G, std::tanh(from_input(G) + from_hidden(G)));
        T c = sigmoid_gate(TC_LSTM_FORGET) * c_before + sigmoid_gate(TC_LSTM_INPUT) * candidate;
        T inner = std::tanh(c);
        store(s.c_before + index, c_before);
        store(s.c + index, c);
        store(s.inner + index, inner);
        return sigmoid_gate(TC_LSTM_OUTPUT) * inner;
    }

    __device__ T gru(T h) const {
        constexpr int N = TC_GRU_CANDIDATE;
        T inner = from_hidden(N);
        T candidate = set_gate(N, std::tanh(from_input(N) + sigmoid_gate(TC_GRU_RESET) * inner));
        store(s.inner + index, inner);
        return candidate + sigmoid_gate(TC_GRU_UPDATE) * (h - candidate);
    }

    /* ---- Backward, from the gradient g of h ---- */

    /* Replaces a gate by the gradient of its sum. */
    __device__ T back_through_sigmoid(int k, T g) const {
        T y = gate(k);
        return set_gate(k, g * y * (1 - y));
    }
    __device__ T back_through_tanh(int k, T g) const {
        T y = gate(k);
        return set_gate(k, g * (1 - y * y));
    }

    __device__ void simple_back(T g) const {
        if (s.rnn.cell == TC_CELL_TANH)
            back_through_tanh(0, g);
        else
            set_gate(0, gate(0) > 0 ? g : 0);
    }

    __device__ void lstm_back(T g) const {
        T inner = load(s.inner + index);
        T input = gate(TC_LSTM_INPUT);
        T of_c = load(s.c + index) + g * gate(TC_LSTM_OUTPUT) * (1 - inner * inner);
        store(s.c + index, of_c * gate(TC_LSTM_FORGET));
        back_through_sigmoid(TC_LSTM_INPUT, of_c * gate(TC_LSTM_CANDIDATE));
        back_through_sigmoid(TC_LSTM_FORGET, of_c * load(s.c_before + index));
        back_through_tanh(TC_LSTM_CANDIDATE, of_c * input);
        back_through_sigmoid(TC_LSTM_OUTPUT, g * inner);
    }

    /* Gives what reaches the earlier h without passing through U. */
    __device__ T gru_back(T g) const {
        T update = gate(TC_GRU_UPDATE);
        T of_update = g * (load(s.h_before + index) - gate(TC_GRU_CANDIDATE));
        T of_sum = back_through_tanh(TC_GRU_CANDIDATE, g * (1 - update));
        store(of_gate(s.hidden_grads, TC_GRU_CANDIDATE), of_sum * gate(TC_GRU_RESET));
        store(of_gate(s.hidden_grads, TC_GRU_UPDATE),
              back_through_sigmoid(TC_GRU_UPDATE, of_update));
        store(of_gate(s.hidden_grads, TC_GRU_RESET),
              back_through_sigmoid(TC_GRU_RESET, of_sum * load(s.inner + index)));
        return g * update;
    }
};

template <class T>
__global__ void __launch_bounds__(BLOCK) cells_kernel(const __grid_constant__ Step<T> s) {
    for (int64_t i = first_item(); i < s.rnn.batch * s.rnn.hidden; i += item_stride()) {
        Unit<T> unit(s, i);
        if (unit.has_ended()) {
            store(s.h_before + i, T{0});
            store(unit.out(), T{0});
            continue;
        }
        T h = load(s.h + i);
        store(s.h_before + i, h);
        if (s.rnn.cell == TC_CELL_GRU)
            h = unit.gru(h);
        else
            h = s.rnn.cell == TC_CELL_LSTM ? unit.lstm() : unit.simple();
        store(s.h + i, h);
        store(unit.out(), h);
    }
}

template <class T>
__global__ void __launch_bounds__(BLOCK) cells_back_kernel(const __grid_constant__ Step<T> s) {
    for (int64_t i = first_item(); i < s.rnn.batch * s.rnn.hidden; i += item_stride()) {
        Unit<T> unit(s, i);
        T g = load(s.h + i) + load(s.product + i);
        T direct = 0;
        if (unit.has_ended()) {
            for (int k = 0; k < s.rnn.gates; k++)
                store(unit.of_gate(s.hidden_grads, k), unit.set_gate(k, 0));
            direct = g;
        } else if (s.rnn.cell == TC_CELL_GRU) {
            direct = unit.gru_back(g + load(unit.out()));
        } else if (s.rnn.cell == TC_CELL_LSTM) {
            unit.lstm_back(g + load(unit.out()));
        } else {
            unit.simple_back(g + load(unit.out()));
        }
        store(s.h + i, direct);
    }
}

} // namespace tc

#endif
