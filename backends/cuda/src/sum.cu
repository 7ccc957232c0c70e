/* Sums and means, with their gradients. A sum in bool is `any`. */
#include "kernels.cuh"
#include "map.cuh"
#include "reduce.cuh"

namespace tc {
namespace {

/* The pairs that are summed with no pass to cast first: rule sum.4's, and mixed precision. */
template <class Out, class In>
constexpr bool sums_directly = std::is_same_v<Out, In> ||
                               (std::is_same_v<Out, int64_t> &&
                                (std::is_same_v<In, bool> || std::is_same_v<In, int32_t>)) ||
                               (std::is_same_v<Out, float> && is_short_float<In>) ||
                               (std::is_same_v<In, float> && is_short_float<Out>);

tc_status divide(tc_job *job, const tc_tensor *out, const tc_tensor *x, int64_t divisor) {
    if (divisor == 1)
        return cast(job, out, x);
    return with_type<TC_INEXACT>(job, out->type.dtype, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, T>(job, DivideBy<T>{static_cast<Real<T>>(divisor)}, out, x);
    });
}

tc_status cast_then_sum(tc_job *job, const tc_tensor *out, const tc_tensor *x) {
    tc_tensor terms;
    TC_TRY(scratch_tensor(job, x->type, out->type.dtype, &terms));
    TC_TRY(cast(job, &terms, x));
    return sum_into(job, out, &terms);
}

/* The divisor of a sum or a mean, whose result `reduced` has elements. */
template <bool Mean>
int64_t divisor_of(const tc_tensor *x, const tc_tensor &reduced) {
    return Mean ? tc_numel(&x->type) / tc_numel(&reduced.type) : 1;
}

template <bool Mean>
tc_status run_sum(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    tc_tensor out = spread(job, job->outputs[0]);
    return sum_into(job, &out, x, divisor_of<Mean>(x, out));
}

template <bool Mean>
tc_status run_sum_grad(tc_job *job) {
    const tc_tensor *x_grad = job->outputs[0];
    tc_tensor out_grad = spread(job, tc_call_tensor(job->call, "out_grad"));
    return divide(job, x_grad, &out_grad, divisor_of<Mean>(x_grad, out_grad));
}

} // namespace

tc_status sum_into(tc_job *job, const tc_tensor *out, const tc_tensor *x, int64_t divisor) {
    if (tc_numel(&out->type) == 0)
        return TC_OK;
    if (tc_numel(&out->type) == tc_numel(&x->type))
        return divide(job, out, x, divisor);
    return with_type<TC_ALL_DTYPES>(job, out->type.dtype, [&](auto target) {
        using Out = TypeOf<decltype(target)>;
        return with_type<TC_ALL_DTYPES>(job, x->type.dtype, [&](auto source) {
            using In = TypeOf<decltype(source)>;
            using Term = std::conditional_t<std::is_same_v<Out, In>, Wrapping<In>, In>;
            if constexpr (sums_directly<Out, In>)
                return reduce<Wrapping<Out>, Term>(job, &x->type, Identity{}, divisor, out, x);
            else
                return cast_then_sum(job, out, x);
        });
    });
}

const tc_kernel sum_kernels[] = {
    {"sum", TC_ALL_DTYPES, run_sum<false>, TC_KERNEL_STRIDED},
    {"sum_grad", TC_INEXACT, run_sum_grad<false>, TC_KERNEL_STRIDED},
    {"mean", TC_INEXACT, run_sum<true>, TC_KERNEL_STRIDED},
    {"mean_grad", TC_INEXACT, run_sum_grad<true>, TC_KERNEL_STRIDED},
    {"mean_all", TC_INEXACT, run_sum<true>, TC_KERNEL_STRIDED},
    {"mean_all_grad", TC_INEXACT, run_sum_grad<true>, TC_KERNEL_STRIDED},
    {"any", TC_ALL_DTYPES, run_sum<false>, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc
