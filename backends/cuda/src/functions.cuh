/* Many functions of one number in one kernel per dtype. Memory bounds their speed, so the function
 * is chosen at run time, and its code is compiled once and not once per element of a pack.
 *
 * A Family has an enum Function, and for float and double the static members
 *     T value(Function, T x, T a, T b)
 *     T gradient(Function, T saved, T g, T a, T b)
 * where a and b are the op's first two attributes, and `saved` is the gradient op's first input. */
#ifndef TC_CUDA_FUNCTIONS_CUH
#define TC_CUDA_FUNCTIONS_CUH

#include "map.cuh"

namespace tc {

template <class Family, class T>
struct Chosen {
    typename Family::Function function;
    T a, b;

    __attribute__((noinline)) __device__ T operator()(T x) const {
        return Family::value(function, x, a, b);
    }
    __attribute__((noinline)) __device__ T operator()(T saved, T g) const {
        return Family::gradient(function, saved, g, a, b);
    }
};

template <class Family, class T>
Chosen<Family, T> choose(const tc_call *call, typename Family::Function function) {
    auto attribute = [&](int index) {
        return index < call->attr_count ? scalar_as<T>(call->attrs[index]) : T{};
    };
    return {function, attribute(0), attribute(1)};
}

template <class Family, tc_dtypes Set>
tc_status map_value(tc_job *job, typename Family::Function function) {
    return with_type<Set>(job, tc_call_dtype(job->call), [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, T>(job, choose<Family, Math<T>>(job->call, function), job->outputs[0],
                         tc_call_tensor(job->call, "x"));
    });
}

template <class Family, tc_dtypes Set>
tc_status map_gradient(tc_job *job, typename Family::Function function) {
    return with_type<Set>(job, tc_call_dtype(job->call), [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, T, T>(job, choose<Family, Math<T>>(job->call, function), job->outputs[0],
                            job->call->inputs[0].tensors[0], tc_call_tensor(job->call, "out_grad"));
    });
}

/* The kernels of an op and of its gradient op. They serve `dtypes`, which Set must hold. */
template <class Family, typename Family::Function Function, tc_dtypes Set = TC_FLOATS>
constexpr tc_kernel value_of(const char *op, tc_dtypes dtypes = Set) noexcept {
    return {op, dtypes, [](tc_job *job) { return map_value<Family, Set>(job, Function); },
            TC_KERNEL_STRIDED};
}

template <class Family, typename Family::Function Function, tc_dtypes Set = TC_FLOATS>
constexpr tc_kernel gradient_of(const char *op) noexcept {
    return {op, Set, [](tc_job *job) { return map_gradient<Family, Set>(job, Function); },
            TC_KERNEL_STRIDED};
}

/* Keeps NaN, and `most` wins if it is the lower. */
template <class T>
__device__ T clamped(T x, T least, T most) {
    x = x < least ? least : x;
    return x > most ? most : x;
}

/* Wraps around. To a negative y it is 0, unless x is 1 or -1. */
template <class T>
__device__ T integer_power(T x, T y) {
    if constexpr (std::is_signed_v<T>) {
        if (y < 0 && x != 1 && x != -1)
            return 0;
        y = y < 0 ? y & 1 : y;
    }
    Math<Wrapping<T>> result = 1;
    for (Math<Wrapping<T>> square = static_cast<Wrapping<T>>(x); y > 0; y /= 2, square *= square)
        result *= y % 2 ? square : 1;
    return static_cast<T>(result);
}

} // namespace tc

#endif
