/* The ops of the loss family that take a label per line of classes. */
#include "loss.cuh"
#include "map.cuh"
#include "reduce.cuh"

#include <cinttypes>

namespace tc {
namespace {

/* Hard labels, for a row-major table. */
struct Labels {
    const int64_t *classes;
    tc_around table;
    int64_t ignored;

    __host__ __device__ int64_t lines() const {
        return table.outer * table.inner;
    }
    __device__ int64_t line_of(int64_t element) const {
        return element / (table.length * table.inner) * table.inner + element % table.inner;
    }
    __device__ int64_t element_at(int64_t line, int64_t named) const {
        return (line / table.inner * table.length + named) * table.inner + line % table.inner;
    }
    __device__ bool operator()(int64_t named) const {
        return named == ignored || (named >= 0 && named < table.length);
    }
};

/* Refuses a label that names no class, by the op's rule 5. */
tc_status read_labels(tc_job *job, tc_around table, tc_error_kind refusal, Labels *labels) {
    const tc_tensor *label = loss_input(job, "label");
    tc_tensor wide = tc_tensor_of(&label->type, tc_data(label));
    if (label->type.dtype != TC_INT64) {
        TC_TRY(scratch_tensor(job, label->type, TC_INT64, &wide));
        TC_TRY(cast(job, &wide, label));
    }
    *labels = {data<const int64_t>(&wide), table, tc_call_int(job->call, "ignore_index")};
    int64_t line = -1;
    int64_t named = 0;
    TC_TRY(find_invalid(job, labels->classes, labels->lines(), *labels, &line, &named));
    if (line < 0)
        return TC_OK;
    return tc_job_refuse(job, refusal, 5,
                         tc_format(job->arena,
                                   "label %" PRId64 " is %" PRId64 ", of %" PRId64 " classes", line,
                                   named, table.length));
}

/* ---- cross_entropy_with_softmax ---- */

/* Passes over NaN, which reaches the whole line through the sum. */
struct Larger {
    template <class M>
    __device__ M operator()(M a, M b) const {
        return std::fmax(a, b);
    }
};

template <class T, class M = Math<T>, int Width = pack_width<M>()>
__global__ void __launch_bounds__(BLOCK)
    log_total_kernel(const __grid_constant__ Sweep<2, Width> sweep, M *peaks, M *log_totals,
                     const T *x) {
    for (int64_t block = blockIdx.x; block < sweep.blocks(); block += gridDim.x) {
        Share<2> mine = sweep.share(block);
        auto peak = sweep.fold(mine, -M{INFINITY}, Larger{}, [&](const Spot<2> &spot) {
            return zip<M>(Identity{}, read<Width>(spot, 1, x));
        });
        auto total = sweep.fold(mine, M{}, Plus{}, [&](const Spot<2> &spot) {
            return zip<M>([](M a, M b) { return std::exp(a - b); }, read<Width>(spot, 1, x), peak);
        });
        if (!sweep.leads())
            continue;
        write(mine.start, peaks, peak);
        write(mine.start, log_totals, zip<M>([](M sum) { return std::log(sum); }, total));
    }
}

/* -label·log p */
struct Surprise {
    bool use_softmax;

    template <class M>
    __device__ M operator()(M x, M label, M peak, M log_total) const {
        return label == 0 ? 0 : -label * (use_softmax ? x - peak - log_total : std::log(x));
    }
};

struct Probability {
    template <class M>
    __device__ M operator()(M x, M peak, M log_total) const {
        return std::exp(x - peak - log_total);
    }
};

template <class T, class M = Math<T>>
__global__ void __launch_bounds__(BLOCK)
    hard_loss_kernel(Labels labels, Surprise surprise, T *loss, const T *x, const M *peaks,
                     const M *log_totals) {
    for (int64_t line = first_item(); line < labels.lines(); line += item_stride()) {
        int64_t named = load(labels.classes + line);
        M value = 0;
        if (named != labels.ignored)
            value = surprise(widen(load(x + labels.element_at(line, named))), M{1},
                             load(peaks + line), load(log_totals + line));
        store(loss + line, convert<T>(value));
    }
}

template <class T>
tc_status find_log_totals(tc_job *job, const tc_tensor *peaks, const tc_tensor *log_totals) {
    using M = Math<T>;
    const tc_tensor *x = loss_input(job, "input");
    if (!tc_call_int(job->call, "use_softmax")) {
        TC_TRY(fill_with_zeros(job, peaks));
        return fill_with_zeros(job, log_totals);
    }
    const tc_tensor *operands[] = {peaks, x};
    Sweep<2, pack_width<M>()> sweep(tc_reduction_over(&x->type, operands, 2));
    return launch(job, log_total_kernel<T>, grid_for(job, sweep.blocks()), sweep, data<M>(peaks),
                  data<M>(log_totals), data<const T>(x));
}

/* softmax comes last, since in place it overwrites the input. */
template <class T, class M = Math<T>>
tc_status cross_entropy(tc_job *job, const Labels &labels) {
    const tc_tensor *x = loss_input(job, "input");
    const tc_tensor *softmax = job->outputs[0];
    const tc_tensor *loss = job->outputs[1];
    Surprise surprise = {tc_call_int(job->call, "use_softmax") != 0};
    tc_dtype dtype = std::is_same_v<M, double> ? TC_FLOAT64 : TC_FLOAT32;
    tc_tensor peaks;
    tc_tensor log_totals;
    TC_TRY(scratch_tensor(job, job->types[1], dtype, &peaks));
    TC_TRY(scratch_tensor(job, job->types[1], dtype, &log_totals));
    TC_TRY(find_log_totals<T>(job, &peaks, &log_totals));
    if (loss && labels.classes)
        TC_TRY(launch_items(job, hard_loss_kernel<T>, labels.lines(), labels, surprise,
                            data<T>(loss), data<const T>(x), data<const M>(&peaks),
                            data<const M>(&log_totals)));
    else if (loss)
        TC_TRY((reduce<T, T, T, M, M>(job, &x->type, surprise, 1, loss, x, loss_input(job, "label"),
                                      &peaks, &log_totals)));
    if (softmax && surprise.use_softmax)
        return map<T, T, M, M>(job, Probability{}, softmax, x, &peaks, &log_totals);
    return softmax && !job->call->inplace ? copy(job, softmax, x) : TC_OK;
}

struct Excess {
    bool use_softmax;

    template <class M>
    __device__ M operator()(M p, M label, M g) const {
        return use_softmax ? g * (p - label) : -label / p * g;
    }
};

template <class T, class M = Math<T>>
__global__ void __launch_bounds__(BLOCK)
    hard_gradient_kernel(Labels labels, Excess excess, T *out, const T *p, const T *g) {
    for (int64_t i = first_item(); i < labels.lines() * labels.table.length; i += item_stride()) {
        int64_t line = labels.line_of(i);
        int64_t named = load(labels.classes + line);
        bool is_named = i / labels.table.inner % labels.table.length == named;
        M value = 0;
        if (named != labels.ignored && (is_named || excess.use_softmax))
            value = excess(widen(load(p + i)), is_named ? M{1} : M{}, widen(load(g + line)));
        store(out + i, convert<T>(value));
    }
}

tc_status read_hard_labels(tc_job *job, Labels *labels) {
    if (tc_call_int(job->call, "soft_label"))
        return TC_OK;
    return read_labels(job, tc_around_axis(job->types, tc_call_int(job->call, "axis")),
                       TC_OUT_OF_RANGE, labels);
}

/* ---- nll_loss ---- */

template <class T>
__global__ void __launch_bounds__(BLOCK)
    weigh_kernel(Labels labels, T *losses, T *weights, const T *x, const T *weight) {
    for (int64_t line = first_item(); line < labels.lines(); line += item_stride()) {
        int64_t named = load(labels.classes + line);
        bool counts = named != labels.ignored;
        T w = counts && weight ? load(weight + named) : static_cast<T>(counts);
        store(weights + line, w);
        store(losses + line, counts ? -w * load(x + labels.element_at(line, named)) : T{});
    }
}

/* `g_step` is 0 where one out_grad stands for all lines. */
template <class T>
__global__ void __launch_bounds__(BLOCK, FEW_BLOCKS<T>)
    nll_gradient_kernel(Labels labels, T *out, const T *weight, const T *total, const T *g,
                        int64_t g_step) {
    for (int64_t line = first_item(); line < labels.lines(); line += item_stride()) {
        int64_t named = load(labels.classes + line);
        if (named == labels.ignored)
            continue;
        T value = -load(g + line * g_step) * (weight ? load(weight + named) : T{1});
        store(out + labels.element_at(line, named), total ? value / load(total) : value);
    }
}

struct OverUnlessZero {
    template <class T>
    __device__ T operator()(T sum, T total) const {
        return total == 0 ? sum : sum / total;
    }
};

template <class T>
const T *weight_of(const tc_job *job) {
    const tc_tensor *weight = loss_input(job, "weight");
    return weight ? data<const T>(weight) : nullptr;
}

template <class T>
tc_status nll_loss(tc_job *job, const Labels &labels) {
    const tc_tensor *out = job->outputs[0];
    const tc_tensor *total = job->outputs[1];
    tc_tensor losses;
    tc_tensor weights;
    TC_TRY(scratch_tensor(job, loss_input(job, "label")->type, job->types->dtype, &losses));
    TC_TRY(scratch_tensor(job, losses.type, losses.type.dtype, &weights));
    TC_TRY(launch_items(job, weigh_kernel<T>, labels.lines(), labels, data<T>(&losses),
                        data<T>(&weights), data<const T>(loss_input(job, "input")),
                        weight_of<T>(job)));
    TC_TRY(total ? TC_OK : tc_job_scratch(job, &job->types[1], &total));
    TC_TRY(tc_call_is(job->call, "reduction", "none") ? fill_with_zeros(job, total)
                                                      : sum_into(job, total, &weights));
    TC_TRY(out ? sum_into(job, out, &losses) : TC_OK);
    return out && tc_call_is(job->call, "reduction", "mean")
               ? map<T, T, T>(job, OverUnlessZero{}, out, out, total)
               : TC_OK;
}

tc_status read_nll_labels(tc_job *job, Labels *labels) {
    return read_labels(job, tc_around_axis(&loss_input(job, "input")->type, 1), TC_INVALID_ARGUMENT,
                       labels);
}

/* ---- accuracy ---- */

struct IsNotNegative {
    __device__ bool operator()(int64_t label) const {
        return label >= 0;
    }
};

__global__ void __launch_bounds__(BLOCK)
    score_kernel(int64_t rows, int64_t width, bool *hits, const int64_t *indices,
                 const int64_t *labels) {
    for (int64_t row = first_item(); row < rows; row += item_stride()) {
        int64_t label = load(labels + row);
        bool hit = false;
        for (int64_t k = 0; k < width && !hit; k++)
            hit = load(indices + row * width + k) == label;
        store(hits + row, hit);
    }
}

tc_status count_correct(tc_job *job, const int64_t *labels, int64_t *correct) {
    const tc_tensor *indices = loss_input(job, "indices");
    int64_t rows = indices->type.shape[0];
    tc_tensor hits;
    tc_tensor total;
    TC_TRY(scratch_tensor(job, {TC_BOOL, 1, {rows}}, TC_BOOL, &hits));
    TC_TRY(scratch_tensor(job, {}, TC_INT64, &total));
    TC_TRY(launch_items(job, score_kernel, rows, rows, indices->type.shape[1], data<bool>(&hits),
                        data<const int64_t>(indices), labels));
    TC_TRY(sum_into(job, &total, &hits));
    return download_array(job, correct, data<const int64_t>(&total), 1);
}

} // namespace

tc_status run_cross_entropy(tc_job *job) {
    Labels labels = {};
    TC_TRY(read_hard_labels(job, &labels));
    if (tc_numel(&job->types[0]) == 0)
        return job->outputs[1] ? fill_with_zeros(job, job->outputs[1]) : TC_OK;
    return with_arithmetic<TC_FLOATS>(
        job, [&](auto tag) { return cross_entropy<TypeOf<decltype(tag)>>(job, labels); });
}

tc_status run_cross_entropy_grad(tc_job *job) {
    const tc_tensor *out = job->outputs[0];
    const tc_tensor *p = loss_input(job, "softmax");
    const tc_tensor *g = loss_input(job, "loss_grad");
    Excess excess = {tc_call_int(job->call, "use_softmax") != 0};
    Labels labels = {};
    TC_TRY(read_hard_labels(job, &labels));
    if (!out || tc_numel(&out->type) == 0)
        return TC_OK;
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        if (!labels.classes)
            return map<T, T, T, T>(job, excess, out, p, loss_input(job, "label"), g);
        return launch_items(job, hard_gradient_kernel<T>, tc_numel(&out->type), labels, excess,
                            data<T>(out), data<const T>(p), data<const T>(g));
    });
}

tc_status run_nll_loss(tc_job *job) {
    Labels labels = {};
    TC_TRY(read_nll_labels(job, &labels));
    return with_arithmetic<LOSS_WIDE_FLOATS>(
        job, [&](auto tag) { return nll_loss<TypeOf<decltype(tag)>>(job, labels); });
}

tc_status run_nll_loss_grad(tc_job *job) {
    const tc_tensor *out = job->outputs[0];
    Labels labels = {};
    TC_TRY(read_nll_labels(job, &labels));
    if (!out)
        return TC_OK;
    TC_TRY(fill_with_zeros(job, out));
    return with_arithmetic<LOSS_WIDE_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        bool mean = tc_call_is(job->call, "reduction", "mean");
        return launch_items(job, nll_gradient_kernel<T>, labels.lines(), labels, data<T>(out),
                            weight_of<T>(job),
                            mean ? data<const T>(loss_input(job, "total_weight")) : nullptr,
                            data<const T>(loss_input(job, "out_grad")),
                            int64_t{tc_call_is(job->call, "reduction", "none")});
    });
}

tc_status run_accuracy(tc_job *job) {
    const auto *labels = data<const int64_t>(loss_input(job, "label"));
    int64_t rows = loss_input(job, "label")->type.shape[0];
    int64_t row = -1;
    int64_t label = 0;
    TC_TRY(find_invalid(job, labels, rows, IsNotNegative{}, &row, &label));
    if (row >= 0)
        return tc_job_refuse(job, TC_INVALID_ARGUMENT, 3,
                             tc_format(job->arena, "label %" PRId64 " is %" PRId64, row, label));
    int64_t correct = 0;
    TC_TRY(count_correct(job, labels, &correct));
    const double results[] = {static_cast<double>(correct) / static_cast<double>(rows ? rows : 1),
                              static_cast<double>(correct), static_cast<double>(rows)};
    tc_tensor held;
    TC_TRY(scratch_tensor(job, {}, TC_FLOAT64, &held));
    for (int i = 0; i < 3; i++) {
        TC_TRY(upload_array(job, data<double>(&held), &results[i], 1));
        TC_TRY(job->outputs[i] ? cast(job, job->outputs[i], &held) : TC_OK);
    }
    return TC_OK;
}

} // namespace tc
