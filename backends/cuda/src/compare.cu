/* Comparisons and tests, which give bool, and the choice that a bool makes. Ops of one kind share
 * a kernel: it finds a bit that describes its operands, and each op says which bits mean true. */
#include "kernels.cuh"
#include "map.cuh"

namespace tc {
namespace {

/* ---- Comparisons ---- */

enum : unsigned { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

template <class T>
__device__ unsigned order_of(T x, T y) {
    if (x < y)
        return LESS;
    if (x == y)
        return EQUAL;
    return x > y ? GREATER : UNORDERED;
}

template <class T>
__device__ unsigned order_of(Complex<T> x, Complex<T> y) {
    unsigned re = order_of(x.re, y.re);
    unsigned im = order_of(x.im, y.im);
    return re == EQUAL || im == UNORDERED ? im : re;
}

struct Compare {
    unsigned accepted;

    template <class T>
    __device__ bool operator()(T x, T y) const {
        return (order_of(x, y) & accepted) != 0;
    }
};

template <unsigned Accepted>
tc_status run_compare(tc_job *job) {
    return with_type<TC_ALL_DTYPES>(job, tc_call_dtype(job->call), [&](auto tag) {
        using T = std::conditional_t<std::is_same_v<decltype(tag), Tag<bool>>, uint8_t,
                                     TypeOf<decltype(tag)>>;
        return map<bool, T, T>(job, Compare{Accepted}, job->outputs[0],
                               tc_call_tensor(job->call, "x"), tc_call_tensor(job->call, "y"));
    });
}

/* ---- Logic ---- */

enum : unsigned { ONE_IS_TRUE = 2, BOTH_ARE_TRUE = 4 };

struct Connect {
    unsigned accepted;

    template <class T>
    __device__ bool operator()(T x, T y) const {
        return (1U << (convert<bool>(x) + convert<bool>(y)) & accepted) != 0;
    }
};

template <unsigned Accepted>
tc_status run_connect(tc_job *job) {
    return with_arithmetic<TC_ALL_DTYPES>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<bool, T, T>(job, Connect{Accepted}, job->outputs[0],
                               tc_call_tensor(job->call, "x"), tc_call_tensor(job->call, "y"));
    });
}

/* ---- Tests ---- */

enum : unsigned { NOT_ZERO = 1, INFINITE = 2, NOT_A_NUMBER = 4 };

template <class T>
__device__ unsigned traits_of(T x) {
    if constexpr (is_complex<T>)
        return traits_of(x.re) | traits_of(x.im);
    else if constexpr (std::is_integral_v<T>)
        return x != 0 ? NOT_ZERO : 0U;
    else
        return (x != 0 ? NOT_ZERO : 0U) | (std::isinf(x) ? INFINITE : 0U) |
               (std::isnan(x) ? NOT_A_NUMBER : 0U);
}

struct Test {
    unsigned traits;
    bool has_any;

    template <class T>
    __device__ bool operator()(T x) const {
        return ((traits_of(x) & traits) != 0) == has_any;
    }
};

template <unsigned Traits, bool HasAny>
tc_status run_test(tc_job *job) {
    return with_arithmetic<TC_ALL_DTYPES>(job, [&](auto tag) {
        return map<bool, TypeOf<decltype(tag)>>(job, Test{Traits, HasAny}, job->outputs[0],
                                                tc_call_tensor(job->call, "x"));
    });
}

/* ---- Choice, which moves bits ---- */

struct Choose {
    template <class T>
    __device__ T operator()(bool condition, T x, T y) const {
        return condition ? x : y;
    }
};

struct KeepWhere {
    bool kept;

    template <class T>
    __device__ T operator()(bool condition, T g) const {
        return condition == kept ? g : T{};
    }
};

tc_status run_where(tc_job *job) {
    const tc_input *in = job->call->inputs;
    return with_word(tc_dtype_size(job->types->dtype), [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, bool, T, T>(job, Choose{}, job->outputs[0], in[0].tensors[0],
                                  in[1].tensors[0], in[2].tensors[0]);
    });
}

tc_status run_where_grad(tc_job *job) {
    return with_word(tc_dtype_size(job->types->dtype), [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        for (int i = 0; i < 2; i++)
            if (job->outputs[i])
                TC_TRY((map<T, bool, T>(job, KeepWhere{i == 0}, job->outputs[i],
                                        tc_call_tensor(job->call, "condition"),
                                        tc_call_tensor(job->call, "out_grad"))));
        return TC_OK;
    });
}

} // namespace

const tc_kernel compare_kernels[] = {
    {"equal", TC_ALL_DTYPES, run_compare<EQUAL>, TC_KERNEL_STRIDED},
    {"not_equal", TC_ALL_DTYPES, run_compare<LESS | GREATER | UNORDERED>, TC_KERNEL_STRIDED},
    {"less_than", TC_ALL_DTYPES, run_compare<LESS>, TC_KERNEL_STRIDED},
    {"less_equal", TC_ALL_DTYPES, run_compare<LESS | EQUAL>, TC_KERNEL_STRIDED},
    {"greater_than", TC_ALL_DTYPES, run_compare<GREATER>, TC_KERNEL_STRIDED},
    {"greater_equal", TC_ALL_DTYPES, run_compare<GREATER | EQUAL>, TC_KERNEL_STRIDED},
    {"logical_and", TC_ALL_DTYPES, run_connect<BOTH_ARE_TRUE>, TC_KERNEL_STRIDED},
    {"logical_or", TC_ALL_DTYPES, run_connect<ONE_IS_TRUE | BOTH_ARE_TRUE>, TC_KERNEL_STRIDED},
    {"logical_xor", TC_ALL_DTYPES, run_connect<ONE_IS_TRUE>, TC_KERNEL_STRIDED},
    {"logical_not", TC_ALL_DTYPES, run_test<NOT_ZERO, false>, TC_KERNEL_STRIDED},
    {"isnan", TC_NUMBERS, run_test<NOT_A_NUMBER, true>, TC_KERNEL_STRIDED},
    {"isinf", TC_NUMBERS, run_test<INFINITE, true>, TC_KERNEL_STRIDED},
    {"isfinite", TC_NUMBERS, run_test<INFINITE | NOT_A_NUMBER, false>, TC_KERNEL_STRIDED},
    {"where", TC_ALL_DTYPES, run_where, TC_KERNEL_STRIDED},
    {"where_grad", TC_INEXACT, run_where_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc
