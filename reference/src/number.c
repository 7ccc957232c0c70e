#include "number.h"

#include "relax.h"

tc_math tc_math_for(tc_dtype dtype, tc_profile profile) {
    tc_math m = {dtype, tc_dtype_kind(dtype), tc_dtype_table[dtype].part};
    return profile == TC_PROFILE_PRECISE ? tc_wide(m) : m;
}

tc_math tc_math_under(tc_settings settings, tc_dtype dtype) {
    tc_math m = tc_math_for(dtype, settings.profile);
    m.relaxations = settings.relaxations;
    if (m.format == TC_FLOAT64 && (m.relaxations & TC_NARROW_64))
        m.format = TC_FLOAT32;
    return m;
}

tc_math tc_wide(tc_math m) {
    if (m.format == TC_FLOAT16 || m.format == TC_BFLOAT16)
        m.format = TC_FLOAT32;
    return m;
}

static tc_number complex_number(tc_interval re, tc_interval im) {
    return (tc_number){.re = re, .im = im};
}

static tc_number integer_result(tc_math m, uint64_t value, tc_number a, tc_number b) {
    return (tc_number){.integer = m.kind == TC_KIND_BOOL ? value != 0 : value,
                       .undefined = a.undefined || b.undefined};
}

tc_number tc_count(tc_math m, int64_t count) {
    return tc_real_number(tc_settle(tc_owing(tc_constant(count).re, tc_wide(m).format)));
}

tc_number tc_not_judged(tc_number x) {
    x.re = tc_anything(x.re.exact);
    x.im = tc_anything(x.im.exact);
    x.undefined = true;
    return x;
}

tc_number tc_either(tc_math m, tc_number a, tc_number b) {
    if (m.kind >= TC_KIND_FLOAT)
        a.re = tc_hull(a.re, b.re);
    if (m.kind == TC_KIND_COMPLEX)
        a.im = tc_hull(a.im, b.im);
    return a;
}

tc_number tc_rounded(tc_math m, tc_number x) {
    if (m.kind >= TC_KIND_FLOAT)
        x.re = tc_owing(x.re, m.format);
    if (m.kind == TC_KIND_COMPLEX)
        x.im = tc_owing(x.im, m.format);
    return x;
}

static bool stays_finite(tc_interval x) {
    return tc_interval_is_finite(x.owes == TC_UNDEFINED ? x : tc_settle(x));
}

bool tc_is_finite(tc_math m, tc_number x) {
    return stays_finite(x.re) && (m.kind != TC_KIND_COMPLEX || stays_finite(x.im));
}

/* ---- Real arithmetic, with its relaxations ---- */

tc_interval tc_flushed(tc_math m, tc_interval x) {
    return m.relaxations & TC_FLUSH_TO_ZERO ? tc_flushable(m.format, x) : x;
}

static tc_interval plus(tc_math m, tc_interval a, tc_interval b) {
    if (!m.relaxations)
        return tc_interval_add(m.format, a, b);
    return tc_flushed(m, tc_interval_add(m.format, tc_flushed(m, a), tc_flushed(m, b)));
}

tc_interval tc_part_product(tc_math m, tc_interval a, tc_interval b) {
    if (!m.relaxations)
        return tc_interval_mul(m.format, a, b);
    return tc_flushed(m, tc_interval_mul(m.format, tc_flushed(m, a), tc_flushed(m, b)));
}

static tc_interval over(tc_math m, tc_interval a, tc_interval b) {
    if (!m.relaxations)
        return tc_interval_div(m.format, a, b);
    tc_interval quotient = tc_interval_div(m.format, tc_flushed(m, a), tc_flushed(m, b));
    return tc_flushed(m, tc_is_fast(m) ? tc_fast_quotient(quotient, a, b) : quotient);
}

/* ---- Rule N9 ---- */

/* a·b + c·d */
static tc_interval dot(tc_math m, tc_interval a, tc_interval b, tc_interval c, tc_interval d) {
    return plus(m, tc_part_product(m, a, b), tc_part_product(m, c, d));
}

static tc_number complex_product(tc_math m, tc_number a, tc_number b) {
    return complex_number(dot(m, a.re, b.re, tc_interval_neg(a.im), b.im),
                          dot(m, a.re, b.im, a.im, b.re));
}

static tc_interval beside(tc_interval part, tc_interval other) {
    if (!tc_interval_is_finite(tc_settle(other))) {
        part.may_be_nan = true;
        part.is_point = false;
    }
    return part;
}

tc_number tc_maybe_times_one(tc_math m, tc_number x) {
    return m.kind == TC_KIND_COMPLEX ? complex_number(beside(x.re, x.im), beside(x.im, x.re)) : x;
}

static tc_number over_real(tc_math m, tc_number a, tc_interval divisor) {
    tc_interval reciprocal = over(m, tc_constant(1).re, divisor);
    return complex_number(tc_hull(over(m, a.re, divisor), tc_part_product(m, a.re, reciprocal)),
                          tc_hull(over(m, a.im, divisor), tc_part_product(m, a.im, reciprocal)));
}

/* a·conj(w) / Re(b·conj(w)), which is a / b for any real multiple w of b. */
static tc_number quotient_through(tc_math m, tc_number a, tc_number b, tc_number w) {
    return over_real(m, complex_product(m, a, tc_conj(w)), dot(m, b.re, w.re, b.im, w.im));
}

