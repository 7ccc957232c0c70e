#include "interval.h"

const tc_interval tc_zero_point = {
    {MPFR_ZERO_KIND}, {MPFR_ZERO_KIND}, {MPFR_ZERO_KIND}, TC_UNDEFINED, .is_point = true};

tc_interval tc_anything(tc_real exact) {
    return (tc_interval){.exact = exact,
                         .low = tc_real_infinity(-1),
                         .high = tc_real_infinity(1),
                         .owes = TC_UNDEFINED,
                         .may_be_nan = true};
}

static int precision_of(tc_dtype format) {
    return format == TC_UNDEFINED ? TC_REAL_BITS : tc_dtype_table[format].precision;
}

static bool same_point(tc_interval a, tc_interval b) {
    if (!a.is_point || !b.is_point || a.may_be_nan != b.may_be_nan)
        return false;
    return a.may_be_nan || tc_real_compare(a.exact, b.exact) == 0;
}

TC_FLAT tc_interval tc_hull(tc_interval a, tc_interval b) {
    return (tc_interval){.exact = a.exact,
                         .low = tc_real_min(a.low, b.low),
                         .high = tc_real_max(a.high, b.high),
                         .owes = precision_of(a.owes) < precision_of(b.owes) ? a.owes : b.owes,
                         .rounded = a.rounded && b.rounded,
                         .may_be_nan = a.may_be_nan || b.may_be_nan,
                         .is_point = same_point(a, b)};
}

static tc_interval widen_ends(tc_interval x, tc_real below, tc_real above) {
    if (tc_real_is_finite(x.low))
        x.low = tc_real_add(x.low, tc_real_neg(below), MPFR_RNDD);
    if (tc_real_is_finite(x.high))
        x.high = tc_real_add(x.high, above, MPFR_RNDU);
    x.is_point = x.is_point && !tc_real_is_finite(x.exact);
    return x;
}

TC_FLAT tc_interval tc_widen(tc_interval x, tc_real margin) {
    return widen_ends(x, margin, margin);
}

/* ---- Rule N4 ---- */

tc_real tc_smallest_subnormal(tc_dtype format) {
    return tc_real_power_of_two(tc_least_exponent(format));
}

bool tc_overflows(tc_real magnitude, tc_dtype format) {
    if (tc_real_is_finite(magnitude) && magnitude.exponent <= tc_dtype_table[format].max_exponent)
        return false;
    return tc_decode(format, tc_encode(format, tc_real_binary(magnitude))).category == TC_INFINITE;
}

static bool is_representable(tc_real x, tc_dtype format) {
    if (!tc_real_is(x, MPFR_REGULAR_KIND))
        return true;
    int64_t lowest = tc_real_lowest_bit(x);
    return x.exponent - lowest <= precision_of(format) && lowest >= tc_least_exponent(format) &&
           x.exponent <= tc_dtype_table[format].max_exponent + 1;
}

/* u·|x|, and below the normal range half the smallest subnormal on top. */
static tc_real rounding_error(tc_real x, tc_dtype format) {
    if (!tc_real_is(x, MPFR_REGULAR_KIND))
        return tc_real_of_int(0);
    tc_real error = tc_real_abs(x);
    error.exponent -= precision_of(format);
    if (error.exponent >= tc_least_exponent(format))
        return error;
    tc_real floor = tc_real_power_of_two(tc_least_exponent(format) - 1);
    /* So far below the floor that MPFR's own range could end, u·|x| is nothing. */
    return x.exponent < 2 * tc_least_exponent(format) ? floor
                                                      : tc_real_add(error, floor, MPFR_RNDU);
}

TC_FLAT tc_interval tc_settle(tc_interval x) {
    tc_dtype format = x.owes;
    x.owes = TC_UNDEFINED;
    if (format == TC_UNDEFINED || (x.is_point && is_representable(x.exact, format)))
        return x;
    tc_interval wide =
        x.rounded ? x
                  : widen_ends(x, rounding_error(x.low, format), rounding_error(x.high, format));
    /* Rounding never carries a number across zero. */
    if (tc_real_sign(x.low) > 0 && tc_real_sign(wide.low) < 0)
        wide.low = tc_real_of_int(0);
    if (tc_real_sign(x.high) < 0 && tc_real_sign(wide.high) > 0)
        wide.high = tc_real_neg(tc_real_of_int(0));
    if (tc_real_sign(x.low) < 0 && tc_overflows(x.low, format))
        wide.low = tc_real_infinity(-1);
    if (tc_real_sign(x.high) > 0 && tc_overflows(x.high, format))
        wide.high = tc_real_infinity(1);
    wide.rounded = false;
    return wide;
}

tc_interval tc_owing(tc_interval x, tc_dtype format) {
    if (x.owes == format)
        return x;
    x = tc_settle(x);
    x.owes = format;
    x.rounded = false;
    return x;
}

/* ---- Rule N2 ---- */

static tc_interval enclosed(tc_enclosure result) {
    tc_interval x = tc_point(result.nearest);
    x.low = result.low;
    x.high = result.high;
    x.is_point = result.is_exact;
    return x;
}

static bool has_one_sign(tc_interval x) {
    return tc_real_is(x.low, MPFR_REGULAR_KIND) && x.low.kind == x.high.kind;
}

/* Where neither operand reaches zero or infinity, the signs tell which two corners count. */
static tc_interval at_two_corners(tc_mpfr_binary operation, tc_interval a, tc_interval b,
                                  tc_interval result) {
    bool rises_with_a = operation == mpfr_add || b.low.kind > 0;
    bool rises_with_b = operation == mpfr_add || (a.low.kind > 0) == (operation == mpfr_mul);
    result.low =
        tc_enclose_binary(operation, rises_with_a ? a.low : a.high, rises_with_b ? b.low : b.high)
            .low;
    result.high =
        tc_enclose_binary(operation, rises_with_a ? a.high : a.low, rises_with_b ? b.high : b.low)
            .high;
    return result;
}

/* Zero times, or divided by, a finite number of known sign is the same zero whatever its size. */
static bool absorbs(tc_interval zero, tc_interval x) {
    return zero.is_point && tc_real_is(zero.exact, MPFR_ZERO_KIND) && !x.may_be_nan &&
           has_one_sign(x) && x.exact.kind == x.low.kind;
}

/* Each of + · / is monotonic in each operand, so its extremes lie at the corners. */
static tc_interval at_corners(tc_mpfr_binary operation, tc_interval a, tc_interval b) {
    if ((a.is_point && b.is_point) || (operation == mpfr_div && absorbs(a, b)) ||
        (operation == mpfr_mul && (absorbs(a, b) || absorbs(b, a))))
        return enclosed(tc_enclose_binary(operation, a.exact, b.exact));
    tc_interval result = {.exact = tc_real_binary_op(operation, a.exact, b.exact, MPFR_RNDN),
                          .owes = TC_UNDEFINED,
                          .may_be_nan = a.may_be_nan || b.may_be_nan};
    bool is_basic = operation == mpfr_add || operation == mpfr_mul || operation == mpfr_div;
    if (is_basic && has_one_sign(a) && has_one_sign(b))
        return at_two_corners(operation, a, b, result);
    for (int i = 0; i < (a.is_point ? 1 : 2); i++) {
        for (int j = 0; j < (b.is_point ? 1 : 2); j++) {
            tc_enclosure corner =
                tc_enclose_binary(operation, i ? a.high : a.low, j ? b.high : b.low);
            result.low = tc_real_min(result.low, corner.low);
            result.high = tc_real_max(result.high, corner.high);
            result.may_be_nan = result.may_be_nan || tc_real_is(corner.nearest, MPFR_NAN_KIND);
        }
    }
    return result;
}

static bool is_exactly(tc_interval x, int64_t value) {
    return x.is_point && !x.may_be_nan && tc_real_compare(x.exact, tc_real_of_int(value)) == 0;
}

static bool reaches_infinity(tc_interval x) {
    return tc_real_is(x.low, MPFR_INF_KIND) || tc_real_is(x.high, MPFR_INF_KIND);
}

static bool spans_all(tc_interval x) {
    return x.low.kind == -MPFR_INF_KIND && x.high.kind == MPFR_INF_KIND;
}

/* Adding 0 or multiplying by 1 rounds nothing, so the other operand's rounding is still the
 * last one, if it is to this format or to a narrower one, whose values this one holds. */
static bool passes_through(tc_dtype format, tc_interval x, tc_interval other, int64_t identity) {
    bool is_held = x.owes == format || (x.owes != TC_UNDEFINED && format != TC_UNDEFINED &&
                                        tc_dtype_promote(x.owes, format) == format);
    return is_held && is_exactly(other, identity);
}

TC_FLAT tc_interval tc_interval_add(tc_dtype format, tc_interval a, tc_interval b) {
    if (passes_through(format, a, b, 0))
        return a;
    if (passes_through(format, b, a, 0))
        return b;
    return tc_owing(at_corners(mpfr_add, tc_settle(a), tc_settle(b)), format);
}

TC_FLAT tc_interval tc_interval_mul(tc_dtype format, tc_interval a, tc_interval b) {
    if (passes_through(format, a, b, 1))
        return a;
    if (passes_through(format, b, a, 1))
        return b;
    a = tc_settle(a);
    b = tc_settle(b);
    tc_interval product = at_corners(mpfr_mul, a, b);
    if (spans_all(a) || spans_all(b))
        product = tc_anything(product.exact);
    if ((reaches_infinity(a) && tc_interval_holds_zero(b)) ||
        (reaches_infinity(b) && tc_interval_holds_zero(a)))
        product.may_be_nan = true;
    return tc_owing(product, format);
}

/* ---- Rule N3 ---- */

/* `ulps` units in the last place at the end `x` of an interval. Nearer to its other end, just
 * past a power of two, the unit may be twice as large. */
static tc_real ulp_margin(tc_real x, tc_real other, tc_dtype format, double ulps) {
    int64_t unit = tc_least_exponent(format);
    if (tc_real_is(x, MPFR_REGULAR_KIND) && x.exponent - precision_of(format) > unit)
        unit = x.exponent - precision_of(format);
    if (tc_real_is(other, MPFR_INF_KIND) ||
        (tc_real_is(other, MPFR_REGULAR_KIND) && other.exponent - precision_of(format) > unit))
        unit++;
    return tc_real_of((tc_binary){.significand = (uint64_t)(2 * ulps), .exponent = unit - 1});
}

static tc_interval within_ulps(tc_interval x, const tc_function *function, tc_dtype format) {
    double ulps = format == TC_FLOAT64   ? function->ulps_64
                  : format == TC_FLOAT32 ? function->ulps_32
                                         : function->ulps_16;
    if (ulps == 0)
        return tc_owing(x, format);
    x = widen_ends(x, ulp_margin(x.low, x.high, format, ulps),
                   ulp_margin(x.high, x.low, format, ulps));
    x.owes = format;
    x.rounded = true;
    return x;
}

static bool is_infinite_point(tc_interval x) {
    return x.is_point && tc_real_is(x.exact, MPFR_INF_KIND);
}

TC_FLAT tc_interval tc_interval_div(tc_dtype format, tc_interval a, tc_interval b) {
    static const tc_function division = {.ulps_16 = 1, .ulps_32 = 2.5, .ulps_64 = 0};
    a = tc_settle(a);
    b = tc_settle(b);
    tc_interval quotient = at_corners(mpfr_div, a, b);
    if (spans_all(a) || (!b.is_point && tc_interval_holds_zero(b)))
        return tc_anything(quotient.exact);
    if (tc_interval_holds_zero(a) && tc_interval_holds_zero(b))
        quotient.may_be_nan = true;
    if (is_exactly(a, 0) || is_infinite_point(b))
        return quotient;
    return within_ulps(quotient, &division, format);
}

