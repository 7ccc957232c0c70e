/* Recurrent networks. A run takes the inputs of all its steps in one product. Each step is then one
 * product and one kernel of cells. A gradient runs the network again. */
#include "cells.cuh"
#include "gemm.cuh"
#include "kernels.cuh"

extern "C" {
#include <tc/catalogue.h>
}

namespace tc {
namespace {

constexpr tc_dtypes WIDE_FLOATS = TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64);

template <class T>
class Network {
  public:
    explicit Network(tc_job *of)
        : job(of), rnn(tc_rnn_of(of->call)), rows(rnn.steps * rnn.batch),
          units(rnn.batch * rnn.hidden), gate_width(rnn.gates * rnn.hidden),
          out_width(rnn.directions * rnn.hidden), runs(TC_NEW(of->arena, Run, rnn.runs)) {}

    /* `out` is NULL where that of the last layer is not wanted. */
    tc_status forward(T *out) {
        TC_TRY(take_lengths());
        T *input = data<T>(tc_call_tensor(job->call, "x"));
        for (int32_t first = 0; first < rnn.runs; first += rnn.directions) {
            T *layer_out = first + rnn.directions == rnn.runs ? out : nullptr;
            if (!layer_out)
                TC_TRY(scratch_array(job, rows * out_width, &layer_out));
            for (int32_t run = first; run < first + rnn.directions; run++)
                TC_TRY(run_forward(run, input, layer_out));
            input = layer_out;
        }
        return TC_OK;
    }

    tc_status give_states() const {
        for (int32_t run = 0; run < rnn.runs; run++)
            for (int i = 0; i < rnn.states; i++)
                TC_TRY(give_state("state", i, run, i ? runs[run].all.c : runs[run].all.h));
        return TC_OK;
    }

    tc_status backward() {
        T *grad = data<T>(tc_call_tensor(job->call, "out_grad"));
        for (int32_t first = rnn.runs - rnn.directions; first >= 0; first -= rnn.directions) {
            for (int32_t run = first; run < first + rnn.directions; run++)
                TC_TRY(run_backward(run, grad));
            if (first > 0)
                TC_TRY(scratch_array(job, rows * out_width, &grad));
            if (first > 0 || job->outputs[0])
                TC_TRY(input_grad(first, first ? grad : data<T>(job->outputs[0])));
        }
        return TC_OK;
    }

  private:
    struct Run {
        Step<T> all; /* at time 0, from where the arrays of the other steps follow */
        T *input;
    };

    tc_job *job;
    tc_rnn rnn;
    int64_t rows, units, gate_width, out_width;
    Run *runs;
    const int32_t *lengths = nullptr;

    /* ---- Matrices ---- */

    tc_tensor matrix(T *elements, int64_t height, int64_t width) const {
        tc_type type = {tc_call_dtype(job->call), 2, {height, width}};
        return tc_tensor_of(&type, elements);
    }

    tc_status multiply(const tc_tensor &c, const tc_tensor &a, const tc_tensor &b) const {
        if (tc_numel(&a.type) == 0)
            return fill_with_zeros(job, &c);
        return suits_blas(a, b) ? blas_gemm(job, c, a, b) : tiled_gemm(job, c, a, b);
    }

    /* Adds up `count` arrays of `length` elements that follow each other. */
    tc_status add_up(T *to, T *from, int64_t count, int64_t length) const {
        tc_tensor sum = matrix(to, 1, length);
        tc_tensor terms = matrix(from, count, length);
        return sum_into(job, &sum, &terms);
    }

    const tc_tensor *weight(int32_t run, tc_rnn_weight which) const {
        return tc_call_list(job->call, "weight_list")
            ->tensors[tc_rnn_weight_index(&rnn, run, which)];
    }

    const tc_tensor *output(const char *name, int32_t index) const {
        return job->outputs[tc_output_index(job->call, name) + index];
    }

    /* ---- States ---- */

    tc_status take_lengths() {
        const tc_tensor *given = tc_call_tensor(job->call, "sequence_length");
        const void *on_host = nullptr;
        if (!given)
            return TC_OK;
        lengths = data<const int32_t>(given);
        TC_TRY(tc_job_read(job, given, &on_host));
        if (tc_rnn_bad_length(&rnn, static_cast<const int32_t *>(on_host)) >= 0)
            return tc_job_refuse(job, TC_INVALID_ARGUMENT, 5,
                                 "a sequence_length is negative, or above the number of steps");
        return TC_OK;
    }

    tc_status take_states(const char *list, int32_t run) const {
        for (int i = 0; i < rnn.states; i++) {
            T *from = data<T>(tc_call_list(job->call, list)->tensors[i]) + run * units;
            TC_TRY(add_up(i ? runs[run].all.c : runs[run].all.h, from, 1, units));
        }
        return TC_OK;
    }

    tc_status give_state(const char *list, int index, int32_t run, T *from, int terms = 1) const {
        const tc_tensor *to = output(list, index);
        return to ? add_up(data<T>(to) + run * units, from, terms, units) : TC_OK;
    }

    /* ---- Runs ---- */

