/* Nonlinear functions, with their gradients. CUDA's own are within the limits of rule N3. */
#include "functions.cuh"
#include "kernels.cuh"
#include "softmax.cuh"

namespace tc {
namespace {

struct Exp {
    template <class T>
    __device__ T operator()(T x) const {
        return std::exp(x);
    }
};

struct Tanh {
    template <class T>
    __device__ T operator()(T x) const {
        return std::tanh(x);
    }
};

struct TanhGrad {
    template <class T>
    __device__ T operator()(T out, T g) const {
        return g * (1 - out * out);
    }
};

struct Sigmoid {
    template <class T>
    __device__ T operator()(T x) const {
        return 1 / (1 + std::exp(-x));
    }
};

struct SigmoidGrad {
    template <class T>
    __device__ T operator()(T out, T g) const {
        return g * out * (1 - out);
    }
};

struct Relu {
    template <class T>
    __device__ T operator()(T x) const {
        return x <= 0 ? 0 : x;
    }
};

struct ReluGrad {
    template <class T>
    __device__ T operator()(T out, T g) const {
        return out > 0 ? g : 0;
    }
};

template <class T>
__device__ T silu_slope(T x) {
    T s = Sigmoid{}(x);
    return s * (1 + x * (1 - s));
}

constexpr double ROOT_OF_TWO_OVER_PI = M_2_SQRTPI * M_SQRT1_2;
constexpr double GELU_CUBIC = 0.044715;

/* The t of rules gelu.1 and gelu.4. */
template <class T>
__device__ T gelu_step(T x, bool approximate) {
    return approximate ? std::tanh(T(ROOT_OF_TWO_OVER_PI) * (x + T(GELU_CUBIC) * (x * x * x)))
                       : std::erf(x * T(M_SQRT1_2));
}

/* Where tanh has reached ±1 its derivative is 0, though the cubic may have overflowed. */
template <class T>
__device__ T gelu_slope(T x, bool approximate) {
    T t = gelu_step(x, approximate);
    T rise = 0;
    if (!approximate)
        rise = x * std::exp(x * x / -2);
    else if (t * t != 1)
        rise = x * (1 - t * t) * (1 + T(3 * GELU_CUBIC) * (x * x));
    return (1 + t + T(ROOT_OF_TWO_OVER_PI) * rise) / 2;
}

/* The commonest of the costly functions have kernels of their own, with no call per element. */
struct Silu {
    template <class T>
    __device__ T operator()(T x) const {
        return x * Sigmoid{}(x);
    }
    template <class T>
    __device__ T operator()(T x, T g) const {
        return g * silu_slope(x);
    }
};

struct Gelu {
    bool approximate;

    template <class T>
    __device__ T operator()(T x) const {
        return x * ((1 + gelu_step(x, approximate)) / 2);
    }
    template <class T>
    __device__ T operator()(T x, T g) const {
        return g * gelu_slope(x, approximate);
    }
};

/* An op of x, or its gradient. */
template <class Function>
tc_status map_either(tc_job *job, Function function) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return job->call->input_count == 1 ? map<T, T>(job, function, job->outputs[0], x)
                                           : map<T, T, T>(job, function, job->outputs[0], x,
                                                          tc_call_tensor(job->call, "out_grad"));
    });
}

tc_status run_silu(tc_job *job) {
    return map_either(job, Silu{});
}

tc_status run_gelu(tc_job *job) {
    return map_either(job, Gelu{tc_call_int(job->call, "approximate") != 0});
}

/* In a gradient, x is what the op saved, which may be its output. */
struct Activation {
    enum Function {
        RELU6,
        HARDTANH,
        HARDSIGMOID,
        HARDSWISH,
        LEAKY_RELU,
        ELU,
        LOGSIGMOID,
        SOFTPLUS
    };

    template <class T>
    static __device__ T value(Function function, T x, T a, T b) {
        switch (function) {
        case RELU6:
            return clamped<T>(x, 0, 6);
        case HARDTANH:
            return clamped(x, a, b);
        case HARDSIGMOID:
            return clamped<T>(x * a + b, 0, 1);
        case HARDSWISH:
            return x * (clamped<T>(x + 3, 0, 6) / 6);
        case LEAKY_RELU:
            return x > 0 ? x : x * a;
        case ELU:
            return x > 0 ? x : a * std::expm1(x);
        case LOGSIGMOID:
            return (x > 0 ? 0 : x) - std::log1p(std::exp(-std::fabs(x)));
        default: /* SOFTPLUS */
            return a * x > b ? x : std::log1p(std::exp(a * x)) / a;
        }
    }

    template <class T>
    static __device__ T gradient(Function function, T x, T g, T a, T b) {
        switch (function) {
        case RELU6:
            return 0 < x && x < 6 ? g : 0;
        case HARDTANH:
            return a < x && x < b ? g : 0;
        case HARDSIGMOID:
            return T{0} < x && x < T{1} ? g * a : 0;
        case HARDSWISH:
            return x <= -3 ? 0 : g * (x < 3 ? x / 3 + T(0.5) : 1);
        case LEAKY_RELU:
            return x > 0 ? g : g * a;
        case ELU:
            return x > 0 ? g : g * (a * std::exp(x));
        case LOGSIGMOID:
            return g * Sigmoid{}(-x);
        default: /* SOFTPLUS */
            return a * x > b ? g : g * Sigmoid{}(a * x);
        }
    }
};

