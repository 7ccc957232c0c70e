#include "forms.h"

tc_number tc_known(tc_math m, tc_known_constant which) {
    static const tc_real constants[] = {
        [TC_HALF] = {MPFR_REGULAR_KIND, 0, {0x0000000000000000, 0x8000000000000000}},
        [TC_ROOT_HALF] = {MPFR_REGULAR_KIND, 0, {0x597d89b3754abe9f, 0xb504f333f9de6484}},
        [TC_LOG_OF_TWO] = {MPFR_REGULAR_KIND, 0, {0xc9e3b39803f2f6af, 0xb17217f7d1cf79ab}},
        [TC_TWO_OVER_ROOT_PI] = {MPFR_REGULAR_KIND, 1, {0x71d48a7f6bfec344, 0x906eba8214db688d}},
        [TC_GELU_CUBIC] = {MPFR_REGULAR_KIND, -4, {0x26aa8eb463497b74, 0xb727136a400fba88}},
    };
    return tc_real_number(tc_settle(tc_owing(tc_point(constants[which]), m.format)));
}

tc_number tc_single_attr(const tc_at *at, int index) {
    tc_number attr = at->attrs[index];
    if (at->m.dtype == TC_FLOAT64) /* a narrower dtype allows this already */
        attr.re = tc_settle(tc_owing(attr.re, TC_FLOAT32));
    return attr;
}

tc_number tc_any_order(tc_math m, tc_number a, tc_number b, tc_number c) {
    return tc_either(m, tc_mul(m, tc_mul(m, a, b), c),
                     tc_either(m, tc_mul(m, tc_mul(m, a, c), b), tc_mul(m, a, tc_mul(m, b, c))));
}

tc_number tc_any_quotient(tc_math m, tc_number a, tc_number b) {
    return tc_either(m, tc_div(m, a, b), tc_mul(m, a, tc_div(m, tc_constant(1), b)));
}

tc_number tc_any_power(tc_math m, tc_number x, tc_number y) {
    tc_number power = tc_pow(m, x, y);
    tc_number nan = tc_real_number(tc_point((tc_real){0}));
    return tc_may_be_nan(x) || tc_may_be_nan(y) ? tc_either(m, power, nan) : power;
}

tc_number tc_integer_power(tc_number x, tc_number y) {
    uint64_t power = (int64_t)y.integer >= 0 || x.integer == 1 || x.integer == UINT64_MAX;
    for (int bit = 63; bit >= 0; bit--)
        power *= power * (y.integer >> bit & 1 ? x.integer : 1);
    return (tc_number){.integer = power, .undefined = x.undefined || y.undefined};
}

tc_number tc_masked(tc_math m, tc_number g) {
    tc_number zero = tc_constant(0);
    return tc_is_finite(m, g) ? zero : tc_either(m, zero, tc_mul(m, zero, g));
}

tc_number tc_unless_nan(tc_number x, tc_number result) {
    return tc_may_be_nan(x) ? tc_not_judged(result) : result;
}

tc_number tc_unless_infinite(tc_number x, tc_number result) {
    bool infinite = tc_real_is(x.re.low, MPFR_INF_KIND) || tc_real_is(x.re.high, MPFR_INF_KIND);
    return infinite ? tc_not_judged(result) : result;
}
