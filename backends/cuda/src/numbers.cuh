/* The one layer that knows dtypes: their C++ types, their arithmetic and their conversions. */
#ifndef TC_CUDA_NUMBERS_CUH
#define TC_CUDA_NUMBERS_CUH

#include "access.cuh"
#include "device.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <type_traits>

namespace tc {

/* ---- Complex numbers (rule N9) ---- */

template <class T>
struct alignas(2 * sizeof(T)) Complex {
    T re, im;

    friend __device__ Complex operator-(Complex z) {
        return {-z.re, -z.im};
    }
    friend __device__ Complex operator+(Complex a, Complex b) {
        return {a.re + b.re, a.im + b.im};
    }
    friend __device__ Complex operator-(Complex a, Complex b) {
        return {a.re - b.re, a.im - b.im};
    }
    friend __device__ Complex operator+(Complex z, T x) {
        return {z.re + x, z.im};
    }
    friend __device__ Complex operator*(Complex z, T x) {
        return {z.re * x, z.im * x};
    }
    friend __device__ Complex operator/(Complex z, T x) {
        return {z.re / x, z.im / x};
    }
    friend __device__ Complex operator*(Complex a, Complex b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    /* Smith's formula, which squares nothing. A taller b is first turned by -i, and a with it. */
    friend __device__ Complex operator/(Complex a, Complex b) {
        if (std::fabs(b.re) < std::fabs(b.im)) {
            a = {a.im, -a.re};
            b = {b.im, -b.re};
        }
        T ratio = b.im / b.re;
        return Complex{a.re + a.im * ratio, a.im - a.re * ratio} / (b.re + b.im * ratio);
    }
};

template <class T>
__device__ T conjugate(T x) {
    return x;
}
template <class T>
__device__ Complex<T> conjugate(Complex<T> z) {
    return {z.re, -z.im};
}

/* ---- Types ---- */

template <class T>
struct Tag {
    using type = T;
};
template <class Tagged>
using TypeOf = typename Tagged::type;

/* In the order of tc_dtype. */
using Elements = std::tuple<bool, uint8_t, int8_t, int16_t, int32_t, int64_t, __half, __nv_bfloat16,
                            float, double, Complex<float>, Complex<double>>;

template <class T>
constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<Complex<T>> = true;
template <class T>
constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;
template <class T>
constexpr bool is_short_float = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

/* What T is computed in. Short unsigned types must not become int, which may not overflow. */
template <class T>
using Math = std::conditional_t<
    is_short_float<T>, float,
    std::conditional_t<is_integer<T> && std::is_unsigned_v<T> && (sizeof(T) < 4), uint32_t, T>>;

/* What the attributes and counts of an op on T are held in. */
template <class T>
struct RealOf : Tag<Math<T>> {};
template <class T>
struct RealOf<Complex<T>> : Tag<T> {};
template <class T>
using Real = TypeOf<RealOf<T>>;

/* Integers wrap around (rule N1), so arithmetic takes them as unsigned. */
template <class T>
using Wrapping = std::conditional_t<is_integer<T>, Word<sizeof(T)>, T>;

/* ---- Conversions ---- */

template <class T>
__host__ __device__ Math<T> widen(T x) {
    if constexpr (std::is_same_v<T, __half>)
        return __half2float(x);
    else if constexpr (std::is_same_v<T, __nv_bfloat16>)
        return __bfloat162float(x);
    else
        return x;
}

/* Drops the fraction. What does not fit, which C++ leaves undefined, gives the lowest integer. */
template <class To, class From>
__host__ __device__ To truncate(From x) {
    using Whole = std::conditional_t<sizeof(To) == 8, int64_t, int32_t>;
    constexpr auto lowest = static_cast<Whole>(sizeof(To) == 8 ? INT64_MIN : INT32_MIN);
    return static_cast<To>(std::fabs(x) < -static_cast<From>(lowest) ? static_cast<Whole>(x)
                                                                     : lowest);
}

/* The rules of the op `cast`. */
template <class To, class From>
__host__ __device__ To convert(From x) {
    if constexpr (std::is_same_v<To, From>)
        return x;
    else if constexpr (is_short_float<From>)
        return convert<To>(widen(x));
    else if constexpr (is_complex<From> && is_complex<To>)
        return {convert<Real<To>>(x.re), convert<Real<To>>(x.im)};
    else if constexpr (is_complex<From> && std::is_same_v<To, bool>)
        return x.re != 0 || x.im != 0;
    else if constexpr (is_complex<From>)
        return convert<To>(x.re);
    else if constexpr (is_complex<To>)
        return {convert<Real<To>>(x), 0};
    else if constexpr (std::is_same_v<To, __half>)
        return __float2half_rn(static_cast<float>(x));
    else if constexpr (std::is_same_v<To, __nv_bfloat16>)
        return __float2bfloat16_rn(static_cast<float>(x));
    else if constexpr (is_integer<To> && std::is_floating_point_v<From>)
        return truncate<To>(x);
    else
        return static_cast<To>(x);
}

/* A scalar attribute, cast from the type that it was given in. */
template <class T>
T scalar_as(const tc_attr *attr) {
    if (attr->kind == TC_ATTR_BOOL || attr->kind == TC_ATTR_INT)
        return convert<T>(attr->ints[0]);
    return convert<T>(Complex<double>{attr->real, attr->kind == TC_ATTR_COMPLEX ? attr->imag : 0});
}

/* ---- From a dtype to its type ---- */

constexpr bool contains(tc_dtypes set, int dtype) {
    return (set & TC_ONLY(dtype)) != 0;
}

/* Calls run(Tag<T>) with the T of `dtype`. Only the dtypes in Set are compiled. */
template <tc_dtypes Set, int Candidate = 0, class Run>
tc_status with_type(tc_job *job, tc_dtype dtype, const Run &run) {
    if constexpr (Candidate == TC_DTYPE_COUNT) {
        return tc_fail(job->error, "%s is not compiled for %s", job->call->op,
                       tc_dtype_name(dtype));
    } else {
        if constexpr (contains(Set, Candidate)) {
            if (dtype == Candidate)
                return run(Tag<std::tuple_element_t<Candidate, Elements>>{});
        }
        return with_type<Set, Candidate + 1>(job, dtype, run);
    }
}

/* The same for arithmetic in the call's own dtype. */
template <tc_dtypes Set, class Run>
tc_status with_arithmetic(tc_job *job, const Run &run) {
    return with_type<Set>(job, tc_call_dtype(job->call),
                          [&](auto tag) { return run(Tag<Wrapping<TypeOf<decltype(tag)>>>{}); });
}

/* The same for data movement, which knows only a size: a power of two up to VECTOR_BYTES. */
template <size_t Bytes = VECTOR_BYTES, class Run>
tc_status with_word(size_t bytes, const Run &run) {
    if constexpr (Bytes > 1) {
        if (bytes < Bytes)
            return with_word<Bytes / 2>(bytes, run);
    }
    return run(Tag<Word<Bytes>>{});
}

/* ---- Functions that several engines take ---- */

struct Identity {
    template <class T>
    __device__ T operator()(T x) const {
        return x;
    }
};

/* For bool, or. */
struct Plus {
    template <class T>
    __device__ T operator()(T a, T b) const {
        return convert<T>(a + b);
    }
};

/* For bool, and. */
struct Times {
    template <class T>
    __device__ T operator()(T a, T b) const {
        return convert<T>(a * b);
    }
};

} // namespace tc

#endif