    /* `product` follows h in memory, so that going back the two add up in one call. */
    tc_status allocate(int32_t run, Step<T> *all) const {
        *all = {rnn, 0, lengths, data<const T>(weight(run, TC_INPUT_BIAS)),
                data<const T>(weight(run, TC_HIDDEN_BIAS))};
        TC_TRY(scratch_array(job, units * (1 + rnn.gates), &all->h));
        all->product = all->h + units;
        TC_TRY(scratch_array(job, rows * gate_width, &all->gates));
        all->hidden_grads = all->gates;
        TC_TRY(scratch_array(job, rows * rnn.hidden, &all->h_before));
        if (rnn.cell == TC_CELL_LSTM) {
            TC_TRY(scratch_array(job, units, &all->c));
            TC_TRY(scratch_array(job, rows * rnn.hidden, &all->c_before));
        }
        return rnn.gates > 1 ? scratch_array(job, rows * rnn.hidden, &all->inner) : TC_OK;
    }

    Step<T> step_of(int32_t run, int64_t number, T *out) const {
        Step<T> s = runs[run].all;
        s.time = tc_rnn_time(&rnn, run, number, rnn.steps);
        s.out = out + s.time * rnn.batch * out_width + run % rnn.directions * rnn.hidden;
        for (T **array : {&s.gates, &s.hidden_grads})
            *array += s.time * rnn.batch * gate_width;
        for (T **array : {&s.h_before, &s.c_before, &s.inner})
            *array += *array ? s.time * units : 0;
        return s;
    }

    tc_status run_forward(int32_t run, T *input, T *out) {
        Step<T> &all = runs[run].all;
        runs[run].input = input;
        TC_TRY(allocate(run, &all));
        TC_TRY(take_states("pre_state", run));
        TC_TRY(multiply(matrix(all.gates, rows, gate_width),
                        matrix(input, rows, tc_rnn_width(&rnn, run)),
                        tc_swap_last_axes(weight(run, TC_INPUT_WEIGHT))));
        for (int64_t i = 0; i < rnn.steps && units; i++) {
            TC_TRY(multiply(matrix(all.product, rnn.batch, gate_width),
                            matrix(all.h, rnn.batch, rnn.hidden),
                            tc_swap_last_axes(weight(run, TC_HIDDEN_WEIGHT))));
            TC_TRY(launch_items(job, cells_kernel<T>, units, step_of(run, i, out)));
        }
        return TC_OK;
    }

    /* Of a matrix and of its bias, from the gradients of its product with `factors`. */
    tc_status weight_grads(int32_t run, tc_rnn_weight which, tc_rnn_weight bias, T *grads,
                           T *factors) const {
        tc_tensor all = matrix(grads, rows, gate_width);
        if (const tc_tensor *to = output("weight_list_grad", tc_rnn_weight_index(&rnn, run, which)))
            TC_TRY(
                multiply(*to, tc_swap_last_axes(&all), matrix(factors, rows, to->type.shape[1])));
        const tc_tensor *to = output("weight_list_grad", tc_rnn_weight_index(&rnn, run, bias));
        return to ? sum_into(job, to, &all) : TC_OK;
    }

    tc_status run_backward(int32_t run, T *out_grad) {
        Step<T> &all = runs[run].all;
        if (rnn.cell == TC_CELL_GRU)
            TC_TRY(scratch_array(job, rows * gate_width, &all.hidden_grads));
        TC_TRY(take_states("state_grad", run));
        TC_TRY(clear_array(job, all.product, units));
        for (int64_t i = rnn.steps - 1; i >= 0 && units; i--) {
            Step<T> s = step_of(run, i, out_grad);
            TC_TRY(launch_items(job, cells_back_kernel<T>, units, s));
            TC_TRY(multiply(matrix(all.product, rnn.batch, rnn.hidden),
                            matrix(s.hidden_grads, rnn.batch, gate_width),
                            *weight(run, TC_HIDDEN_WEIGHT)));
        }
        TC_TRY(give_state("pre_state_grad", 0, run, all.h, 2));
        if (rnn.cell == TC_CELL_LSTM)
            TC_TRY(give_state("pre_state_grad", 1, run, all.c));
        TC_TRY(weight_grads(run, TC_INPUT_WEIGHT, TC_INPUT_BIAS, all.gates, runs[run].input));
        return weight_grads(run, TC_HIDDEN_WEIGHT, TC_HIDDEN_BIAS, all.hidden_grads, all.h_before);
    }

    /* Of the layer whose first run is `first`. */
    tc_status input_grad(int32_t first, T *grad) const {
        int64_t width = tc_rnn_width(&rnn, first);
        T *shares = nullptr;
        TC_TRY(scratch_array(job, rnn.directions * rows * width, &shares));
        for (int i = 0; i < rnn.directions; i++)
            TC_TRY(multiply(matrix(shares + i * rows * width, rows, width),
                            matrix(runs[first + i].all.gates, rows, gate_width),
                            *weight(first + i, TC_INPUT_WEIGHT)));
        return add_up(grad, shares, rnn.directions, rows * width);
    }
};

tc_status run_rnn(tc_job *job) {
    return with_arithmetic<WIDE_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        Network<T> network(job);
        TC_TRY(network.forward(job->outputs[0] ? data<T>(job->outputs[0]) : nullptr));
        return network.give_states();
    });
}

tc_status run_rnn_grad(tc_job *job) {
    return with_arithmetic<WIDE_FLOATS>(job, [&](auto tag) {
        Network<TypeOf<decltype(tag)>> network(job);
        TC_TRY(network.forward(nullptr));
        return network.backward();
    });
}

} // namespace

const tc_kernel rnn_kernels[] = {
    {"rnn", WIDE_FLOATS, run_rnn},
    {"rnn_grad", WIDE_FLOATS, run_rnn_grad},
    {},
};

} // namespace tc
