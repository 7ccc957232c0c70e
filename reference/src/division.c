#include "division.h"

/* ---- Integers ---- */

static uint64_t magnitude_of(uint64_t x) {
    return (int64_t)x < 0 ? 0 - x : x;
}

/* On magnitudes, which cannot overflow. */
static uint64_t integer_quotient(uint64_t x, uint64_t y) {
    uint64_t whole = magnitude_of(x) / magnitude_of(y);
    if (((int64_t)x < 0) == ((int64_t)y < 0))
        return whole;
    return 0 - whole - (magnitude_of(x) % magnitude_of(y) != 0);
}

static tc_number integer_from(uint64_t value, tc_number x, tc_number y) {
    return (tc_number){.integer = value, .undefined = x.undefined || y.undefined};
}

/* ---- Floats ---- */

/* C's fmod of the exact values. It has the sign of x, and never rounds. */
static tc_number rest_of(tc_number x, tc_number y) {
    return tc_real_number(
        tc_point(tc_real_binary_op(mpfr_fmod, x.re.exact, y.re.exact, MPFR_RNDN)));
}

static bool have_opposite_signs(tc_number a, tc_number b) {
    return tc_real_sign(a.re.exact) * tc_real_sign(b.re.exact) < 0;
}

/* False where a relaxation, or an earlier rounding, leaves open what x is. */
static bool is_certain(tc_math m, tc_number x) {
    return tc_flushed(m, tc_settle(x.re)).is_point;
}

/* For all x and y within their bounds. Where the quotient may jump, that is from 0 to y. */
static tc_number any_remainder(tc_math m, tc_number x, tc_number y) {
    tc_number quotient = tc_floor(tc_div(m, x, y));
    if (tc_is_finite(m, quotient) && tc_is_finite(m, y) &&
        tc_real_compare(quotient.re.low, quotient.re.high) == 0)
        return tc_sub(m, x, tc_mul(m, quotient, y));
    tc_number result = tc_either(m, tc_constant(0), y);
    if (!tc_is_finite(m, y))
        result = tc_either(m, result, x);
    result.re.may_be_nan |= !tc_is_finite(m, x) || tc_interval_holds_zero(y.re);
    return result;
}

tc_number tc_remainder(tc_math m, tc_number x, tc_number y) {
    if (m.kind < TC_KIND_FLOAT)
        return integer_from(x.integer - y.integer * integer_quotient(x.integer, y.integer), x, y);
    tc_number rest = rest_of(x, y);
    tc_number result = have_opposite_signs(rest, y) ? tc_add(m, rest, y) : rest;
    if (!is_certain(m, rest))
        result = tc_either(m, result, tc_constant(0));
    return is_certain(m, x) && is_certain(m, y) ? result
                                                : tc_either(m, result, any_remainder(m, x, y));
}

/* A half may go either way. */
static tc_number nearest_integer(tc_number x) {
    tc_interval half = tc_point(tc_real_power_of_two(-1));
    tc_interval up = tc_interval_add(TC_UNDEFINED, x.re, half);
    tc_interval down = tc_interval_add(TC_UNDEFINED, x.re, tc_interval_neg(half));
    tc_interval nearest = tc_rint(x).re;
    nearest.low = tc_ceil(tc_real_number(down)).re.low;
    nearest.high = tc_floor(tc_real_number(up)).re.high;
    nearest.is_point = !nearest.may_be_nan && tc_real_compare(nearest.low, nearest.high) == 0;
    return tc_real_number(nearest);
}

tc_number tc_floor_divide(tc_math m, tc_number x, tc_number y) {
    if (m.kind < TC_KIND_FLOAT)
        return integer_from(integer_quotient(x.integer, y.integer), x, y);
    if (tc_real_is(y.re.exact, MPFR_ZERO_KIND))
        return tc_div(m, x, y);
    tc_number rest = rest_of(x, y);
    tc_number truncated = tc_div(m, tc_sub(m, x, rest), y);
    tc_number floored =
        have_opposite_signs(rest, y) ? tc_sub(m, truncated, tc_constant(1)) : truncated;
    if (!is_certain(m, rest))
        floored = tc_either(m, floored, truncated);
    if (!is_certain(m, x) || !is_certain(m, y))
        floored = tc_either(m, floored, tc_div(m, tc_sub(m, x, any_remainder(m, x, y)), y));
    return nearest_integer(floored);
}
