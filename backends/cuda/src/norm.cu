/* The normalization engine. Its sums are reductions, two passes for the statistics and up to four
 * for a gradient. One more pass then gives the result from what they found per group. */
#include "kernels.cuh"
#include "map.cuh"
#include "reduce.cuh"

#include <tc/normalization.h>

namespace tc {
namespace {

/* ---- Terms and functions of a few numbers ---- */

struct SumOfThree {
    template <class M>
    __device__ M operator()(M x, M residual, M shift) const {
        return x + residual + shift;
    }
};

struct SquaredDeviation {
    template <class M>
    __device__ M operator()(M x, M mean) const {
        return (x - mean) * (x - mean);
    }
};

/* The factor is either a scale, which belongs to g, or an r, which belongs to the deviation. */
struct Covariance {
    bool is_scale;

    template <class M>
    __device__ M operator()(M g, M factor, M x, M mean) const {
        return is_scale ? g * factor * (x - mean) : g * ((x - mean) * factor);
    }
};

struct InverseRoot {
    double epsilon;

    template <class M>
    __device__ M operator()(M variance) const {
        return 1 / std::sqrt(variance + static_cast<M>(epsilon));
    }
};

struct Blend {
    double momentum;

    template <class M>
    __device__ M operator()(M old, M fresh) const {
        auto kept = static_cast<M>(momentum);
        return old * kept + fresh * (1 - kept);
    }
};

/* ---- The last pass ---- */

enum Operand { WHOLE, PER_GROUP, PER_CHANNEL, OPERANDS };
using Place = Spot<OPERANDS>;

/* Any but r may be null. */
template <class M>
struct Coefficients {
    const M *mean, *r, *scale, *bias;
    const M *mean_h, *covariance; /* of h = out_grad·scale, and of h with x */
};

template <int Width, class M>
__device__ Pack<M, Width> read_or(const Place &spot, Operand operand, const M *data, M absent) {
    if (data)
        return read<Width>(spot, operand, data);
    Pack<M, Width> pack;
    for (M &value : pack.at)
        value = absent;
    return pack;
}

/* The result, or with a g the gradient of x. */
template <class T, class M = Math<T>, int Width = pack_width<M>()>
__global__ void __launch_bounds__(BLOCK)
    finish_kernel(const __grid_constant__ Walk<OPERANDS> walk, Coefficients<M> c, T *out,
                  const T *x, const T *g) {
    for (int64_t item = first_item(); item < walk.items(); item += item_stride()) {
        Place spot = walk.locate(item);
        auto r = read<Width>(spot, PER_GROUP, c.r);
        auto scale = read_or<Width>(spot, PER_CHANNEL, c.scale, M{1});
        auto z =
            zip<M>([](M value, M mean, M factor) { return (value - mean) * factor; },
                   read<Width>(spot, WHOLE, x), read_or<Width>(spot, PER_GROUP, c.mean, M{}), r);
        if (!g) {
            write(spot, out,
                  zip<T>([](M value, M factor, M bias) { return value * factor + bias; }, z, scale,
                         read_or<Width>(spot, PER_CHANNEL, c.bias, M{})));
            continue;
        }
        auto h = zip<M>(Times{}, read<Width>(spot, WHOLE, g), scale);
        if (c.covariance)
            h = zip<M>([](M own, M mean, M value, M covariance,
                          M factor) { return own - mean - value * (covariance * factor); },
                       h, read_or<Width>(spot, PER_GROUP, c.mean_h, M{}), z,
                       read<Width>(spot, PER_GROUP, c.covariance), r);
        write(spot, out, zip<T>(Times{}, h, r));
    }
}

/* ---- The host's side ---- */

/* Replaces a tensor that is not null by its copy in another dtype. */
tc_status convert_input(tc_job *job, const tc_tensor **tensor, tc_dtype dtype) {
    const tc_tensor *given = *tensor;
    if (!given || given->type.dtype == dtype)
        return TC_OK;
    tc_type type = given->type;
    type.dtype = dtype;
    TC_TRY(tc_job_scratch(job, &type, tensor));
    return cast(job, *tensor, given);
}

/* Has `compute` fill a tensor of `dtype`: the output itself, or scratch that is then cast to it. */
template <class Compute>
tc_status deliver(tc_job *job, const tc_tensor *output, tc_dtype dtype, const Compute &compute) {
    if (!output)
        return TC_OK;
    if (output->type.dtype == dtype)
        return compute(output);
    tc_tensor staged;
    TC_TRY(scratch_tensor(job, output->type, dtype, &staged));
    TC_TRY(compute(&staged));
    return cast(job, output, &staged);
}

/* The sum takes the place of x. It is not rounded to a 16-bit float, so neither is out_grad. */
tc_status add_residual(tc_job *job, tc_normalization *n) {
    const tc_tensor *sum = nullptr;
    tc_type type = n->x->type;
    type.dtype = n->groups.dtype;
    TC_TRY(tc_job_scratch(job, &type, &sum));
    if (!n->shift) {
        tc_type single = {n->x->type.dtype};
        TC_TRY(tc_job_scratch(job, &single, &n->shift));
        TC_TRY(fill_with_zeros(job, n->shift));
    }
    TC_TRY(with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<Math<T>, T, T, T>(job, SumOfThree{}, sum, n->x, n->residual, n->shift);
    }));
    n->x = sum;
    TC_TRY(convert_input(job, &n->out_grad, type.dtype));
    return n->residual_out ? cast(job, n->residual_out, sum) : TC_OK;
}

/* For an x of type T. Everything per group or per channel is in M. */
template <class T, class M = Math<T>>
class Normalizer {
  public:
    Normalizer(tc_job *running, const tc_normalization &problem) : job(running), n(problem) {}

    tc_status run() {
        const M numbers[] = {0, 1};
        const M *held = nullptr;
        TC_TRY(scratch_copy(job, numbers, 2, &held));
        tc_type single = {n.groups.dtype};
        zero = tc_tensor_of(&single, const_cast<M *>(held));
        one = tc_tensor_of(&single, const_cast<M *>(held + 1));
        TC_TRY(convert_input(job, &n.scale, single.dtype));
        TC_TRY(convert_input(job, &n.bias, single.dtype));
        return n.out_grad ? backward() : forward();
    }

  private:
    tc_status forward() {
        tc_moments m = n.frozen ? tc_moments{n.given.mean, n.given.variance, n.saved.r} : n.saved;
        if (n.frozen && n.saved.mean)
            TC_TRY(copy(job, n.saved.mean, m.mean));
        if (!n.frozen && n.centers)
            TC_TRY(average(&m.mean, Times{}, n.x, &one));
        if (!n.frozen)
            TC_TRY(average(&m.variance, SquaredDeviation{}, n.x, m.mean ? m.mean : &zero));
        TC_TRY(invert(&m));
        TC_TRY(finish(n.out, {at(m.mean), at(m.r), at(n.scale), at(n.bias)}));
        TC_TRY(update(n.running.mean, n.given.mean, m.mean));
        return update(n.running.variance, n.given.variance, m.variance);
    }

    tc_status backward() {
        tc_moments m = n.given;
        if (!m.r)
            TC_TRY(invert(&m));
        const tc_tensor *mean = m.mean ? m.mean : &zero;
        const tc_tensor *scale = n.scale ? n.scale : &one;
        TC_TRY(deliver(job, n.bias_grad, n.groups.dtype, [&](const tc_tensor *to) {
            return reduce<M, T, M>(job, &n.x->type, Times{}, 1, to, n.out_grad, &one);
        }));
        TC_TRY(deliver(job, n.scale_grad, n.groups.dtype, [&](const tc_tensor *to) {
            return covary(to, Covariance{false}, 1, m.r, mean);
        }));
        const tc_tensor *mean_h = nullptr;
        const tc_tensor *covariance = nullptr;
        if (n.x_grad && !n.frozen) {
            TC_TRY(per_group(&covariance));
            TC_TRY(covary(covariance, Covariance{true}, n.length, scale, mean));
            TC_TRY(n.centers ? average(&mean_h, Times{}, n.out_grad, scale) : TC_OK);
        }
        return finish(n.x_grad,
                      {at(m.mean), at(m.r), at(n.scale), nullptr, at(mean_h), at(covariance)});
    }

