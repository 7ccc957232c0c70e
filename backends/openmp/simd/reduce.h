/* Formulas of the reduce and scan families. */
#ifndef TC_OMP_SIMD_REDUCE_H
#define TC_OMP_SIMD_REDUCE_H

#include "linewise.h"
#include "reducing.h"
#include "unary.h"

/* ---- Folds ---- */

#define TIMES(a, b) ((element)((a) * (b)))
#define BOTH(a, b) ((element)((a) & (b)))
#define MAXIMUM(a, b) (((b) > (a)) | ((b) != (b)) ? (b) : (a))
#define MINIMUM(a, b) (((b) < (a)) | ((b) != (b)) ? (b) : (a))

#define TAKE_STEP(identity, combine)                                                               \
    if (step == TC_OMP_START) {                                                                    \
        SIMD for (int64_t i = 0; i < count; i++) out[i] = (identity);                              \
    } else if (step == TC_OMP_PAIRS) {                                                             \
        EACH_REAL(element, 1, combine(x, y))                                                       \
    } else {                                                                                       \
        const int64_t length = span->length;                                                       \
        for (int64_t done = 0; done < count; done += length, xs += length) {                       \
            element total = (identity);                                                            \
            FOLD(total, combine, xs[i]);                                                           \
            *out++ = total;                                                                        \
        }                                                                                          \
    }

static void fold_sum(tc_omp_fold_step step, const tc_omp_span *span) {
    if (step == TC_OMP_START)
        memset(span->out, 0, (size_t)span->count * tc_dtype_size(span->dtype));
    else if (step == TC_OMP_PAIRS)
        add(span);
    else
        sum_lines(span);
}

static void fold_complex_product(tc_omp_fold_step step, const tc_omp_span *span) {
    if (step == TC_OMP_PAIRS) {
        multiply(span);
        return;
    }
    const int64_t length = step == TC_OMP_START ? 0 : span->length;
    const int64_t lines = length ? span->count / length : span->count;
    WITH_COMPLEX_PARTS((void)count; for (int64_t line = 0; line < lines; line++) {
        pair total = {1, 0};
        for (int64_t i = 0; i < length; i++, xs += 2)
            total = product(total, (pair){xs[0], xs[1]});
        *out++ = (element)total.re;
        *out++ = (element)total.im;
    });
}

static void fold_product(tc_omp_fold_step step, const tc_omp_span *span) {
    WITH_ARRAYS(TC_ONLY(TC_BOOL), uint8_t, TAKE_STEP(1, BOTH));
    WITH_ARRAYS(TC_ONLY(TC_INT32), uint32_t, TAKE_STEP(1, TIMES));
    WITH_ARRAYS(TC_ONLY(TC_INT64), uint64_t, TAKE_STEP(1, TIMES));
    WITH_FLOATS(TAKE_STEP(1, TIMES));
    if (tc_dtype_kind(span->dtype) == TC_KIND_COMPLEX)
        fold_complex_product(step, span);
}

/* Runs the statements on the dtypes that have extremes, with their `lowest` and `highest`. */
#define WITH_LIMITS(wanted, type, least, most, ...)                                                \
    WITH_ARRAYS(TC_ONLY(wanted), type, UNUSED const type lowest = (least), highest = (most);       \
                __VA_ARGS__)
#define WITH_ORDERED(...)                                                                          \
    WITH_LIMITS(TC_INT32, int32_t, INT32_MIN, INT32_MAX, __VA_ARGS__)                              \
    WITH_LIMITS(TC_INT64, int64_t, INT64_MIN, INT64_MAX, __VA_ARGS__)                              \
    WITH_LIMITS(TC_FLOAT32, float, -INFINITY, INFINITY, __VA_ARGS__)                               \
    WITH_LIMITS(TC_FLOAT64, double, -INFINITY, INFINITY, __VA_ARGS__)

static void fold_maximum(tc_omp_fold_step step, const tc_omp_span *span) {
    WITH_ORDERED(TAKE_STEP(lowest, MAXIMUM));
}

static void fold_minimum(tc_omp_fold_step step, const tc_omp_span *span) {
    WITH_ORDERED(TAKE_STEP(highest, MINIMUM));
}

/* ---- Extremes. y is that of the group of x. ---- */

static void count_of_equal(const tc_omp_span *span) {
    ON_FLOATS(x == y ? 1 : 0);
}

static void pass_if_equal(const tc_omp_span *span) {
    ON_FLOATS(x == y ? z : 0);
}

static void position_if_equal(const tc_omp_span *span) {
    WITH_ORDERED(EACH_REAL(element, 1, (x == y) | (x != x) ? z : highest));
}

/* ---- The gradient of a product ---- */

INLINE bool is_origin(pair x) {
    return x.re == 0 && x.im == 0;
}

static void count_of_zero(const tc_omp_span *span) {
    ON_FLOATS(x == 0 ? 1 : 0);
    ON_COMPLEX((pair){is_origin(x), 0});
}

static void factor_or_one(const tc_omp_span *span) {
    ON_FLOATS(x == 0 ? 1 : x);
    ON_COMPLEX(is_origin(x) ? (pair){1, 0} : x);
}

/* The gradient at a zero, from out_grad, the product of the factors that are not zero, and the
 * count of those that are. */
static void unless_several(const tc_omp_span *span) {
    ON_FLOATS(x * (z > 1 ? y * 0 : y));
    ON_COMPLEX(product(x, conjugated(z.re > 1 ? (pair){0, 0} : y)));
}

/* y is out_grad·conj(out), and z the gradient at a zero. */
static void product_grad(const tc_omp_span *span) {
    ON_FLOATS(x == 0 ? z : y / x);
    ON_COMPLEX(is_origin(x) ? z : quotient(y, conjugated(x)));
}