/* ---- swiglu ---- */

struct Swiglu {
    template <class T>
    __device__ T operator()(T x, T y) const {
        return Silu{}(x)*y;
    }
    template <class T>
    __device__ T operator()(T x, T y, T g) const {
        return g * silu_slope(x) * y;
    }
};

/* `first` or `second`; or, in a call without y, that half of `first`. */
tc_tensor side_of(const tc_job *job, int side, const tc_tensor *first, const tc_tensor *second) {
    if (tc_call_tensor(job->call, "y"))
        return side ? *second : *first;
    tc_tensor half = *first;
    int last = half.type.rank - 1;
    half.type.shape[last] /= 2;
    half.offset +=
        side * half.type.shape[last] * half.strides[last] * tc_dtype_size(half.type.dtype);
    return half;
}

tc_tensor swiglu_operand(const tc_job *job, int side) {
    return side_of(job, side, tc_call_tensor(job->call, "x"), tc_call_tensor(job->call, "y"));
}

tc_status swiglu_into(tc_job *job, const tc_tensor &out, const tc_tensor &x, const tc_tensor &y) {
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, T, T>(job, Swiglu{}, &out, &x, &y);
    });
}

tc_status run_swiglu(tc_job *job) {
    return swiglu_into(job, *job->outputs[0], swiglu_operand(job, 0), swiglu_operand(job, 1));
}

tc_status run_swiglu_grad(tc_job *job) {
    const tc_tensor *g = tc_call_tensor(job->call, "out_grad");
    const tc_tensor *x_grad = tc_job_result(job, "x_grad");
    const tc_tensor *y_grad = tc_job_result(job, "y_grad");
    tc_tensor x = swiglu_operand(job, 0);
    tc_tensor y = swiglu_operand(job, 1);
    if (tc_call_tensor(job->call, "y") ? y_grad : x_grad)
        TC_TRY(swiglu_into(job, side_of(job, 1, x_grad, y_grad), x, *g));
    if (!x_grad)
        return TC_OK;
    tc_tensor gate_grad = side_of(job, 0, x_grad, y_grad);
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, T, T, T>(job, Swiglu{}, &gate_grad, &x, &y, g);
    });
}

template <tc_status (*Run)(tc_job *, bool), bool Logarithmic>
constexpr tc_kernel along_axis(const char *op) noexcept {
    return {op, TC_FLOATS, [](tc_job *job) { return Run(job, Logarithmic); }, TC_KERNEL_STRIDED};
}

} // namespace

const tc_kernel activation_kernels[] = {
    unary<TC_FLOATS, Exp>("exp"),
    binary<TC_FLOATS, Times>("exp_grad"),
    unary<TC_FLOATS, Tanh>("tanh"),
    binary<TC_FLOATS, TanhGrad>("tanh_grad"),
    unary<TC_FLOATS, Sigmoid>("sigmoid"),
    binary<TC_FLOATS, SigmoidGrad>("sigmoid_grad"),
    unary<TC_FLOATS, Relu>("relu"),
    binary<TC_FLOATS, ReluGrad>("relu_grad"),
    value_of<Activation, Activation::RELU6>("relu6"),
    gradient_of<Activation, Activation::RELU6>("relu6_grad"),
    value_of<Activation, Activation::HARDTANH>("hardtanh"),
    gradient_of<Activation, Activation::HARDTANH>("hardtanh_grad"),
    value_of<Activation, Activation::HARDSIGMOID>("hardsigmoid"),
    gradient_of<Activation, Activation::HARDSIGMOID>("hardsigmoid_grad"),
    value_of<Activation, Activation::HARDSWISH>("hardswish"),
    gradient_of<Activation, Activation::HARDSWISH>("hardswish_grad"),
    value_of<Activation, Activation::LEAKY_RELU>("leaky_relu"),
    gradient_of<Activation, Activation::LEAKY_RELU>("leaky_relu_grad"),
    value_of<Activation, Activation::ELU>("elu"),
    gradient_of<Activation, Activation::ELU>("elu_grad"),
    value_of<Activation, Activation::LOGSIGMOID>("logsigmoid"),
    gradient_of<Activation, Activation::LOGSIGMOID>("logsigmoid_grad"),
    value_of<Activation, Activation::SOFTPLUS>("softplus"),
    gradient_of<Activation, Activation::SOFTPLUS>("softplus_grad"),
    {"silu", TC_FLOATS, run_silu, TC_KERNEL_STRIDED},
    {"silu_grad", TC_FLOATS, run_silu, TC_KERNEL_STRIDED},
    {"gelu", TC_FLOATS, run_gelu, TC_KERNEL_STRIDED},
    {"gelu_grad", TC_FLOATS, run_gelu, TC_KERNEL_STRIDED},
    {"swish", TC_FLOATS, run_silu, TC_KERNEL_STRIDED},
    {"swish_grad", TC_FLOATS, run_silu, TC_KERNEL_STRIDED},
    {"swiglu", TC_FLOATS, run_swiglu, TC_KERNEL_STRIDED},
    {"swiglu_grad", TC_FLOATS, run_swiglu_grad, TC_KERNEL_STRIDED},
    along_axis<softmax, false>("softmax"),
    along_axis<softmax_grad, false>("softmax_grad"),
    along_axis<softmax, true>("log_softmax"),
    along_axis<softmax_grad, true>("log_softmax_grad"),
    {},
};

} // namespace tc
