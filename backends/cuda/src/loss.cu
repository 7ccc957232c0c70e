/* Losses with a label per element, and the table of the whole family. */
#include "loss.cuh"
#include "map.cuh"
#include "reduce.cuh"

#include <cinttypes>

namespace tc {
namespace {

constexpr tc_dtypes BCE_DTYPES = LOSS_WIDE_FLOATS | TC_ONLY(TC_FLOAT16);

/* Maps tensors of the call's dtype to one. */
template <tc_dtypes Set, class Function, class... Tensors>
tc_status map_alike(tc_job *job, Function function, const tc_tensor *out, Tensors... in) {
    if (!out)
        return TC_OK;
    return with_arithmetic<Set>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, std::conditional_t<true, T, Tensors>...>(job, function, out, in...);
    });
}

/* The op's inputs, in order, to its one output. */
template <tc_dtypes Set, int... Index, class Function>
tc_status map_inputs(tc_job *job, Function function) {
    return map_alike<Set>(job, function, job->outputs[0], job->call->inputs[Index].tensors[0]...);
}

/* ---- sigmoid_cross_entropy_with_logits ---- */

struct IsCounted {
    double ignored;

    template <class T>
    __device__ bool operator()(T label) const {
        return static_cast<double>(label) != ignored;
    }
};

struct Logits {
    IsCounted is_counted;
    bool weighted; /* if not, any tensor stands in for the weights */
    int64_t count;

    /* The loss. */
    template <class T>
    __device__ T operator()(T x, T label, T weight) const {
        T softplus = (x < 0 ? -x : 0) + std::log1p(std::exp(-std::fabs(x)));
        return finish(label, (1 - label) * x + (weighted ? weight * softplus : softplus));
    }

    /* Its gradient. */
    template <class T>
    __device__ T operator()(T x, T label, T weight, T g) const {
        T e = std::exp(-std::fabs(x));
        T below = (x > 0 ? e : 1) / (1 + e);
        return finish(label, g * (1 - label - (weighted ? weight * below : below)));
    }

    template <class T>
    __device__ T finish(T label, T result) const {
        return is_counted(label) ? result / static_cast<T>(count) : 0;
    }
};

tc_status count_labels(tc_job *job, Logits *logits) {
    const tc_tensor *label = loss_input(job, "label");
    tc_tensor count;
    TC_TRY(scratch_tensor(job, {}, TC_INT64, &count));
    TC_TRY(with_arithmetic<LOSS_WIDE_FLOATS>(job, [&](auto tag) {
        return reduce<uint64_t, TypeOf<decltype(tag)>>(job, &label->type, logits->is_counted, 1,
                                                       &count, label);
    }));
    return download_array(job, &logits->count, data<const int64_t>(&count), 1);
}

template <bool Gradient>
tc_status run_logits(tc_job *job) {
    const tc_tensor *x = loss_input(job, "x");
    const tc_tensor *label = loss_input(job, "label");
    const tc_tensor *weight = loss_input(job, "pos_weight");
    Logits logits = {
        {static_cast<double>(tc_call_int(job->call, "ignore_index"))}, weight != nullptr, 1};
    if (tc_call_int(job->call, "normalize"))
        TC_TRY(count_labels(job, &logits));
    weight = weight ? weight : label;
    if constexpr (Gradient)
        return map_alike<LOSS_WIDE_FLOATS>(job, logits, job->outputs[0], x, label, weight,
                                           loss_input(job, "out_grad"));
    else
        return map_alike<LOSS_WIDE_FLOATS>(job, logits, job->outputs[0], x, label, weight);
}

/* ---- bce_loss and log_loss ---- */

struct IsProbability {
    template <class M>
    __device__ bool operator()(M x) const {
        return x >= 0 && x <= 1;
    }
};

struct BinaryCrossEntropy {
    template <class M>
    __device__ M operator()(M x, M label) const {
        return (label - 1) * std::fmax(std::log1p(-x), M{-100}) -
               label * std::fmax(std::log(x), M{-100});
    }

    template <class M>
    __device__ M operator()(M x, M label, M g) const {
        return g * (x - label) / std::fmax((1 - x) * x, static_cast<M>(1e-12));
    }
};

template <class T>
tc_status check_probabilities(tc_job *job) {
    int64_t index = -1;
    T value = {};
    TC_TRY(find_invalid(job, data<const T>(loss_input(job, "input")), tc_numel(job->types),
                        IsProbability{}, &index, &value));
    if (index < 0)
        return TC_OK;
    return tc_job_refuse(
        job, TC_INVALID_ARGUMENT, 3,
        tc_format(job->arena, "element %" PRId64 " of input is %g", index, convert<double>(value)));
}

tc_status run_bce_loss(tc_job *job) {
    TC_TRY(with_arithmetic<BCE_DTYPES>(
        job, [&](auto tag) { return check_probabilities<TypeOf<decltype(tag)>>(job); }));
    return map_inputs<BCE_DTYPES, 0, 1>(job, BinaryCrossEntropy{});
}

tc_status run_bce_loss_grad(tc_job *job) {
    return map_inputs<BCE_DTYPES, 0, 1, 2>(job, BinaryCrossEntropy{});
}

struct LogLoss {
    double epsilon;

    template <class T>
    __device__ T operator()(T x, T label) const {
        auto margin = static_cast<T>(epsilon);
        return -label * std::log(x + margin) - (1 - label) * std::log(1 - x + margin);
    }

    template <class T>
    __device__ T operator()(T x, T label, T g) const {
        auto margin = static_cast<T>(epsilon);
        return g * ((1 - label) / (1 - x + margin) - label / (x + margin));
    }
};

template <int... Index>
tc_status run_log_loss(tc_job *job) {
    return map_inputs<LOSS_WIDE_FLOATS, Index...>(job, LogLoss{tc_call_real(job->call, "epsilon")});
}

/* ---- huber_loss ---- */

/* One function for all four outputs, so that one kernel is compiled. */
struct Huber {
    enum Result { OUT, RESIDUAL, INPUT_GRAD, LABEL_GRAD } result;
    double delta;

    /* Of input and label, or of residual and out_grad. */
    template <class M>
    __device__ M operator()(M a, M b) const {
        auto limit = static_cast<M>(delta);
        M r = result < INPUT_GRAD ? b - a : a;
        bool inside = std::fabs(r) <= limit;
        if (result == RESIDUAL)
            return r;
        if (result == OUT)
            return inside ? r / 2 * r : limit * (std::fabs(r) - limit / 2);
        M beyond = r > 0 ? limit : -limit;
        return (result == LABEL_GRAD ? b : -b) * (inside ? r : beyond);
    }
};

template <Huber::Result First, Huber::Result Second>
tc_status run_huber(tc_job *job) {
    const tc_tensor *a = job->call->inputs[0].tensors[0];
    const tc_tensor *b = job->call->inputs[1].tensors[0];
    double delta = tc_call_real(job->call, "delta");
    TC_TRY(map_alike<TC_FLOATS>(job, Huber{First, delta}, job->outputs[0], a, b));
    return map_alike<TC_FLOATS>(job, Huber{Second, delta}, job->outputs[1], a, b);
}

/* ---- label_smooth ---- */

/* The gradient is the same with nothing added. */
struct Smooth {
    double kept, spread;
    bool has_prior; /* if not, any tensor stands in for it */

    template <class M>
    __device__ M operator()(M label, M prior) const {
        return static_cast<M>(kept) * label + static_cast<M>(spread) * (has_prior ? prior : 1);
    }
};

tc_status run_label_smooth(tc_job *job) {
    const tc_tensor *label = loss_input(job, "label");
    const tc_tensor *prior = loss_input(job, "prior_dist");
    double epsilon = tc_call_real(job->call, "epsilon");
    int rank = label->type.rank;
    tc_type line = {label->type.dtype, rank > 0, {rank ? label->type.shape[rank - 1] : 1}};
    tc_tensor added = prior ? tc_tensor_of(&line, tc_data(prior)) : *label;
    Smooth smooth = {1 - epsilon, prior ? epsilon : epsilon / static_cast<double>(line.shape[0]),
                     prior != nullptr};
    return map_alike<TC_FLOATS>(job, smooth, job->outputs[0], label, &std::as_const(added));
}

tc_status run_label_smooth_grad(tc_job *job) {
    return map_inputs<TC_FLOATS, 0, 0>(job, Smooth{1 - tc_call_real(job->call, "epsilon")});
}

} // namespace

const tc_kernel loss_kernels[] = {
    {"cross_entropy_with_softmax", TC_FLOATS, run_cross_entropy},
    {"cross_entropy_with_softmax_grad", TC_FLOATS, run_cross_entropy_grad},
    {"sigmoid_cross_entropy_with_logits", LOSS_WIDE_FLOATS, run_logits<false>, TC_KERNEL_STRIDED},
    {"sigmoid_cross_entropy_with_logits_grad", LOSS_WIDE_FLOATS, run_logits<true>,
     TC_KERNEL_STRIDED},
    {"bce_loss", BCE_DTYPES, run_bce_loss},
    {"bce_loss_grad", BCE_DTYPES, run_bce_loss_grad, TC_KERNEL_STRIDED},
    {"log_loss", LOSS_WIDE_FLOATS, run_log_loss<0, 1>, TC_KERNEL_STRIDED},
    {"log_loss_grad", LOSS_WIDE_FLOATS, run_log_loss<0, 1, 2>, TC_KERNEL_STRIDED},
    {"huber_loss", TC_FLOATS, run_huber<Huber::OUT, Huber::RESIDUAL>, TC_KERNEL_STRIDED},
    {"huber_loss_grad", TC_FLOATS, run_huber<Huber::INPUT_GRAD, Huber::LABEL_GRAD>,
     TC_KERNEL_STRIDED},
    {"nll_loss", LOSS_WIDE_FLOATS, run_nll_loss},
    {"nll_loss_grad", LOSS_WIDE_FLOATS, run_nll_loss_grad},
    {"label_smooth", TC_FLOATS, run_label_smooth},
    {"label_smooth_grad", TC_FLOATS, run_label_smooth_grad, TC_KERNEL_STRIDED},
    {"accuracy", TC_FLOATS, run_accuracy},
    {},
};

} // namespace tc
