/* Dense optimizers, as rules of the update engine. */
#include "update.cuh"

namespace tc {
namespace {

constexpr tc_dtypes NO_BFLOAT16 = TC_FLOATS & ~TC_ONLY(TC_BFLOAT16);

const tc_tensor *output(const tc_job *job, const char *name, int32_t index) {
    return job->outputs[tc_output_index(job->call, name) + index];
}

template <class T>
T attribute(const tc_job *job, const char *name) {
    return static_cast<T>(tc_call_real(job->call, name));
}

/* What every rule starts from. */
template <class T>
struct Descent {
    using Real = T;
    Floats learning_rate;
    T rate;

    __device__ bool begin() {
        rate = learning_rate.value<T>();
        return true;
    }
};

template <class T>
struct Sgd : Descent<T> {
    static constexpr int UPDATED = 1;

    void prepare(const tc_job *, int32_t, Floats *) {}

    __device__ void apply(T (&x)[UPDATED], T grad) const {
        x[0] -= this->rate * grad;
    }
};

template <class T>
struct Momentum : Descent<T> {
    enum { PARAM, VELOCITY, UPDATED };
    T mu, rescale, decay;
    bool nesterov, decays;

    void prepare(const tc_job *job, int32_t index, Floats *updated) {
        const tc_attr *method = tc_call_attr(job->call, "regularization_method");
        const tc_attr *coeff = tc_call_attr(job->call, "regularization_coeff");
        bool merged = method->kind == TC_ATTR_STRINGS;
        mu = attribute<T>(job, "mu");
        rescale = attribute<T>(job, "rescale_grad");
        nesterov = tc_call_int(job->call, "use_nesterov") != 0;
        decays = merged ? method->count && *method->texts[index] : *method->text != 0;
        if (decays)
            decay = static_cast<T>(merged ? coeff->reals[index] : coeff->real);
        updated[VELOCITY] = Floats::of(output(job, "velocity_out", index));
    }

    __device__ void apply(T (&x)[UPDATED], T grad) const {
        grad *= rescale;
        if (decays)
            grad += decay * x[PARAM];
        x[VELOCITY] = mu * x[VELOCITY] + grad;
        x[PARAM] -= this->rate * (nesterov ? grad + mu * x[VELOCITY] : x[VELOCITY]);
    }
};

template <class T>
struct Adagrad : Descent<T> {
    enum { PARAM, MOMENT, UPDATED };
    T epsilon;

    void prepare(const tc_job *job, int32_t index, Floats *updated) {
        epsilon = attribute<T>(job, "epsilon");
        updated[MOMENT] = Floats::of(output(job, "moment_out", index));
    }

    __device__ void apply(T (&x)[UPDATED], T grad) const {
        x[MOMENT] += grad * grad;
        x[PARAM] -= this->rate * (grad / (std::sqrt(x[MOMENT]) + epsilon));
    }
};

template <class T>
struct Adam : Descent<T> {
    enum { PARAM, MOMENT1, MOMENT2, MOMENT2_MAX, UPDATED };
    T *beta1_pow, *beta2_pow;
    const bool *skip;
    T beta1, beta2, epsilon, lr_ratio, coeff;
    T kept, root; /* the share of param that the decay leaves, and √(1 - beta2_pow) */
    bool amsgrad;

    void prepare(const tc_job *job, int32_t index, Floats *updated) {
        const tc_call *call = job->call;
        bool is_adamw = strcmp(call->op, "adamw") == 0;
        bool is_merged = strcmp(call->op, "merged_adam") == 0;
        if (const tc_tensor *flag = is_merged ? nullptr : tc_call_tensor(call, "skip_update"))
            skip = data<const bool>(flag);
        beta1_pow = data<T>(output(job, "beta1_pow_out", index));
        beta2_pow = data<T>(output(job, "beta2_pow_out", index));
        beta1 = attribute<T>(job, "beta1");
        beta2 = attribute<T>(job, "beta2");
        epsilon = attribute<T>(job, "epsilon");
        lr_ratio = is_adamw ? attribute<T>(job, "lr_ratio") : 1;
        coeff = is_adamw && tc_call_int(call, "with_decay") ? attribute<T>(job, "coeff") : 0;
        amsgrad = tc_call_int(call, "amsgrad") != 0;
        updated[MOMENT1] = Floats::of(output(job, "moment1_out", index));
        updated[MOMENT2] = Floats::of(output(job, "moment2_out", index));
        if (amsgrad)
            updated[MOMENT2_MAX] = Floats::of(output(job, "moment2_max_out", index));
    }

