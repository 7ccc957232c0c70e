/* Reductions that are no plain sums, with their gradients. What is cheap to choose is chosen at run
 * time, so that they share a few kernels. */
#include "kernels.cuh"
#include "map.cuh"
#include "ranking.cuh"
#include "reduce.cuh"

#include <limits>

namespace tc {
namespace {

constexpr tc_dtypes ORDERED = TC_FLOATS | TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64);

/* ---- Folds and terms ---- */

/* In bool a product is an and. A NaN is the maximum and the minimum. */
enum class Way { sum, product, maximum, minimum };

template <class T>
__device__ bool is_nan(T x) {
    if constexpr (std::is_floating_point_v<T>)
        return std::isnan(x);
    else
        return false;
}

struct Combine {
    Way way;

    template <class T>
    __device__ T operator()(T a, T b) const {
        if constexpr (!is_complex<T>) {
            if (way == Way::maximum || way == Way::minimum)
                return (way == Way::maximum ? a < b : b < a) || is_nan(b) ? b : a;
        }
        Wrapping<T> left = convert<Wrapping<T>>(a), right = convert<Wrapping<T>>(b);
        return convert<T>(way == Way::sum ? Plus{}(left, right) : Times{}(left, right));
    }
};

template <class T>
Fold<Combine, Math<T>> fold_of(Way way) {
    using M = Math<T>;
    using Limits = std::numeric_limits<M>;
    M neutral = convert<M>(way == Way::product ? 1 : 0);
    if constexpr (!is_complex<T>) {
        if (way == Way::maximum)
            neutral = Limits::has_infinity ? convert<M>(-HUGE_VAL) : Limits::lowest();
        if (way == Way::minimum)
            neutral = Limits::has_infinity ? Limits::infinity() : Limits::max();
    }
    return {{way}, neutral};
}

/* x is not negative. CUDA's pow is within 4 ULPs (rule N3). */
template <class T>
__device__ __attribute__((noinline)) T any_power(T x, T exponent) {
    return exponent == T{0.5} ? std::sqrt(x) : std::pow(x, exponent);
}

template <class T>
__device__ T power(T x, T exponent) {
    return exponent == 1 ? x : exponent == 2 ? x * x : any_power(x, exponent);
}

template <class M>
struct Term {
    enum Kind { magnitude_power, is_nonzero, is_zero, factor_or_one } kind;
    Real<M> exponent;

    __device__ M operator()(M x) const {
        if constexpr (!is_complex<M>) {
            if (kind == magnitude_power)
                return power(std::fabs(x), exponent);
        }
        bool nonzero = convert<bool>(x);
        if (kind == factor_or_one)
            return nonzero ? x : convert<M>(1);
        return convert<M>(nonzero == (kind == is_nonzero) ? 1 : 0);
    }
};

/* What logsumexp subtracts. */
template <class T>
__device__ T shift_for(T maximum) {
    return std::fabs(maximum) < T{INFINITY} ? maximum : 0;
}

/* A term that also takes the extreme of its group. */
enum class Beside { is_equal, shifted_exp };

struct TermBeside {
    Beside kind;

    template <class T>
    __device__ T operator()(T x, T extreme) const {
        return kind == Beside::is_equal ? T(x == extreme) : std::exp(x - shift_for(extreme));
    }
};

const tc_tensor *x_of(const tc_job *job) {
    return tc_call_tensor(job->call, "x");
}

tc_status fold_into(tc_job *job, const tc_tensor &out, const tc_tensor *x, Way way) {
    return with_type<ORDERED | TC_COMPLEXES | TC_ONLY(TC_BOOL)>(job, x->type.dtype, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return reduce_by<T, T>(job, &x->type, fold_of<T>(way), Identity{}, &out, x);
    });
}

/* These two make `totals` in the shape of `like`, and in the dtype that T is computed in. */
template <class T>
tc_status fold_terms(tc_job *job, const tc_tensor &like, Way way, Term<Math<T>> term,
                     tc_tensor *totals) {
    TC_TRY(
        scratch_tensor(job, like.type, is_short_float<T> ? TC_FLOAT32 : like.type.dtype, totals));
    return reduce_by<Math<T>, T>(job, &x_of(job)->type, fold_of<T>(way), term, totals, x_of(job));
}

template <class T>
tc_status sum_beside(tc_job *job, const tc_tensor &like, Beside kind, tc_tensor *totals) {
    TC_TRY(
        scratch_tensor(job, like.type, is_short_float<T> ? TC_FLOAT32 : like.type.dtype, totals));
    return reduce_by<Math<T>, T, T>(job, &x_of(job)->type, fold_of<T>(Way::sum), TermBeside{kind},
                                    totals, x_of(job), &like);
}

/* ---- Forward ---- */

template <Way way>
tc_status run_fold(tc_job *job) {
    return fold_into(job, spread(job, job->outputs[0]), x_of(job), way);
}

tc_status run_all(tc_job *job) {
    tc_tensor flags = *x_of(job);
    if (flags.type.dtype != TC_BOOL) {
        TC_TRY(scratch_tensor(job, flags.type, TC_BOOL, &flags));
        TC_TRY(cast(job, &flags, x_of(job)));
    }
    return fold_into(job, spread(job, job->outputs[0]), &flags, Way::product);
}

template <bool Largest>
tc_status run_locate(tc_job *job) {
    tc_tensor out = spread(job, job->outputs[0]);
    return locate_first(job, &out, x_of(job), Ranking(x_of(job)->type.dtype, Largest));
}

template <class M>
struct Raise {
    M exponent;

    __device__ M operator()(M x) const {
        return power(x, exponent);
    }
};

/* out = (Σ|x|^p)^outer, with the limits of that for p = 0 and ±Inf. */
tc_status raise_powers(tc_job *job, double p, double outer) {
    tc_tensor out = spread(job, job->outputs[0]), totals;
    if (tc_numel(&x_of(job)->type) == 0)
        return fill_with_zeros(job, job->outputs[0]);
    Way way = std::isinf(p) ? (p > 0 ? Way::maximum : Way::minimum) : Way::sum;
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        using M = Math<T>;
        Term<M> term = {p == 0 ? Term<M>::is_nonzero : Term<M>::magnitude_power,
                        static_cast<M>(std::isinf(p) ? 1 : p)};
        TC_TRY(fold_terms<T>(job, out, way, term, &totals));
        return map<T, M>(job, Raise<M>{static_cast<M>(outer)}, &out, &totals);
    });
}

tc_status run_squared_l2_norm(tc_job *job) {
    return raise_powers(job, 2, 1);
}

tc_status run_p_norm(tc_job *job) {
    double p = tc_call_real(job->call, "porder");
    return raise_powers(job, p, p == 0 || std::isinf(p) ? 1 : 1 / p);
}

struct UnshiftedLog {
    template <class T>
    __device__ T operator()(T sum, T maximum) const {
        return std::log(sum) + shift_for(maximum);
    }
};

/* The output holds the maxima first. */
tc_status run_logsumexp(tc_job *job) {
    tc_tensor out = spread(job, job->outputs[0]), sums;
    TC_TRY(fold_into(job, out, x_of(job), Way::maximum));
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        TC_TRY(sum_beside<T>(job, out, Beside::shifted_exp, &sums));
        return map<T, Math<T>, T>(job, UnshiftedLog{}, &out, &sums, &out);
    });
}

/* ---- Gradients ---- */

tc_tensor spread_input(const tc_job *job, const char *name) {
    return spread(job, tc_call_tensor(job->call, name));
}

struct ShareOfTies {
    template <class T>
    __device__ T operator()(T x, T out, T g, T ties) const {
        return x == out ? g / ties : 0;
    }
};

tc_status run_extreme_grad(tc_job *job) {
    tc_tensor out = spread_input(job, "out"), g = spread_input(job, "out_grad"), ties;
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        TC_TRY(sum_beside<T>(job, out, Beside::is_equal, &ties));
        return map<T, T, T, T, Math<T>>(job, ShareOfTies{}, job->outputs[0], x_of(job), &out, &g,
                                        &ties);
    });
}

/* The product of the others at a zero, from that of the factors that are not zero. */
struct OthersOfZero {
    template <class T>
    __device__ T operator()(T product, T zeros) const {
        return convert<Real<T>>(zeros) > 1 ? product * Real<T>{0} : product;
    }
};

struct ProductGrad {
    template <class T>
    __device__ T operator()(T x, T out, T g, T others_of_zero) const {
        return convert<bool>(x) ? g * conjugate(out) / conjugate(x) : g * conjugate(others_of_zero);
    }
};

tc_status run_prod_grad(tc_job *job) {
    tc_tensor out = spread_input(job, "out"), g = spread_input(job, "out_grad"), others, zeros;
    return with_arithmetic<TC_INEXACT>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        using M = Math<T>;
        TC_TRY(fold_terms<T>(job, out, Way::product, {Term<M>::factor_or_one, 0}, &others));
        TC_TRY(fold_terms<T>(job, out, Way::sum, {Term<M>::is_zero, 0}, &zeros));
        TC_TRY((map<M, M, M>(job, OthersOfZero{}, &others, &others, &zeros)));
        return map<T, T, T, T, M>(job, ProductGrad{}, job->outputs[0], x_of(job), &out, &g,
                                  &others);
    });
}

enum class Slope { squares, norm, extreme_norm, logsumexp };

template <class M>
struct PowersGrad {
    Slope slope;
    M exponent, epsilon;

    __device__ M operator()(M x, M out, M g) const {
        if (slope == Slope::squares)
            return 2 * g * x;
        if (slope == Slope::logsumexp)
            return g * std::exp(x - out);
        M size = slope == Slope::norm ? power(std::fabs(x) / (out + epsilon), exponent)
                                      : M(std::fabs(x) == out);
        return x == 0 ? 0 : size * (x < 0 ? -g : g);
    }
};

tc_status map_slope(tc_job *job, Slope slope, double exponent = 0, double epsilon = 0) {
    tc_tensor g = spread_input(job, "out_grad");
    tc_tensor out = slope == Slope::squares ? g : spread_input(job, "out");
    return with_arithmetic<TC_FLOATS>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        PowersGrad<Math<T>> function = {slope, static_cast<Math<T>>(exponent),
                                        static_cast<Math<T>>(epsilon)};
        return map<T, T, T, T>(job, function, job->outputs[0], x_of(job), &out, &g);
    });
}

template <Slope slope>
tc_status run_slope(tc_job *job) {
    return map_slope(job, slope);
}

tc_status run_p_norm_grad(tc_job *job) {
    double p = tc_call_real(job->call, "porder");
    if (p == 0)
        return fill_with_zeros(job, job->outputs[0]);
    return map_slope(job, std::isinf(p) ? Slope::extreme_norm : Slope::norm, p - 1,
                     tc_call_real(job->call, "epsilon"));
}

} // namespace

const tc_kernel reduce_kernels[] = {
    {"max", ORDERED, run_fold<Way::maximum>, TC_KERNEL_STRIDED},
    {"max_grad", TC_FLOATS, run_extreme_grad, TC_KERNEL_STRIDED},
    {"min", ORDERED, run_fold<Way::minimum>, TC_KERNEL_STRIDED},
    {"min_grad", TC_FLOATS, run_extreme_grad, TC_KERNEL_STRIDED},
    {"amax", ORDERED, run_fold<Way::maximum>, TC_KERNEL_STRIDED},
    {"amax_grad", TC_FLOATS, run_extreme_grad, TC_KERNEL_STRIDED},
    {"amin", ORDERED, run_fold<Way::minimum>, TC_KERNEL_STRIDED},
    {"amin_grad", TC_FLOATS, run_extreme_grad, TC_KERNEL_STRIDED},
    {"all", TC_ALL_DTYPES, run_all, TC_KERNEL_STRIDED},
    {"argmax", TC_FLOATS | TC_INTEGERS, run_locate<true>, TC_KERNEL_STRIDED},
    {"argmin", TC_FLOATS | TC_INTEGERS, run_locate<false>, TC_KERNEL_STRIDED},
    {"prod", ORDERED | TC_COMPLEXES, run_fold<Way::product>, TC_KERNEL_STRIDED},
    {"prod_grad", TC_INEXACT, run_prod_grad, TC_KERNEL_STRIDED},
    {"squared_l2_norm", TC_FLOATS, run_squared_l2_norm, TC_KERNEL_STRIDED},
    {"squared_l2_norm_grad", TC_FLOATS, run_slope<Slope::squares>, TC_KERNEL_STRIDED},
    {"p_norm", TC_FLOATS, run_p_norm, TC_KERNEL_STRIDED},
    {"p_norm_grad", TC_FLOATS, run_p_norm_grad, TC_KERNEL_STRIDED},
    {"logsumexp", TC_FLOATS, run_logsumexp, TC_KERNEL_STRIDED},
    {"logsumexp_grad", TC_FLOATS, run_slope<Slope::logsumexp>, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc
