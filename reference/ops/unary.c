/* Functions of one number. */
#include "forms.h"

/* ---- Signs and steps ---- */

static bool has_integers(const tc_at *at) {
    return at->m.kind == TC_KIND_INTEGER;
}

/* Integers are loaded with their sign extended. */
static bool is_lower(tc_number a, tc_number b) {
    return (int64_t)a.integer < (int64_t)b.integer;
}

static tc_number imaginary_part(tc_number z) {
    return tc_real_number(z.im);
}

static tc_number modulus(tc_math m, tc_number z) {
    tc_number length = tc_hypot(m, z, imaginary_part(z));
    return tc_is_finite(m, z) && tc_is_finite(m, imaginary_part(z)) ? length
                                                                    : tc_not_judged(length);
}

static tc_number absolute(const tc_at *at) {
    if (has_integers(at))
        return is_lower(at->x, tc_constant(0)) ? tc_neg(at->m, at->x) : at->x;
    return tc_dtype_kind(tc_call_dtype(at->call)) == TC_KIND_COMPLEX ? modulus(at->m, at->x)
                                                                     : tc_abs(at->x);
}

/* g·part / length */
static tc_interval share(tc_math m, tc_number g, tc_number part, tc_number length) {
    tc_number by_direction = tc_mul(m, g, tc_any_quotient(m, part, length));
    return tc_either(m, by_direction,
                     tc_either(m, tc_div(m, tc_mul(m, g, part), length),
                               tc_mul(m, tc_div(m, g, length), part)))
        .re;
}

static tc_number modulus_grad(const tc_at *at) {
    tc_math m = at->m;
    m.kind = TC_KIND_FLOAT;
    tc_number zero = tc_constant(0);
    tc_number length = modulus(m, at->x);
    tc_number grad = {share(m, at->g, at->x, length),
                      share(m, at->g, imaginary_part(at->x), length)};
    tc_interval masked = tc_masked(m, at->g).re;
    if (tc_is_below(zero, tc_max(tc_abs(at->x), tc_abs(imaginary_part(at->x)))) == TC_NEVER)
        grad = (tc_number){masked, masked};
    return tc_is_finite(m, at->g) ? grad : tc_not_judged(grad);
}

static tc_number absolute_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number zero = tc_constant(0);
    tc_number grad =
        m.kind == TC_KIND_COMPLEX
            ? modulus_grad(at)
            : tc_if_greater(at->x, zero, at->g,
                            tc_if_greater(zero, at->x, tc_neg(m, at->g), tc_masked(m, at->g)));
    return tc_is_finite(m, at->x) ? grad : tc_not_judged(grad);
}

static tc_number sign(const tc_at *at) {
    tc_number zero = tc_constant(0);
    if (has_integers(at)) {
        tc_number out = tc_constant(is_lower(zero, at->x) - is_lower(at->x, zero));
        return at->x.undefined ? tc_not_judged(out) : out;
    }
    tc_number zero_or_nan = tc_clamp(at->x, zero, zero);
    return tc_if_greater(at->x, zero, tc_constant(1),
                         tc_if_greater(zero, at->x, tc_constant(-1), zero_or_nan));
}

static tc_number round_down(const tc_at *at) {
    return has_integers(at) ? at->x : tc_floor(at->x);
}

static tc_number round_up(const tc_at *at) {
    return has_integers(at) ? at->x : tc_ceil(at->x);
}

static tc_number round_to_nearest(const tc_at *at) {
    tc_math m = at->m;
    int64_t decimals = tc_call_int(at->call, "decimals");
    if (has_integers(at) || decimals == 0)
        return has_integers(at) ? at->x : tc_rint(at->x);
    int64_t power = 1;
    for (int64_t left = decimals < 0 ? -decimals : decimals; left > 0; left--)
        power *= 10;
    tc_number p = tc_rounded(m, tc_constant(power));
    return decimals > 0 ? tc_div(m, tc_rint(tc_mul(m, at->x, p)), p)
                        : tc_mul(m, tc_rint(tc_div(m, at->x, p)), p);
}

static tc_number flat_grad(const tc_at *at) {
    return tc_masked(at->m, at->g);
}

/* Rule N15. */
static bool may_be_cut(tc_math m, tc_number bound) {
    return (m.relaxations & TC_NARROW_64) && (int64_t)bound.integer != (int32_t)bound.integer;
}

static tc_number clip(const tc_at *at) {
    tc_number least = at->attrs[0];
    tc_number most = at->attrs[1];
    if (!has_integers(at))
        return tc_min(tc_max(at->x, least), most);
    if (at->x.undefined || may_be_cut(at->m, least) || may_be_cut(at->m, most))
        return tc_not_judged(at->x);
    if (is_lower(at->x, least))
        return least;
    return is_lower(most, at->x) ? most : at->x;
}