static tc_number complex_quotient(tc_math m, tc_number a, tc_number b) {
    tc_interval one = tc_constant(1).re;
    bool mostly_real = tc_real_compare(tc_real_abs(b.re.exact), tc_real_abs(b.im.exact)) >= 0;
    tc_number smith = mostly_real ? complex_number(one, over(m, b.im, b.re))
                                  : complex_number(over(m, b.re, b.im), one);
    return tc_either(m, quotient_through(m, a, b, b), quotient_through(m, a, b, smith));
}

/* ---- Arithmetic ---- */

tc_number tc_neg(tc_math m, tc_number x) {
    if (m.kind < TC_KIND_FLOAT)
        return integer_result(m, 0 - x.integer, x, x);
    return complex_number(tc_interval_neg(x.re), tc_interval_neg(x.im));
}

tc_number tc_conj(tc_number x) {
    x.im = tc_interval_neg(x.im);
    return x;
}

tc_number tc_add(tc_math m, tc_number a, tc_number b) {
    if (m.kind < TC_KIND_FLOAT)
        return integer_result(m, a.integer + b.integer, a, b);
    a.re = plus(m, a.re, b.re);
    if (m.kind == TC_KIND_COMPLEX)
        a.im = plus(m, a.im, b.im);
    return a;
}

tc_number tc_sub(tc_math m, tc_number a, tc_number b) {
    if (m.kind != TC_KIND_FLOAT)
        return tc_add(m, a, tc_neg(m, b));
    a.re = plus(m, a.re, tc_interval_neg(b.re));
    return a;
}

tc_number tc_mul(tc_math m, tc_number a, tc_number b) {
    if (m.kind < TC_KIND_FLOAT)
        return integer_result(m, a.integer * b.integer, a, b);
    if (m.kind == TC_KIND_FLOAT)
        return tc_real_number(tc_part_product(m, a.re, b.re));
    tc_number product = complex_product(m, a, b);
    return tc_is_finite(m, a) && tc_is_finite(m, b) ? product : tc_not_judged(product);
}

tc_number tc_div(tc_math m, tc_number a, tc_number b) {
    if (m.kind == TC_KIND_FLOAT)
        return tc_real_number(over(m, a.re, b.re));
    bool by_zero = tc_interval_holds_zero(b.re) && tc_interval_holds_zero(b.im);
    if (by_zero || !tc_is_finite(m, a) || !tc_is_finite(m, b))
        return tc_not_judged(quotient_through(m, a, b, b));
    return complex_quotient(m, a, b);
}

/* ---- Choices ---- */

static tc_real larger(tc_real a, tc_real b) {
    bool nan = tc_real_is(a, MPFR_NAN_KIND) || tc_real_is(b, MPFR_NAN_KIND);
    return nan ? (tc_real){0} : tc_real_max(a, b);
}

tc_number tc_max(tc_number a, tc_number b) {
    tc_interval x = tc_settle(a.re);
    tc_interval y = tc_settle(b.re);
    return tc_real_number((tc_interval){.exact = larger(x.exact, y.exact),
                                        .low = larger(x.low, y.low),
                                        .high = larger(x.high, y.high),
                                        .owes = TC_UNDEFINED,
                                        .may_be_nan = x.may_be_nan || y.may_be_nan,
                                        .is_point = x.is_point && y.is_point});
}

tc_number tc_min(tc_number a, tc_number b) {
    a.re = tc_interval_neg(a.re);
    b.re = tc_interval_neg(b.re);
    return tc_real_number(tc_interval_neg(tc_max(a, b).re));
}

static bool greater(tc_real a, tc_real b) {
    return !tc_real_is(a, MPFR_NAN_KIND) && !tc_real_is(b, MPFR_NAN_KIND) &&
           tc_real_compare(a, b) > 0;
}

static tc_real clamped(tc_real x, tc_real least, tc_real most) {
    if (greater(least, x))
        return least;
    return greater(x, most) ? most : x;
}

/* Rounding keeps the order of numbers, so x may go on owing its own. */
tc_number tc_clamp(tc_number x, tc_number least, tc_number most) {
    x.re.exact = clamped(x.re.exact, least.re.exact, most.re.exact);
    x.re.low = clamped(x.re.low, least.re.exact, most.re.exact);
    x.re.high = clamped(x.re.high, least.re.exact, most.re.exact);
    return x;
}

static tc_truth truth_of(bool possible, bool may_fail, tc_interval x, tc_interval y) {
    if (!possible)
        return TC_NEVER;
    return may_fail || x.may_be_nan || y.may_be_nan ? TC_MAYBE : TC_ALWAYS;
}

static bool at_least(tc_real a, tc_real b) {
    return !tc_real_is(a, MPFR_NAN_KIND) && !tc_real_is(b, MPFR_NAN_KIND) && !greater(b, a);
}

tc_truth tc_is_below(tc_number a, tc_number b) {
    tc_interval x = tc_settle(a.re);
    tc_interval y = tc_settle(b.re);
    return truth_of(greater(y.high, x.low), at_least(x.high, y.low), x, y);
}

tc_truth tc_is_at_least(tc_number a, tc_number b) {
    tc_interval x = tc_settle(a.re);
    tc_interval y = tc_settle(b.re);
    return truth_of(at_least(x.high, y.low), greater(y.high, x.low), x, y);
}

tc_number tc_if_greater(tc_number a, tc_number b, tc_number then, tc_number otherwise) {
    tc_interval x = tc_settle(a.re);
    tc_interval y = tc_settle(b.re);
    if (!greater(x.high, y.low))
        return otherwise;
    if (greater(x.low, y.high) && !x.may_be_nan && !y.may_be_nan)
        return then;
    return tc_real_number(greater(x.exact, y.exact) ? tc_hull(then.re, otherwise.re)
                                                    : tc_hull(otherwise.re, then.re));
}
