/* Loss scaling, for training in mixed precision. Its flags and counts never leave the device. */
#include "update.cuh"

namespace tc {
namespace {

template <class T>
struct Unscale {
    using Real = T;
    static constexpr int UPDATED = 1;
    const T *scale;
    Atomic *found;
    T inverse;

    __device__ bool begin() {
        inverse = 1 / load(scale);
        return true;
    }

    __device__ void apply(T (&x)[UPDATED], T) const {
        if (!std::isfinite(x[0]))
            atomicMax(found, Atomic{1});
        x[0] *= inverse;
    }
};

template <class T>
struct ClearIfFound {
    using Real = T;
    static constexpr int UPDATED = 1;
    const bool *found;

    __device__ bool begin() const {
        return load(found);
    }

    __device__ void apply(T (&x)[UPDATED], T) const {
        x[0] = 0;
    }
};

template <class Rule>
tc_status update_each_x(tc_job *job, const Rule &rule) {
    Ragged<Bundle<Rule>> bundles = {};
    auto prepare = [&](int32_t i, Bundle<Rule> &bundle) {
        bundle.updated[0] = Floats::of(job->outputs[i]);
        bundle.rule = rule;
    };
    return update(job, prepare, &bundles);
}

__global__ void __launch_bounds__(BLOCK) flag_kernel(bool *flag, const Atomic *found) {
    if (first_item() == 0)
        store(flag, load(found) != 0);
}

tc_status run_unscale(tc_job *job) {
    return starting_from_inputs(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        Unscale<T> rule = {data<const T>(tc_call_tensor(job->call, "scale"))};
        TC_TRY(scratch_array(job, 1, &rule.found));
        TC_TRY(clear_array(job, rule.found, 1));
        TC_TRY(update_each_x(job, rule));
        return launch(job, flag_kernel, 1, data<bool>(tc_job_result(job, "found_infinite")),
                      rule.found);
    });
}

/* A run of good steps, or of bad ones. At `limit` of them the scale changes by `ratio`. */
template <class T>
struct Streak {
    int32_t *steps;
    int64_t limit;
    T ratio;
};

template <class T>
Streak<T> streak_of(const tc_job *job, const char *steps, const char *limit, const char *ratio) {
    return {data<int32_t>(tc_job_result(job, steps)), tc_call_int(job->call, limit),
            static_cast<T>(tc_call_real(job->call, ratio))};
}

template <class T>
__global__ void __launch_bounds__(BLOCK)
    scale_kernel(T *scale, const bool *found_infinite, Streak<T> good, Streak<T> bad) {
    if (first_item() != 0)
        return;
    bool found = load(found_infinite);
    Streak<T> streak = found ? bad : good;
    auto steps = static_cast<int32_t>(static_cast<uint32_t>(load(streak.steps)) + 1);
    store(found ? good.steps : bad.steps, 0);
    store(streak.steps, steps == streak.limit ? 0 : steps);
    T changed = load(scale) * streak.ratio;
    if (steps == streak.limit && (found || std::isfinite(changed)))
        store(scale, found && changed < 1 ? 1 : changed);
}

tc_status run_loss_scaling(tc_job *job) {
    return starting_from_inputs(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        const bool *found = data<const bool>(tc_call_tensor(job->call, "found_infinite"));
        TC_TRY(update_each_x(job, ClearIfFound<T>{found}));
        if (tc_call_int(job->call, "stop_update"))
            return TC_OK;
        return launch(job, scale_kernel<T>, 1, data<T>(tc_job_result(job, "loss_scaling")), found,
                      streak_of<T>(job, "out_good_steps", "incr_every_n_steps", "incr_ratio"),
                      streak_of<T>(job, "out_bad_steps", "decr_every_n_nan_or_inf", "decr_ratio"));
    });
}

} // namespace

const tc_kernel amp_kernels[] = {
    {"check_finite_and_unscale", TC_FLOATS, run_unscale},
    {"update_loss_scaling", TC_FLOATS, run_loss_scaling},
    {},
};

} // namespace tc