static tc_number clip_grad(const tc_at *at) {
    tc_number masked = tc_masked(at->m, at->g);
    tc_number unless_above = tc_if_greater(at->x, at->attrs[1], masked, at->g);
    return tc_unless_nan(at->x, tc_if_greater(at->attrs[0], at->x, masked, unless_above));
}

static tc_number incremented(const tc_at *at) {
    return tc_add(at->m, at->x, tc_single_attr(at, 0));
}

/* Not listed as elementwise, since one element is never judged in pieces. */
static void increment(tc_evaluation *e) {
    tc_evaluate_elementwise(e, &(tc_definition){.elementwise = {incremented}});
}

/* ---- Powers ---- */

static tc_number square(const tc_at *at) {
    return tc_mul(at->m, at->x, at->x);
}

static tc_number square_grad(const tc_at *at) {
    return tc_any_order(at->m, at->g, tc_constant(2), tc_conj(at->x));
}

static tc_number reciprocal(const tc_at *at) {
    return tc_div(at->m, tc_constant(1), at->x);
}

static tc_number reciprocal_grad(const tc_at *at) {
    return tc_any_order(at->m, tc_neg(at->m, at->g), tc_conj(at->out), tc_conj(at->out));
}

static tc_number root(const tc_at *at) {
    return tc_sqrt(at->m, at->x);
}

static tc_number root_grad(const tc_at *at) {
    tc_math m = at->m;
    return tc_either(m, tc_any_quotient(m, tc_mul(m, tc_known(m, TC_HALF), at->g), at->out),
                     tc_any_quotient(m, at->g, tc_mul(m, tc_constant(2), at->out)));
}

static tc_number reciprocal_root(const tc_at *at) {
    return tc_rsqrt(at->m, at->x);
}

static tc_number reciprocal_root_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number factor = tc_neg(m, tc_known(m, TC_HALF));
    tc_number cube = tc_mul(m, tc_square(m, at->out), at->out);
    tc_number stepwise = tc_mul(m, factor, at->g);
    for (int i = 0; i < 3; i++)
        stepwise = tc_mul(m, stepwise, at->out);
    return tc_either(m, tc_any_order(m, factor, at->g, cube), stepwise);
}

static bool is_halves(tc_number y, int64_t count) {
    tc_real twice = tc_real_add(y.re.exact, y.re.exact, MPFR_RNDN);
    return tc_real_is_finite(twice) && tc_real_compare(twice, tc_real_of_int(count)) == 0;
}

/* Rule pow.1. Other products that kernels put for a power, such as x·x·x, are within its limit. */
static tc_number real_power(tc_math m, tc_number x, tc_number y) {
    tc_number power = tc_any_power(m, x, y);
    if (is_halves(y, 1))
        return tc_either(m, power, tc_sqrt(m, x));
    if (is_halves(y, -1))
        return tc_either(m, power, tc_rsqrt(m, x));
    if (is_halves(y, -4))
        return tc_either(m, power, tc_div(m, tc_constant(1), tc_square(m, x)));
    return power;
}

static tc_number power(const tc_at *at) {
    return has_integers(at) ? tc_integer_power(at->x, at->attrs[0])
                            : real_power(at->m, at->x, at->attrs[0]);
}

static tc_number power_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number y = at->attrs[0];
    tc_number masked = tc_masked(m, at->g);
    if (is_halves(y, 0))
        return masked;
    tc_number lower = tc_rounded(m, tc_sub(tc_wide(m), y, tc_constant(1)));
    tc_number grad = tc_any_order(m, at->g, y, real_power(m, at->x, lower));
    return tc_interval_holds_zero(y.re) ? tc_either(m, grad, masked) : grad;
}

/* ---- Logarithms and exponentials ---- */

static tc_number logarithm(const tc_at *at) {
    return tc_log(at->m, at->x);
}

static tc_number logarithm_grad(const tc_at *at) {
    return tc_any_quotient(at->m, at->g, at->x);
}

static tc_number binary_logarithm(const tc_at *at) {
    tc_math m = at->m;
    return tc_either(m, tc_log2(m, at->x),
                     tc_any_quotient(m, tc_log(m, at->x), tc_known(m, TC_LOG_OF_TWO)));
}

static tc_number binary_logarithm_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number log_of_two = tc_known(m, TC_LOG_OF_TWO);
    return tc_either(m, tc_any_quotient(m, at->g, tc_mul(m, at->x, log_of_two)),
                     tc_any_quotient(m, tc_any_quotient(m, at->g, at->x), log_of_two));
}