/* ---- Norms. The context is the exponent, a double. ---- */

#define MAGNITUDE(x) _Generic(x, float : fabsf, double : fabs)(x)
#define WITH_SIGN_OF(x, value) ((x) > 0 ? (value) : (x) < 0 ? -(value) : 0)

/* The span that goes on with the result of another as its first operand. */
INLINE tc_omp_span on_result(const tc_omp_span *span) {
    tc_omp_span next = *span;
    next.in[0] = span->out;
    return next;
}

static void any_power(const tc_omp_span *span, double exponent) {
    ON_VECTORS(vector_pow(x, vector_of(x, exponent)));
}

/* x is not negative. */
static void raise_to_exponent(const tc_omp_span *span) {
    const double exponent = *(const double *)span->context;
    if (exponent == 0.5) {
        square_root(span);
    } else if (exponent == 1) {
        ON_FLOATS(x);
    } else if (exponent == 2) {
        ON_FLOATS(x * x);
    } else {
        any_power(span, exponent);
    }
}

/* |x| to the power; for the power 0, whether x is not 0. */
static void magnitude_power(const tc_omp_span *span) {
    if (*(const double *)span->context == 0) {
        ON_FLOATS(x != 0 ? 1 : 0);
        return;
    }
    const tc_omp_span magnitudes = on_result(span);
    ON_FLOATS(MAGNITUDE(x));
    raise_to_exponent(&magnitudes);
}

static void twice_product(const tc_omp_span *span) {
    ON_FLOATS(x * (2 * y));
}

static void signed_product(const tc_omp_span *span) {
    ON_FLOATS(WITH_SIGN_OF(y, x * z));
}

/* In both, y is out and z is out_grad. The result may not overwrite x. Here the context has
 * epsilon after the exponent. */
static void norm_grad(const tc_omp_span *span) {
    const double epsilon = ((const double *)span->context)[1];
    tc_omp_span ratios = on_result(span);
    ratios.in[1] = span->in[0];
    ON_FLOATS(MAGNITUDE(x) / (y + (element)epsilon));
    raise_to_exponent(&ratios);
    signed_product(&ratios);
}

static void extreme_norm_grad(const tc_omp_span *span) {
    ON_FLOATS(MAGNITUDE(x) == y ? WITH_SIGN_OF(x, z) : 0);
}

/* ---- logsumexp. y is the maximum, which is not subtracted if it is infinite. ---- */

#define SHIFT(y) (MAGNITUDE(y) < INFINITY ? (y) : 0)

static void shifted_exp(const tc_omp_span *span) {
    const tc_omp_span shifted = on_result(span);
    ON_FLOATS(x - SHIFT(y));
    exponential(&shifted);
}

static void add_shift(const tc_omp_span *span) {
    ON_FLOATS(x + SHIFT(y));
}

static void unshifted_log(const tc_omp_span *span) {
    const tc_omp_span logarithms = on_result(span);
    logarithm(span);
    add_shift(&logarithms);
}

/* y is out and z is out_grad. */
static void logsumexp_grad(const tc_omp_span *span) {
    tc_omp_span powers = on_result(span);
    powers.in[1] = span->in[2];
    subtract(span);
    exponential(&powers);
    multiply(&powers);
}

/* ---- Running sums ---- */

/* A single column keeps its total in a register. */
#define RUN_DOWN                                                                                   \
    element *totals = run->totals;                                                                 \
    const int64_t step = run->step, end = span->length * step;                                     \
    if (count == 1) {                                                                              \
        element total = *totals;                                                                   \
        for (int64_t at = 0; at != end; at += step) {                                              \
            const element next = PLUS(total, xs[at]);                                              \
            if (out)                                                                               \
                out[at] = run->exclusive ? total : next;                                           \
            total = next;                                                                          \
        }                                                                                          \
        *totals = total;                                                                           \
        return;                                                                                    \
    }                                                                                              \
    for (int64_t at = 0; at != end; at += step) {                                                  \
        SIMD for (int64_t i = 0; i < count; i++) {                                                 \
            const element total = totals[i];                                                       \
            totals[i] = PLUS(total, xs[at + i]);                                                   \
            if (out)                                                                               \
                out[at + i] = run->exclusive ? total : totals[i];                                  \
        }                                                                                          \
    }

static void running_sums(const tc_omp_span *span) {
    const tc_omp_run *run = span->context;
    WITH_ARRAYS(TC_ONLY(TC_UINT8) | TC_ONLY(TC_INT8), uint8_t, RUN_DOWN);
    WITH_ARRAYS(TC_ONLY(TC_INT16), uint16_t, RUN_DOWN);
    WITH_ARRAYS(TC_ONLY(TC_INT32), uint32_t, RUN_DOWN);
    WITH_ARRAYS(TC_ONLY(TC_INT64), uint64_t, RUN_DOWN);
    WITH_FLOATS(RUN_DOWN);
}

static const tc_omp_reducing reducing = {
    .sum = fold_sum,
    .product = fold_product,
    .maximum = fold_maximum,
    .minimum = fold_minimum,
    .count_of_equal = count_of_equal,
    .pass_if_equal = pass_if_equal,
    .position_if_equal = position_if_equal,
    .count_of_zero = count_of_zero,
    .factor_or_one = factor_or_one,
    .unless_several = unless_several,
    .product_grad = product_grad,
    .magnitude_power = magnitude_power,
    .power = raise_to_exponent,
    .twice_product = twice_product,
    .norm_grad = norm_grad,
    .extreme_norm_grad = extreme_norm_grad,
    .shifted_exp = shifted_exp,
    .unshifted_log = unshifted_log,
    .logsumexp_grad = logsumexp_grad,
    .running_sums = running_sums,
};

#endif