    __device__ bool is_skipped() const {
        return skip && load(skip);
    }

    __device__ bool begin() {
        Descent<T>::begin();
        this->rate *= lr_ratio;
        kept = coeff == 0 ? 1 : 1 - this->rate * coeff;
        this->rate /= 1 - load(beta1_pow);
        root = std::sqrt(1 - load(beta2_pow));
        return !is_skipped();
    }

    __device__ void apply(T (&x)[UPDATED], T grad) const {
        x[MOMENT1] = beta1 * x[MOMENT1] + (1 - beta1) * grad;
        x[MOMENT2] = beta2 * x[MOMENT2] + (1 - beta2) * grad * grad;
        x[MOMENT2_MAX] = amsgrad && x[MOMENT2_MAX] > x[MOMENT2] ? x[MOMENT2_MAX] : x[MOMENT2];
        x[PARAM] = kept * x[PARAM] -
                   this->rate * (x[MOMENT1] / (std::sqrt(x[MOMENT2_MAX]) / root + epsilon));
    }
};

/* A kernel of its own, since every warp of the update reads the powers. */
template <class T>
__global__ void __launch_bounds__(BLOCK) advance_powers_kernel(Ragged<Bundle<Adam<T>>> bundles) {
    for (int64_t i = first_item(); i < bundles.count; i += item_stride()) {
        Adam<T> adam = bundles[static_cast<int32_t>(i)].rule;
        if (adam.is_skipped())
            continue;
        store(adam.beta1_pow, adam.beta1 * load(adam.beta1_pow));
        store(adam.beta2_pow, adam.beta2 * load(adam.beta2_pow));
    }
}

template <class Rule>
tc_status optimize(tc_job *job, Ragged<Bundle<Rule>> *bundles) {
    const tc_input *rates = tc_call_list(job->call, "learning_rate");
    bool has_master = tc_call_int(job->call, "multi_precision") != 0;
    auto prepare = [&](int32_t i, Bundle<Rule> &bundle) {
        bundle.updated[0] =
            Floats::of(output(job, has_master ? "master_param_out" : "param_out", i));
        bundle.read = Floats::of(tc_call_list(job->call, "grad")->tensors[i]);
        if (has_master)
            bundle.rounded = Floats::of(output(job, "param_out", i));
        bundle.rule.learning_rate = Floats::of(rates->tensors[rates->count > 1 ? i : 0]);
        bundle.rule.prepare(job, i, bundle.updated);
    };
    return update(job, prepare, bundles);
}

template <template <class> class Rule>
tc_status run(tc_job *job) {
    return starting_from_inputs(job, [&](auto tag) {
        Ragged<Bundle<Rule<TypeOf<decltype(tag)>>>> bundles = {};
        return optimize(job, &bundles);
    });
}

tc_status run_adam(tc_job *job) {
    return starting_from_inputs(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        Ragged<Bundle<Adam<T>>> bundles = {};
        TC_TRY(optimize(job, &bundles));
        return tc_call_int(job->call, "use_global_beta_pow")
                   ? TC_OK
                   : launch_items(job, advance_powers_kernel<T>, bundles.count, bundles);
    });
}

} // namespace

const tc_kernel optimizer_kernels[] = {
    {"sgd", TC_FLOATS, run<Sgd>},
    {"momentum", NO_BFLOAT16, run<Momentum>},
    {"merged_momentum", NO_BFLOAT16, run<Momentum>},
    {"adagrad", NO_BFLOAT16, run<Adagrad>},
    {"adam", TC_FLOATS, run_adam},
    {"adamw", TC_FLOATS, run_adam},
    {"merged_adam", TC_FLOATS, run_adam},
    {},
};

} // namespace tc