static tc_number log_of_one_more(const tc_at *at) {
    return tc_log1p(at->m, at->x);
}

static tc_number log_of_one_more_grad(const tc_at *at) {
    return tc_any_quotient(at->m, at->g, tc_add(at->m, tc_constant(1), at->x));
}

static tc_number exp_less_one(const tc_at *at) {
    return tc_expm1(at->m, at->x);
}

static tc_number exp_less_one_grad(const tc_at *at) {
    tc_math m = at->m;
    return tc_either(m, tc_mul(m, at->g, tc_add(m, at->out, tc_constant(1))),
                     tc_add(m, tc_mul(m, at->g, at->out), at->g));
}

static tc_number error_function(const tc_at *at) {
    return tc_erf(at->m, at->x);
}

static tc_number error_function_grad(const tc_at *at) {
    tc_math m = at->m;
    return tc_any_order(m, at->g, tc_known(m, TC_TWO_OVER_ROOT_PI),
                        tc_exp(m, tc_neg(m, tc_square(m, at->x))));
}

/* ---- Trigonometry ---- */

static tc_number sine(const tc_at *at) {
    return tc_sin(at->m, at->x);
}

static tc_number sine_grad(const tc_at *at) {
    return tc_mul(at->m, at->g, tc_cos(at->m, at->x));
}

static tc_number cosine(const tc_at *at) {
    return tc_cos(at->m, at->x);
}

static tc_number cosine_grad(const tc_at *at) {
    return tc_mul(at->m, tc_neg(at->m, at->g), tc_sin(at->m, at->x));
}

static tc_number tangent(const tc_at *at) {
    return tc_tan(at->m, at->x);
}

static tc_number tangent_grad(const tc_at *at) {
    tc_math m = at->m;
    return tc_either(m, tc_mul(m, at->g, tc_add(m, tc_constant(1), tc_square(m, tc_tan(m, at->x)))),
                     tc_div(m, at->g, tc_square(m, tc_cos(m, at->x))));
}

static tc_number arctangent(const tc_at *at) {
    return tc_atan(at->m, at->x);
}

static tc_number arctangent_grad(const tc_at *at) {
    return tc_any_quotient(at->m, at->g, tc_add(at->m, tc_constant(1), tc_square(at->m, at->x)));
}

const tc_definition tc_unary_definitions[] = {
    {"abs", .elementwise = {absolute}, .signed_zeros = true},
    {"abs_grad", .elementwise = {absolute_grad}},
    {"sign", .elementwise = {sign}},
    {"sign_grad", .elementwise = {flat_grad}},
    {"floor", .elementwise = {round_down}},
    {"floor_grad", .elementwise = {flat_grad}},
    {"ceil", .elementwise = {round_up}},
    {"ceil_grad", .elementwise = {flat_grad}},
    {"round", .elementwise = {round_to_nearest}},
    {"round_grad", .elementwise = {flat_grad}},
    {"clip", .elementwise = {clip}},
    {"clip_grad", .elementwise = {clip_grad}},
    {"increment", increment},
    {"square", .elementwise = {square}},
    {"square_grad", .elementwise = {square_grad}},
    {"reciprocal", .elementwise = {reciprocal}, .signed_zeros = true},
    {"reciprocal_grad", .elementwise = {reciprocal_grad}},
    {"sqrt", .elementwise = {root}},
    {"sqrt_grad", .elementwise = {root_grad}},
    {"rsqrt", .elementwise = {reciprocal_root}},
    {"rsqrt_grad", .elementwise = {reciprocal_root_grad}},
    {"pow", .elementwise = {power}},
    {"pow_grad", .elementwise = {power_grad}},
    {"log", .elementwise = {logarithm}},
    {"log_grad", .elementwise = {logarithm_grad}},
    {"log2", .elementwise = {binary_logarithm}},
    {"log2_grad", .elementwise = {binary_logarithm_grad}},
    {"log1p", .elementwise = {log_of_one_more}},
    {"log1p_grad", .elementwise = {log_of_one_more_grad}},
    {"expm1", .elementwise = {exp_less_one}},
    {"expm1_grad", .elementwise = {exp_less_one_grad}},
    {"erf", .elementwise = {error_function}},
    {"erf_grad", .elementwise = {error_function_grad}},
    {"sin", .elementwise = {sine}},
    {"sin_grad", .elementwise = {sine_grad}},
    {"cos", .elementwise = {cosine}},
    {"cos_grad", .elementwise = {cosine_grad}},
    {"tan", .elementwise = {tangent}},
    {"tan_grad", .elementwise = {tangent_grad}},
    {"atan", .elementwise = {arctangent}},
    {"atan_grad", .elementwise = {arctangent_grad}},
    {0},
};
