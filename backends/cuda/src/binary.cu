/* Functions of two numbers, beyond the four of arithmetic, and the sum of a list. */
#include "functions.cuh"
#include "gradient.cuh"
#include "kernels.cuh"

namespace tc {
namespace {

constexpr tc_dtypes WIDE_REALS = TC_FLOATS | TC_LONG_INTEGERS;

/* out = function(x, y), with integers that keep their sign. */
template <tc_dtypes Set, class Function>
tc_status map_signed(tc_job *job, Function function) {
    return with_type<Set>(job, job->types->dtype, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, T, T>(job, function, job->outputs[0], tc_call_tensor(job->call, "x"),
                            tc_call_tensor(job->call, "y"));
    });
}

/* ---- Extremes ---- */

struct Extreme {
    bool larger;

    template <class T>
    __device__ T operator()(T x, T y) const {
        if constexpr (std::is_floating_point_v<T>) {
            if (std::isnan(x) || std::isnan(y))
                return x + y;
        }
        return (x > y) == larger ? x : y;
    }
};

/* The gradient of an input that is chosen where a > b. */
struct Winnings {
    template <class T>
    __device__ T operator()(T g, T a, T b) const {
        if (a == b)
            return g / 2;
        return a > b ? g : 0;
    }
};

template <bool Larger>
tc_status run_extreme(tc_job *job) {
    return map_signed<WIDE_REALS>(job, Extreme{Larger});
}

template <bool Larger>
tc_status run_extreme_grad(tc_job *job) {
    TC_TRY((gradient<Winnings, TC_FLOATS>(job, Larger ? 0 : 1, "x", "y")));
    return gradient<Winnings, TC_FLOATS>(job, Larger ? 1 : 0, "y", "x");
}

/* ---- Division ---- */

template <class T>
struct Division {
    T quotient, remainder;
};

/* Rounds toward zero. An integer y is 0 only past the end of a pack. */
template <class T>
__device__ Division<T> truncated(T x, T y) {
    if constexpr (std::is_floating_point_v<T>) {
        T rest = std::fmod(x, y);
        return {y == 0 ? x / y : std::round((x - rest) / y), rest};
    } else {
        if (y == 0 || y == static_cast<T>(-1))
            return {static_cast<T>(0 - static_cast<Wrapping<T>>(x)), 0};
        return {static_cast<T>(x / y), static_cast<T>(x % y)};
    }
}

template <class T>
__device__ Division<T> floored(T x, T y) {
    Division<T> d = truncated(x, y);
    if constexpr (std::is_signed_v<T>) {
        if (y < 0 ? d.remainder > 0 : d.remainder < 0)
            return {static_cast<T>(d.quotient - 1), static_cast<T>(d.remainder + y)};
    }
    return d;
}

struct Divide {
    bool gives_quotient;

    template <class T>
    __device__ T operator()(T x, T y) const {
        Division<T> d = floored(x, y);
        return gives_quotient ? d.quotient : d.remainder;
    }
};

struct ModulusGrad {
    template <class T>
    __device__ T operator()(T g, T x, T y) const {
        return -g * std::floor(x / y);
    }
};

/* Waits for the device, since a call that is refused must change nothing. */
tc_status check_divisors(tc_job *job, const tc_tensor *y) {
    tc_tensor flags;
    tc_tensor total;
    TC_TRY(scratch_tensor(job, y->type, TC_BOOL, &flags));
    TC_TRY(scratch_tensor(job, {}, TC_INT64, &total));
    TC_TRY(cast(job, &flags, y));
    TC_TRY(sum_into(job, &total, &flags));
    int64_t not_zero = 0;
    TC_TRY(download_array(job, &not_zero, data<const int64_t>(&total), 1));
    if (not_zero < tc_numel(&y->type))
        return tc_job_refuse(job, TC_INVALID_ARGUMENT, 4, "y holds a 0");
    return TC_OK;
}

template <bool Quotient>
tc_status run_divide(tc_job *job) {
    if (tc_numel(job->types) > 0 && !tc_dtype_is_inexact(job->types->dtype))
        TC_TRY(check_divisors(job, tc_call_tensor(job->call, "y")));
    return job->outputs[0] ? map_signed<TC_FLOATS | TC_INTEGERS>(job, Divide{Quotient}) : TC_OK;
}

tc_status run_remainder_grad(tc_job *job) {
    if (job->outputs[0])
        TC_TRY(sum_into(job, job->outputs[0], tc_call_tensor(job->call, "out_grad")));
    return gradient<ModulusGrad, TC_FLOATS>(job, 1, "x", "y");
}

/* ---- Powers ---- */

/* Not inlined, since a pack would hold a copy of it for each element. */
template <class T>
__attribute__((noinline)) __device__ T power(T x, T y) {
    if constexpr (std::is_floating_point_v<T>)
        return std::pow(x, y);
    else
        return integer_power(x, y);
}

struct Power {
    template <class T>
    __device__ T operator()(T x, T y) const {
        return power(x, y);
    }
};

struct BaseGrad {
    template <class T>
    __device__ T operator()(T g, T x, T y) const {
        return y == 0 ? 0 : g * y * power(x, y - 1);
    }
};

struct ExponentGrad {
    template <class T>
    __device__ T operator()(T g, T x, T y) const {
        return x == 0 && y >= 0 ? 0 : g * power(x, y) * std::log(x);
    }
};

tc_status run_power(tc_job *job) {
    return map_signed<WIDE_REALS>(job, Power{});
}

tc_status run_power_grad(tc_job *job) {
    TC_TRY((gradient<BaseGrad, TC_FLOATS>(job, 0, "x", "y")));
    return gradient<ExponentGrad, TC_FLOATS>(job, 1, "x", "y");
}

/* ---- Bits ---- */

constexpr tc_dtypes BITS = TC_ONLY(TC_BOOL) | TC_INTEGERS;

/* One kernel for three ops: which bits it keeps of those set in both inputs, and in just one. */
struct Combine {
    bool of_both, of_one;

    template <class T>
    __device__ T operator()(T x, T y) const {
        return static_cast<T>((of_both ? x & y : 0) | (of_one ? x ^ y : 0));
    }
};

struct Flip {
    __device__ bool operator()(bool x) const {
        return !x;
    }
    template <class T>
    __device__ T operator()(T x) const {
        return ~x;
    }
};

template <bool OfBoth, bool OfOne>
tc_status run_combine(tc_job *job) {
    return with_arithmetic<BITS>(job, [&](auto tag) {
        using T = Word<sizeof(TypeOf<decltype(tag)>)>;
        return map<T, T, T>(job, Combine{OfBoth, OfOne}, job->outputs[0],
                            tc_call_tensor(job->call, "x"), tc_call_tensor(job->call, "y"));
    });
}

/* ---- Lists ---- */

template <int Width, class T>
__global__ void __launch_bounds__(BLOCK)
    add_n_kernel(T *out, int64_t length, const void *const *inputs, int count) {
    for (int64_t first = first_item() * Width; first < length; first += item_stride() * Width) {
        int width = length - first < Width ? static_cast<int>(length - first) : Width;
        Pack<Math<T>, Width> totals = {};
        for (int k = 0; k < count; k++) {
            const T *terms = static_cast<const T *>(load(inputs + k)) + first;
            totals = zip<Math<T>, Width>(Plus{}, totals, load_pack<Width>(terms, 1, width));
        }
        store_pack(out + first, 1, width, zip<T, Width>(Identity{}, totals));
    }
}

tc_status run_add_n(tc_job *job) {
    const tc_input &list = job->call->inputs[0];
    const void **addresses = TC_NEW(job->arena, const void *, list.count);
    std::transform(list.tensors, list.tensors + list.count, addresses, data<const void>);
    const void *const *inputs = nullptr;
    TC_TRY(scratch_copy(job, addresses, list.count, &inputs));
    int64_t length = tc_numel(job->types);
    return with_arithmetic<TC_INEXACT | TC_LONG_INTEGERS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        constexpr int Width = pack_width<T>();
        return launch(job, add_n_kernel<Width, T>,
                      grid_for(job, divide_up(length, int64_t{BLOCK} * Width)),
                      data<T>(job->outputs[0]), length, inputs, list.count);
    });
}

tc_status run_add_n_grad(tc_job *job) {
    for (int32_t i = 0; i < job->call->output_count; i++)
        if (job->outputs[i])
            TC_TRY(copy(job, job->outputs[i], tc_call_tensor(job->call, "out_grad")));
    return TC_OK;
}

} // namespace

const tc_kernel binary_kernels[] = {
    {"maximum", WIDE_REALS, run_extreme<true>, TC_KERNEL_STRIDED},
    {"maximum_grad", TC_FLOATS, run_extreme_grad<true>, TC_KERNEL_STRIDED},
    {"minimum", WIDE_REALS, run_extreme<false>, TC_KERNEL_STRIDED},
    {"minimum_grad", TC_FLOATS, run_extreme_grad<false>, TC_KERNEL_STRIDED},
    {"remainder", WIDE_REALS, run_divide<false>, TC_KERNEL_STRIDED},
    {"remainder_grad", TC_FLOATS, run_remainder_grad, TC_KERNEL_STRIDED},
    {"floor_divide", TC_FLOATS | TC_INTEGERS, run_divide<true>, TC_KERNEL_STRIDED},
    {"elementwise_pow", WIDE_REALS, run_power, TC_KERNEL_STRIDED},
    {"elementwise_pow_grad", TC_FLOATS, run_power_grad, TC_KERNEL_STRIDED},
    {"bitwise_and", BITS, run_combine<true, false>, TC_KERNEL_STRIDED},
    {"bitwise_or", BITS, run_combine<true, true>, TC_KERNEL_STRIDED},
    {"bitwise_xor", BITS, run_combine<false, true>, TC_KERNEL_STRIDED},
    unary<BITS, Flip>("bitwise_not"),
    {"add_n", TC_INEXACT | TC_LONG_INTEGERS, run_add_n},
    {"add_n_grad", TC_INEXACT, run_add_n_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc
