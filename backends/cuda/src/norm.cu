/* The normalization engine. If there are groups enough to fill the device, one launch sums and
 * writes each. Otherwise the sums are reductions, and a last pass uses what they found. */
#include "norm.cuh"

#include "kernels.cuh"
#include "map.cuh"
#include "reduce.cuh"

#include <tc/normalization.h>

namespace tc {
namespace {

using namespace normalizing;

/* ---- Terms and functions of a few numbers ---- */

struct SumOfThree {
    template <class M>
    __device__ M operator()(M x, M residual, M shift) const {
        return x + residual + shift;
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

struct Blend {
    double momentum;

    template <class M>
    __device__ M operator()(M old, M fresh) const {
        auto kept = static_cast<M>(momentum);
        return old * kept + fresh * (1 - kept);
    }
};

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
    Normalizer(tc_job *running, const tc_normalization &problem)
        : job(running), n(problem), group(tc_tensor_of(&n.groups, nullptr)),
          channel(tc_tensor_of(&n.channels, nullptr)), operands{&group, n.x, &channel},
          sweep(tc_reduction_over(&n.x->type, operands, OPERANDS)) {}

    tc_status run() {
        TC_TRY(convert_input(job, &n.scale, n.groups.dtype));
        TC_TRY(convert_input(job, &n.bias, n.groups.dtype));
        return n.out_grad ? backward() : forward();
    }

  private:
    bool takes_one_launch(const tc_tensor *output) const {
        return output && !n.frozen && tc_numel(&n.x->type) > 0 && sweep.is_along() &&
               sweep.parts(job) == 1;
    }

    tc_status forward() {
        tc_moments m = n.frozen ? tc_moments{n.given.mean, n.given.variance, n.saved.r} : n.saved;
        if (n.frozen && n.saved.mean)
            TC_TRY(copy(job, n.saved.mean, m.mean));
        TC_TRY(n.centers ? per_group(&m.mean) : TC_OK);
        TC_TRY(per_group(&m.variance));
        TC_TRY(per_group(&m.r));
        if (takes_one_launch(n.out)) {
            TC_TRY(sum_and_write(result_kernel<T>, n.out, m, InverseRoot{n.epsilon}));
        } else {
            TC_TRY(n.frozen ? TC_OK : find_moments(&m));
            TC_TRY(invert(&m));
            TC_TRY(finish<false>(n.out, m));
        }
        TC_TRY(update(n.running.mean, n.given.mean, m.mean));
        return update(n.running.variance, n.given.variance, m.variance);
    }

    tc_status find_moments(tc_moments *m) {
        TC_TRY(make_constants());
        TC_TRY(n.centers ? average(&m->mean, Times{}, n.x, &one) : TC_OK);
        return average(&m->variance, SquaredDeviation{}, n.x, m->mean ? m->mean : &zero);
    }

    tc_status backward() {
        tc_moments m = n.given;
        if (!m.r)
            TC_TRY(invert(&m));
        bool at_once = takes_one_launch(n.x_grad);
        TC_TRY(at_once && m.mean ? TC_OK : make_constants());
        const tc_tensor *mean = m.mean ? m.mean : &zero;
        TC_TRY(n.bias_grad ? sum_into(job, n.bias_grad, n.out_grad) : TC_OK);
        TC_TRY(deliver(job, n.scale_grad, n.groups.dtype, [&](const tc_tensor *to) {
            return covary(to, Covariance{false}, 1, m.r, mean);
        }));
        if (at_once)
            return sum_and_write(gradient_kernel<T>, n.x_grad, m);
        const tc_tensor *scale = n.scale ? n.scale : &one;
        const tc_tensor *mean_h = nullptr;
        const tc_tensor *covariance = nullptr;
        if (n.x_grad && !n.frozen) {
            TC_TRY(per_group(&covariance));
            TC_TRY(covary(covariance, Covariance{true}, n.length, scale, mean));
            TC_TRY(n.centers ? average(&mean_h, Times{}, n.out_grad, scale) : TC_OK);
        }
        return finish<true>(n.x_grad, m, mean_h, covariance);
    }

    /* They stand in for a mean or a scale that the call does not have. */
    tc_status make_constants() {
        const M numbers[] = {0, 1};
        const M *held = nullptr;
        TC_TRY(scratch_copy(job, numbers, 2, &held));
        tc_type single = {n.groups.dtype};
        zero = tc_tensor_of(&single, const_cast<M *>(held));
        one = tc_tensor_of(&single, const_cast<M *>(held + 1));
        return TC_OK;
    }

    template <class Element = M>
    static Element *at(const tc_tensor *tensor) {
        return tensor ? data<Element>(tensor) : nullptr;
    }

    Tensors<T> tensors(const tc_tensor *output) const {
        return {at<T>(output), at<T>(n.x), at<T>(n.out_grad), at(n.scale), at(n.bias)};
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

    template <class Kernel, class... Further>
    tc_status sum_and_write(Kernel kernel, const tc_tensor *output, const tc_moments &m,
                            Further... further) {
        return deliver(job, output, n.x->type.dtype, [&](const tc_tensor *to) {
            return launch(job, kernel, grid_for(job, sweep.blocks()), sweep, tensors(to),
                          Statistics<M>{at(m.mean), at(m.variance), at(m.r)},
                          static_cast<M>(n.length), further...);
        });
    }

    template <bool Backward>
    tc_status finish(const tc_tensor *output, const tc_moments &m,
                     const tc_tensor *mean_h = nullptr, const tc_tensor *covariance = nullptr) {
        Walk<OPERANDS> walk(tc_loop_over(&n.x->type, operands, OPERANDS), pack_width<T>());
        if (walk.items() == 0)
            return TC_OK;
        return deliver(job, output, n.x->type.dtype, [&](const tc_tensor *to) {
            return launch(job, finish_kernel<Backward, T>,
                          grid_for(job, divide_up(walk.items(), BLOCK)), walk, tensors(to),
                          Statistics<M>{at(m.mean), nullptr, at(m.r), at(mean_h), at(covariance)});
        });
    }

    tc_job *job;
    tc_normalization n;
    tc_tensor group, channel; /* shapes, with no memory */
    const tc_tensor *operands[OPERANDS];
    Groups<T> sweep;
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
