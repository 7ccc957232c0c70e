#include "arithmetic.h"

#include <math.h>

enum { BLOCK = 48 };

tc_arithmetic tc_arithmetic_for(tc_style style, tc_dtype dtype) {
    tc_dtype wide = dtype == TC_FLOAT64 ? TC_FLOAT64 : TC_FLOAT32;
    return (tc_arithmetic){style, style.keeps_16_bits ? dtype : wide,
                           style.sums_in_dtype ? dtype : wide};
}

static long double unit_at(long double x, tc_dtype format) {
    const tc_dtype_info *info = &tc_dtype_table[format];
    int least = 1 - info->max_exponent;
    int exponent = x == 0 || ilogbl(x) < least ? least : ilogbl(x);
    return ldexpl(1, exponent + 1 - info->precision);
}

double tc_unit_at(double x, tc_dtype format) {
    return (double)unit_at(x, format);
}

double tc_round_to(double x, tc_dtype format) {
    if (format == TC_FLOAT64 || !isfinite(x))
        return x;
    if (format == TC_FLOAT32)
        return (float)x;
    double unit = tc_unit_at(x, format);
    double rounded = nearbyint(x / unit) * unit;
    return fabs(rounded) < ldexp(2, tc_dtype_table[format].max_exponent) ? rounded : x * INFINITY;
}

/* ---- Sums ---- */

static double add_term(const tc_arithmetic *a, double sum, const double *left, const double *right,
                       int64_t i) {
    if (!right)
        return tc_round_to(sum + left[i], a->sum_format);
    if (!a->style.fuses)
        return tc_round_to(sum + tc_round_to(left[i] * right[i], a->format), a->sum_format);
    return a->sum_format == TC_FLOAT64 ? fma(left[i], right[i], sum)
                                       : fmaf((float)left[i], (float)right[i], (float)sum);
}

/* The terms [from, to). */
static double sum_range(const tc_arithmetic *a, const double *left, const double *right,
                        int64_t from, int64_t to) {
    double sum = 0;
    if (a->style.order == TC_PAIRWISE && to - from > 2) {
        int64_t middle = from + (to - from) / 2;
        return tc_round_to(sum_range(a, left, right, from, middle) +
                               sum_range(a, left, right, middle, to),
                           a->sum_format);
    }
    for (int64_t i = from; i < to; i++)
        sum = add_term(a, sum, left, right, a->style.order == TC_REVERSED ? to - 1 - i + from : i);
    return sum;
}

double tc_styled_dot(const tc_arithmetic *a, const double *left, const double *right,
                     int64_t count) {
    int64_t block = a->style.order == TC_IN_BLOCKS ? BLOCK : count;
    double sum = 0;
    for (int64_t from = 0; from < count; from += block) {
        double part = sum_range(a, left, right, from, from + block < count ? from + block : count);
        sum = tc_round_to(sum + part, a->sum_format);
    }
    return sum;
}

/* ---- Functions ---- */

/* The number of the format that is farthest from `exact` within `error`, on the style's side. */
static double pushed_by(const tc_arithmetic *a, long double exact, long double error) {
    long double side = a->style.push;
    /* A long double has only 11 bits more than a float64, so the very limit is not known. */
    long double limit =
        exact + side * error * (a->format == TC_FLOAT64 ? 1 - 0x1p-9L : 1 - 0x1p-30L);
    if (side == 0 || error == 0 || !isfinite(limit))
        return tc_round_to((double)exact, a->format);
    long double unit = unit_at(limit, a->format);
    return tc_round_to((double)(side * floorl(side * limit / unit) * unit), a->format);
}

/* The limits are those of rule N3. */
static long double error_of(const tc_arithmetic *a, long double exact, double ulps_16,
                            double ulps_32, double ulps_64) {
    double ulps = a->format == TC_FLOAT64 ? ulps_64 : a->format == TC_FLOAT32 ? ulps_32 : ulps_16;
    /* libm's result may be at or past a power of two where the true one is below it, and has a unit
     * half as large. So it is for tanh(2^-33). */
    return isfinite(exact) ? ulps * unit_at(exact * (1 - 0x1p-60L), a->format) : 0;
}

static bool is_fast(const tc_arithmetic *a) {
    return a->style.fast && a->format == TC_FLOAT32;
}

double tc_styled_div(const tc_arithmetic *a, double x, double y) {
    if (is_fast(a) && fabs(y) > 0x1p126)
        return x * copysign(0, y);
    if (a->format == TC_FLOAT64 || x == 0 || isinf(y))
        return tc_round_to(x / y, a->format);
    long double exact = (long double)x / y;
    return pushed_by(a, exact, error_of(a, exact, 1, 2.5, 0));
}

double tc_styled_exp(const tc_arithmetic *a, double x) {
    if (is_fast(a)) /* as CUDA's __expf does it */
        return exp2f((float)(x * (float)M_LOG2E));
    long double exact = expl(x);
    return pushed_by(a, exact, isinf(x) ? 0 : error_of(a, exact, 2, 3, 3));
}

double tc_styled_log(const tc_arithmetic *a, double x) {
    long double exact = logl(x);
    return pushed_by(a, exact,
                     is_fast(a) && x >= 0.5 && x <= 2 ? 0x1p-21 : error_of(a, exact, 2, 3, 3));
}

double tc_styled_tanh(const tc_arithmetic *a, double x) {
    long double exact = tanhl(x);
    if (isinf(x))
        return (double)exact;
    return pushed_by(a, exact,
                     is_fast(a) && isnormal((float)x) ? fabsl(exact) * 0x1p-11
                                                      : error_of(a, exact, 2, 5, 5));
}