    static const M *at(const tc_tensor *tensor) {
        return tensor ? data<const M>(tensor) : nullptr;
    }

    /* Scratch stands in for a statistic that the call does not give out. */
    tc_status per_group(const tc_tensor **tensor) {
        return *tensor ? TC_OK : tc_job_scratch(job, &n.groups, tensor);
    }

    template <class Term>
    tc_status average(const tc_tensor **mean, Term term, const tc_tensor *whole,
                      const tc_tensor *other) {
        TC_TRY(per_group(mean));
        return reduce<M, T, M>(job, &whole->type, term, n.length, *mean, whole, other);
    }

    tc_status covary(const tc_tensor *to, Covariance term, int64_t divisor, const tc_tensor *factor,
                     const tc_tensor *mean) {
        return reduce<M, T, M, T, M>(job, &n.x->type, term, divisor, to, n.out_grad, factor, n.x,
                                     mean);
    }

    tc_status invert(tc_moments *m) {
        TC_TRY(per_group(&m->r));
        return map<M, M>(job, InverseRoot{n.epsilon}, m->r, m->variance);
    }

    tc_status update(const tc_tensor *to, const tc_tensor *old, const tc_tensor *fresh) {
        if (to && !n.frozen)
            return map<M, M, M>(job, Blend{n.momentum}, to, old, fresh);
        return to && tc_data(to) != tc_data(old) ? copy(job, to, old) : TC_OK;
    }

    tc_status finish(const tc_tensor *output, const Coefficients<M> &coefficients) {
        tc_tensor group = tc_tensor_of(&n.groups, nullptr);
        tc_tensor channel = tc_tensor_of(&n.channels, nullptr);
        const tc_tensor *operands[OPERANDS] = {n.x, &group, &channel};
        Walk<OPERANDS> walk(tc_loop_over(&n.x->type, operands, OPERANDS), pack_width<M>());
        if (walk.items() == 0)
            return TC_OK;
        return deliver(job, output, n.x->type.dtype, [&](const tc_tensor *to) {
            return launch(job, finish_kernel<T>, grid_for(job, divide_up(walk.items(), BLOCK)),
                          walk, coefficients, data<T>(to), data<const T>(n.x),
                          n.out_grad ? data<const T>(n.out_grad) : nullptr);
        });
    }

    tc_job *job;
    tc_normalization n;
    tc_tensor zero = {}, one = {};
};

tc_status run(tc_job *job) {
    tc_normalization n = tc_normalization_of(job);
    if (n.residual)
        TC_TRY(add_residual(job, &n));
    return with_type<TC_FLOATS>(job, n.x->type.dtype, [&](auto tag) {
        return Normalizer<TypeOf<decltype(tag)>>(job, n).run();
    });
}

} // namespace

const tc_kernel norm_kernels[] = {
    {"layer_norm", TC_FLOATS, run},
    {"layer_norm_grad", TC_FLOATS, run},
    {"batch_norm", TC_FLOATS, run},
    {"batch_norm_grad", TC_FLOATS, run},
    {"group_norm", TC_FLOATS, run},
    {"group_norm_grad", TC_FLOATS, run},
    {"rms_norm", TC_FLOATS, run},
    {"rms_norm_grad", TC_FLOATS, run},
    {},
};

} // namespace tc