/* What a function gives on all of x, which is no point. `exact` is what it gives on x.exact. */
static tc_interval image_of(const tc_function *function, tc_interval x, tc_real exact, int bits) {
    tc_real width = tc_real_add(x.high, tc_real_neg(x.low), MPFR_RNDU);
    bool is_narrow = tc_real_is_finite(width) && tc_real_compare(width, tc_real_of_int(1)) < 0;
    bool falls = function->course == TC_FALLS;
    tc_interval y = {.exact = exact,
                     .low = tc_enclose_unary(function->evaluate, falls ? x.high : x.low, bits).low,
                     .high =
                         tc_enclose_unary(function->evaluate, falls ? x.low : x.high, bits).high,
                     .owes = TC_UNDEFINED};
    y.may_be_nan = x.may_be_nan || tc_real_is(y.low, MPFR_NAN_KIND);
    if (tc_real_is(y.low, MPFR_NAN_KIND) != tc_real_is(y.high, MPFR_NAN_KIND))
        return tc_anything(exact);        /* x straddles the edge of the domain */
    if (tc_real_is(y.low, MPFR_NAN_KIND)) /* both ends are outside it, on one side or on two */
        return spans_all(x) ? tc_anything(exact) : y;
    if (function->course == TC_WAVES) {
        y.high = y.low;
        y = tc_widen(y, width);
        y.low = tc_real_max(y.low, tc_real_of_int(-1));
        y.high = tc_real_min(y.high, tc_real_of_int(1));
    }
    bool crosses_a_pole =
        tc_real_compare(y.low, y.high) > 0 || (function->course == TC_HAS_POLES && !is_narrow);
    return crosses_a_pole ? tc_anything(exact) : y;
}

tc_interval tc_interval_apply(tc_dtype format, const tc_function *function, tc_interval x) {
    /* Twice the bits of a float32 leave the bounds within 2^-24 of a ULP of the tightest. */
    int bits = format == TC_FLOAT64 ? TC_REAL_BITS : 2 * precision_of(TC_FLOAT32);
    x = tc_settle(x);
    tc_enclosure result = tc_enclose_unary(function->evaluate, x.exact, bits);
    tc_interval y = x.is_point ? enclosed(result) : image_of(function, x, result.nearest, bits);
    bool only_infinite = tc_real_is(x.low, MPFR_INF_KIND) && x.low.kind == x.high.kind;
    return only_infinite && result.is_exact ? y : within_ulps(y, function, format);
}

tc_interval tc_interval_step(tc_mpfr_unary function, tc_interval x) {
    x = tc_settle(x);
    x.exact = tc_real_unary(function, x.exact, MPFR_RNDN);
    x.low = tc_real_unary(function, x.low, MPFR_RNDD);
    x.high = tc_real_unary(function, x.high, MPFR_RNDU);
    x.is_point = x.is_point || (!x.may_be_nan && tc_real_compare(x.low, x.high) == 0);
    return x;
}

static bool holds_an_integer(tc_interval x) {
    return !tc_real_is(x.low, MPFR_NAN_KIND) &&
           tc_real_compare(tc_real_unary(mpfr_rint_ceil, x.low, MPFR_RNDU), x.high) <= 0;
}

/* On either side of a zero base, a power is monotonic in each operand. */
tc_interval tc_interval_pow(tc_dtype format, tc_interval base, tc_interval exponent) {
    static const tc_function power = {.ulps_16 = 4, .ulps_32 = 16, .ulps_64 = 16};
    base = tc_settle(base);
    exponent = tc_settle(exponent);
    if (is_exactly(base, 1) || is_exactly(exponent, 0))
        return tc_point(tc_real_of_int(1));
    tc_interval y = at_corners(mpfr_pow, base, exponent);
    if (base.low.kind < 0 && !exponent.is_point && holds_an_integer(exponent))
        return tc_anything(y.exact);
    if (tc_real_sign(base.low) < 0 && base.high.kind != -MPFR_INF_KIND &&
        !holds_an_integer(exponent))
        y.may_be_nan = true;
    if (!base.is_point && tc_interval_holds_zero(base)) {
        tc_interval zero = tc_point(tc_real_of_int(0));
        y = tc_hull(y, at_corners(mpfr_pow, zero, exponent));
        if (tc_real_sign(base.low) < 0)
            y = tc_hull(y, at_corners(mpfr_pow, tc_interval_neg(zero), exponent));
    }
    bool is_special = is_exactly(base, 0) || is_infinite_point(base) || is_infinite_point(exponent);
    return is_special ? y : within_ulps(y, &power, format);
}

tc_interval tc_interval_hypot(tc_dtype format, tc_interval a, tc_interval b) {
    static const tc_function hypotenuse = {.ulps_16 = 2, .ulps_32 = 4, .ulps_64 = 4};
    return within_ulps(at_corners(mpfr_hypot, tc_settle(a), tc_settle(b)), &hypotenuse, format);
}
