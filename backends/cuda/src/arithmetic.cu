/* The four operations and scale, with their gradients. */
#include "gradient.cuh"
#include "kernels.cuh"

namespace tc {
namespace {

struct Minus {
    template <class T>
    __device__ T operator()(T x, T y) const {
        return x - y;
    }
};

struct Over {
    template <class T>
    __device__ T operator()(T x, T y) const {
        return x / y;
    }
};

template <class T>
struct Scale {
    Real<T> scale, bias;
    bool bias_after_scale;

    __device__ Math<T> operator()(Math<T> x) const {
        return bias_after_scale ? x * scale + bias : (x + bias) * scale;
    }
};

tc_status run_scale(tc_job *job) {
    const tc_call *call = job->call;
    return with_arithmetic<TC_NUMBERS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        Scale<T> scale = {scalar_as<Real<T>>(tc_call_attr(call, "scale")),
                          scalar_as<Real<T>>(tc_call_attr(call, "bias")),
                          tc_call_int(call, "bias_after_scale") != 0};
        return map<T, T>(job, scale, job->outputs[0], tc_call_tensor(call, "x"));
    });
}

/* ---- Gradients ---- */

struct FactorGrad {
    template <class T>
    __device__ T operator()(T g, T other) const {
        return g * conjugate(other);
    }
};

struct DividendGrad {
    template <class T>
    __device__ T operator()(T g, T y) const {
        return g / conjugate(y);
    }
};

struct DivisorGrad {
    template <class T>
    __device__ T operator()(T g, T out, T y) const {
        return -g * conjugate(out / y);
    }
};

template <int SignOfY>
tc_status run_add_grad(tc_job *job) {
    const tc_tensor *g = tc_call_tensor(job->call, "out_grad");
    if (job->outputs[0])
        TC_TRY(sum_into(job, job->outputs[0], g));
    return job->outputs[1] ? sum_into(job, job->outputs[1], g, SignOfY) : TC_OK;
}

tc_status run_multiply_grad(tc_job *job) {
    TC_TRY(gradient<FactorGrad>(job, 0, "y"));
    return gradient<FactorGrad>(job, 1, "x");
}

tc_status run_divide_grad(tc_job *job) {
    TC_TRY(gradient<DividendGrad>(job, 0, "y"));
    return gradient<DivisorGrad>(job, 1, "out", "y");
}

} // namespace

const tc_kernel arithmetic_kernels[] = {
    {"scale", TC_NUMBERS, run_scale, TC_KERNEL_STRIDED},
    binary<TC_ALL_DTYPES, Plus>("add"),
    {"add_grad", TC_INEXACT, run_add_grad<1>, TC_KERNEL_STRIDED},
    binary<TC_NUMBERS, Minus>("subtract"),
    {"subtract_grad", TC_INEXACT, run_add_grad<-1>, TC_KERNEL_STRIDED},
    binary<TC_ALL_DTYPES, Times>("multiply"),
    {"multiply_grad", TC_INEXACT, run_multiply_grad, TC_KERNEL_STRIDED},
    binary<TC_INEXACT, Over>("divide"),
    {"divide_grad", TC_INEXACT, run_divide_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc
