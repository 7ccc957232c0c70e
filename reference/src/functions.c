/* The functions of real numbers, with the limits of rules N3 and N14. */
#include "number.h"
#include "relax.h"

#include <float.h>

static tc_interval apply(tc_math m, tc_function function, tc_number x) {
    return tc_flushed(m, tc_interval_apply(m.format, &function, tc_flushed(m, x.re)));
}

static tc_interval never_negative(tc_interval x) {
    if (tc_real_sign(x.low) < 0)
        x.low = tc_real_of_int(0);
    return x;
}

/* ---- Exponentials and logarithms ---- */

tc_number tc_exp(tc_math m, tc_number x) {
    double ulps_32 = tc_is_fast(m) ? tc_fast_exp_ulps(x.re) : 3;
    return tc_real_number(apply(m, (tc_function){mpfr_exp, 2, ulps_32, 3}, x));
}

tc_number tc_expm1(tc_math m, tc_number x) {
    return tc_real_number(apply(m, (tc_function){mpfr_expm1, 2, 3, 3}, x));
}

static tc_number logarithm(tc_math m, tc_mpfr_unary function, tc_number x) {
    tc_interval y = apply(m, (tc_function){function, 2, 3, 3}, x);
    return tc_real_number(tc_is_fast(m) ? tc_fast_logarithm(y, x.re) : y);
}

tc_number tc_log(tc_math m, tc_number x) {
    return logarithm(m, mpfr_log, x);
}

tc_number tc_log2(tc_math m, tc_number x) {
    return logarithm(m, mpfr_log2, x);
}

tc_number tc_log1p(tc_math m, tc_number x) {
    return tc_real_number(apply(m, (tc_function){mpfr_log1p, 2, 2, 2}, x));
}

tc_number tc_tanh(tc_math m, tc_number x) {
    double ulps_32 = tc_is_fast(m) ? TC_FAST_TANH_ULPS : 5;
    return tc_real_number(apply(m, (tc_function){mpfr_tanh, 2, ulps_32, 5}, x));
}

tc_number tc_erf(tc_math m, tc_number x) {
    return tc_real_number(apply(m, (tc_function){mpfr_erf, 4, 16, 16}, x));
}

/* ---- Powers ---- */

static bool is_zero(tc_number x) {
    return x.re.is_point && tc_real_is(x.re.exact, MPFR_ZERO_KIND);
}

tc_number tc_square(tc_math m, tc_number x) {
    return tc_real_number(never_negative(tc_part_product(m, x.re, x.re)));
}

tc_number tc_sqrt(tc_math m, tc_number x) {
    if (is_zero(x))
        return x;
    return tc_real_number(never_negative(apply(m, (tc_function){mpfr_sqrt, 1.5, 3, 0}, x)));
}

tc_number tc_rsqrt(tc_math m, tc_number x) {
    tc_number quotient = tc_div(m, tc_constant(1), tc_sqrt(m, x));
    if (is_zero(x)) /* MPFR gives +Inf for -0 */
        return quotient;
    tc_interval direct = apply(m, (tc_function){mpfr_rec_sqrt, 1, 2, 2, TC_FALLS}, x);
    return tc_either(m, tc_real_number(direct), quotient);
}

tc_number tc_pow(tc_math m, tc_number base, tc_number exponent) {
    tc_number power = tc_real_number(tc_flushed(
        m, tc_interval_pow(m.format, tc_flushed(m, base.re), tc_flushed(m, exponent.re))));
    if (!tc_is_fast(m))
        return power;
    tc_number fast = tc_exp(m, tc_mul(m, exponent, tc_log(m, tc_abs(base))));
    fast.re.may_be_nan |= tc_is_below(base, tc_constant(0)) != TC_NEVER;
    return tc_either(m, power, tc_real_sign(power.re.exact) < 0 ? tc_neg(m, fast) : fast);
}

tc_number tc_hypot(tc_math m, tc_number a, tc_number b) {
    tc_interval length =
        tc_interval_hypot(m.format, tc_flushed(m, tc_abs(a).re), tc_flushed(m, tc_abs(b).re));
    return tc_real_number(never_negative(tc_flushed(m, length)));
}

/* ---- Trigonometry ---- */

/* Reducing an angle takes as many bits of π as its exponent counts, so one that no float holds
 * becomes the infinity that it is in every backend. */
static tc_real reducible(tc_real angle) {
    return angle.exponent > DBL_MAX_EXP ? tc_real_infinity(tc_real_sign(angle)) : angle;
}

static tc_interval of_angle(tc_math m, tc_function function, tc_number x) {
    x.re.exact = reducible(x.re.exact);
    x.re.low = reducible(x.re.low);
    x.re.high = reducible(x.re.high);
    return apply(m, function, x);
}

static tc_number wave(tc_math m, tc_mpfr_unary function, tc_number x) {
    tc_interval y = of_angle(m, (tc_function){function, 2, 4, 4, TC_WAVES}, x);
    return tc_real_number(tc_is_fast(m) ? tc_fast_wave(y, x.re) : y);
}

tc_number tc_sin(tc_math m, tc_number x) {
    return wave(m, mpfr_sin, x);
}

tc_number tc_cos(tc_math m, tc_number x) {
    return wave(m, mpfr_cos, x);
}

tc_number tc_tan(tc_math m, tc_number x) {
    tc_number y = tc_real_number(of_angle(m, (tc_function){mpfr_tan, 2.5, 5, 5, TC_HAS_POLES}, x));
    return tc_is_fast(m) ? tc_either(m, y, tc_div(m, tc_sin(m, x), tc_cos(m, x))) : y;
}

tc_number tc_atan(tc_math m, tc_number x) {
    return tc_real_number(apply(m, (tc_function){mpfr_atan, 2, 5, 5}, x));
}

/* ---- Exact functions ---- */

/* Rounding is the same on both sides of zero, so x may go on owing its own. */
tc_number tc_abs(tc_number x) {
    tc_interval y = x.re;
    tc_real low = tc_real_abs(y.low);
    tc_real high = tc_real_abs(y.high);
    y.exact = tc_real_abs(y.exact);
    y.low = tc_interval_holds_zero(x.re) ? tc_real_of_int(0) : tc_real_min(low, high);
    y.high = tc_real_max(low, high);
    return tc_real_number(y);
}

tc_number tc_floor(tc_number x) {
    return tc_real_number(tc_interval_step(mpfr_rint_floor, x.re));
}

tc_number tc_ceil(tc_number x) {
    return tc_real_number(tc_interval_step(mpfr_rint_ceil, x.re));
}

tc_number tc_rint(tc_number x) {
    return tc_real_number(tc_interval_step(mpfr_rint_roundeven, x.re));
}
