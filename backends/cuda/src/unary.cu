/* Functions of one number. CUDA's own are within the limits of rule N3. In a gradient, x is what
 * the op saved, which may be its output. */
#include "functions.cuh"
#include "kernels.cuh"

namespace tc {
namespace {

template <class T>
__device__ T squared(T x) {
    return x * x;
}

template <class T>
__device__ T rounded(T x, int decimals) {
    if (decimals == 0)
        return std::rint(x);
    int64_t whole = 1;
    for (int left = decimals < 0 ? -decimals : decimals; left > 0; left--)
        whole *= 10;
    auto power = static_cast<T>(whole);
    return decimals > 0 ? std::rint(x * power) / power : std::rint(x / power) * power;
}

struct Algebraic {
    enum Function {
        ABS,
        SQUARE,
        RECIPROCAL,
        SQRT,
        RSQRT,
        CLIP,
        SIGN,
        FLOOR,
        CEIL,
        ROUND,
        INCREMENT
    };

    template <class T>
    static __device__ T value(Function function, T x, T a, T b) {
        switch (function) {
        case ABS:
            return std::fabs(x);
        case SQUARE:
            return x * x;
        case RECIPROCAL:
            return 1 / x;
        case SQRT:
            return std::sqrt(x);
        case RSQRT:
            return 1 / std::sqrt(x);
        case CLIP:
            return clamped(x, a, b);
        case SIGN:
            return x == 0 || std::isnan(x) ? x : std::copysign(T(1), x);
        case FLOOR:
            return std::floor(x);
        case CEIL:
            return std::ceil(x);
        case ROUND:
            return rounded(x, static_cast<int>(a));
        default: /* INCREMENT */
            return x + a;
        }
    }

    template <class T>
    static __device__ T gradient(Function function, T x, T g, T a, T b) {
        switch (function) {
        case ABS:
            return x == 0 ? 0 : g * std::copysign(T(1), x);
        case SQUARE:
            return g * x * 2;
        case RECIPROCAL:
            return -g * x * x;
        case SQRT:
            return g / (2 * x);
        case RSQRT:
            return g / -2 * x * x * x;
        default: /* CLIP */
            return a <= x && x <= b ? g : 0;
        }
    }
};

/* Apart from the others, which would pay for the registers that these need. */
struct Transcendental {
    enum Function { LOG, LOG2, LOG1P, EXPM1, ERF, SIN, COS, TAN, ATAN, POW };

    template <class T>
    static __device__ T value(Function function, T x, T y, T /* unused */) {
        switch (function) {
        case LOG:
            return std::log(x);
        case LOG2:
            return std::log2(x);
        case LOG1P:
            return std::log1p(x);
        case EXPM1:
            return std::expm1(x);
        case ERF:
            return std::erf(x);
        case SIN:
            return std::sin(x);
        case COS:
            return std::cos(x);
        case TAN:
            return std::tan(x);
        case ATAN:
            return std::atan(x);
        default: /* POW */
            return std::pow(x, y);
        }
    }

    template <class T>
    static __device__ T gradient(Function function, T x, T g, T y, T /* unused */) {
        switch (function) {
        case LOG:
            return g / x;
        case LOG2:
            return g / (x * T(M_LN2));
        case LOG1P:
            return g / (1 + x);
        case EXPM1:
            return g * x + g;
        case ERF:
            return g * (T(M_2_SQRTPI) * std::exp(-x * x));
        case SIN:
            return g * std::cos(x);
        case COS:
            return -g * std::sin(x);
        case TAN:
            return g / squared(std::cos(x));
        case ATAN:
            return g / (1 + x * x);
        default: /* POW */
            return y == 0 ? 0 : g * (y * std::pow(x, y - 1));
        }
    }
};

struct Integral {
    enum Function { ABS, SIGN, POW, SQUARE, CLIP, INCREMENT };

    template <class T>
    static __device__ T value(Function function, T x, T a, T b) {
        Math<Wrapping<T>> wrapping = static_cast<Wrapping<T>>(x);
        auto sign = static_cast<T>(x == 0 ? 0 : (x > 0 ? 1 : -1));
        switch (function) {
        case ABS:
            return static_cast<T>(wrapping * sign);
        case SIGN:
            return sign;
        case POW:
            return integer_power(x, a);
        case SQUARE:
            return static_cast<T>(squared(wrapping));
        case CLIP:
            return clamped(x, a, b);
        default: /* INCREMENT */
            return static_cast<T>(wrapping + a);
        }
    }
};

struct OfComplex {
    enum Function { SQUARE, RECIPROCAL };

    template <class T>
    static __device__ T value(Function function, T x, T /* unused */, T /* unused */) {
        return function == SQUARE ? x * x : T{1, 0} / x;
    }

    template <class T>
    static __device__ T gradient(Function function, T x, T g, T /* unused */, T /* unused */) {
        T product = g * conjugate(x);
        return function == SQUARE ? product + product : -product * conjugate(x);
    }
};

struct Modulus {
    template <class T>
    __device__ T operator()(Complex<T> z) const {
        return std::hypot(z.re, z.im);
    }
    template <class T>
    __device__ Complex<T> operator()(Complex<T> z, T g) const {
        T length = std::hypot(z.re, z.im);
        return length == 0 ? Complex<T>{} : z / length * g;
    }
};

tc_status run_modulus(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    return with_arithmetic<TC_COMPLEXES>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return job->call->input_count == 1
                   ? map<Real<T>, T>(job, Modulus{}, job->outputs[0], x)
                   : map<T, T, Real<T>>(job, Modulus{}, job->outputs[0], x,
                                        tc_call_tensor(job->call, "out_grad"));
    });
}

tc_status run_unchanged(tc_job *job) {
    return copy(job, job->outputs[0], tc_call_tensor(job->call, "x"));
}

tc_status run_flat_gradient(tc_job *job) {
    return fill_with_zeros(job, job->outputs[0]);
}

} // namespace

const tc_kernel unary_kernels[] = {
    value_of<Algebraic, Algebraic::ABS>("abs"),
    gradient_of<Algebraic, Algebraic::ABS>("abs_grad"),
    value_of<Algebraic, Algebraic::SQUARE>("square"),
    gradient_of<Algebraic, Algebraic::SQUARE>("square_grad"),
    value_of<Algebraic, Algebraic::RECIPROCAL>("reciprocal"),
    gradient_of<Algebraic, Algebraic::RECIPROCAL>("reciprocal_grad"),
    value_of<Algebraic, Algebraic::SQRT>("sqrt"),
    gradient_of<Algebraic, Algebraic::SQRT>("sqrt_grad"),
    value_of<Algebraic, Algebraic::RSQRT>("rsqrt"),
    gradient_of<Algebraic, Algebraic::RSQRT>("rsqrt_grad"),
    value_of<Algebraic, Algebraic::CLIP>("clip"),
    gradient_of<Algebraic, Algebraic::CLIP>("clip_grad"),
    value_of<Algebraic, Algebraic::SIGN>("sign"),
    {"sign_grad", TC_FLOATS, run_flat_gradient, TC_KERNEL_STRIDED},
    value_of<Algebraic, Algebraic::FLOOR>("floor"),
    {"floor_grad", TC_FLOATS, run_flat_gradient, TC_KERNEL_STRIDED},
    value_of<Algebraic, Algebraic::CEIL>("ceil"),
    {"ceil_grad", TC_FLOATS, run_flat_gradient, TC_KERNEL_STRIDED},
    value_of<Algebraic, Algebraic::ROUND>("round"),
    {"round_grad", TC_FLOATS, run_flat_gradient, TC_KERNEL_STRIDED},
    value_of<Algebraic, Algebraic::INCREMENT>("increment",
                                              TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64)),

    value_of<Transcendental, Transcendental::LOG>("log"),
    gradient_of<Transcendental, Transcendental::LOG>("log_grad"),
    value_of<Transcendental, Transcendental::LOG2>("log2"),
    gradient_of<Transcendental, Transcendental::LOG2>("log2_grad"),
    value_of<Transcendental, Transcendental::LOG1P>("log1p"),
    gradient_of<Transcendental, Transcendental::LOG1P>("log1p_grad"),
    value_of<Transcendental, Transcendental::EXPM1>("expm1"),
    gradient_of<Transcendental, Transcendental::EXPM1>("expm1_grad"),
    value_of<Transcendental, Transcendental::ERF>("erf"),
    gradient_of<Transcendental, Transcendental::ERF>("erf_grad"),
    value_of<Transcendental, Transcendental::SIN>("sin"),
    gradient_of<Transcendental, Transcendental::SIN>("sin_grad"),
    value_of<Transcendental, Transcendental::COS>("cos"),
    gradient_of<Transcendental, Transcendental::COS>("cos_grad"),
    value_of<Transcendental, Transcendental::TAN>("tan"),
    gradient_of<Transcendental, Transcendental::TAN>("tan_grad"),
    value_of<Transcendental, Transcendental::ATAN>("atan"),
    gradient_of<Transcendental, Transcendental::ATAN>("atan_grad"),
    value_of<Transcendental, Transcendental::POW>("pow"),
    gradient_of<Transcendental, Transcendental::POW>("pow_grad"),

    value_of<Integral, Integral::ABS, TC_INTEGERS>("abs"),
    value_of<Integral, Integral::SIGN, TC_INTEGERS>("sign"),
    value_of<Integral, Integral::POW, TC_INTEGERS>("pow", TC_LONG_INTEGERS),
    value_of<Integral, Integral::SQUARE, TC_INTEGERS>("square", TC_LONG_INTEGERS),
    value_of<Integral, Integral::CLIP, TC_INTEGERS>("clip", TC_LONG_INTEGERS),
    value_of<Integral, Integral::INCREMENT, TC_INTEGERS>("increment", TC_LONG_INTEGERS),
    {"floor", TC_INTEGERS, run_unchanged, TC_KERNEL_STRIDED},
    {"ceil", TC_INTEGERS, run_unchanged, TC_KERNEL_STRIDED},
    {"round", TC_LONG_INTEGERS, run_unchanged, TC_KERNEL_STRIDED},

    {"abs", TC_COMPLEXES, run_modulus, TC_KERNEL_STRIDED},
    {"abs_grad", TC_COMPLEXES, run_modulus, TC_KERNEL_STRIDED},
    value_of<OfComplex, OfComplex::SQUARE, TC_COMPLEXES>("square"),
    gradient_of<OfComplex, OfComplex::SQUARE, TC_COMPLEXES>("square_grad"),
    value_of<OfComplex, OfComplex::RECIPROCAL, TC_COMPLEXES>("reciprocal"),
    gradient_of<OfComplex, OfComplex::RECIPROCAL, TC_COMPLEXES>("reciprocal_grad"),
    {},
};

} // namespace tc
