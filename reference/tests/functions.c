/* The bounds of a function on an interval hold what the C library gives at every point of it. */
#include "forms.h"

#include <tc/test.h>

#include <math.h>

static const double ends[] = {-INFINITY, -1e30, -3,  -2, -1.6, -1.5, -1,  -0.5, -1e-30, -0.0,
                              0,         1e-30, 0.5, 1,  1.5,  1.6,  2.5, 3,    1e30,   INFINITY};

static tc_real real_of(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return tc_real_of(tc_decode(TC_FLOAT64, bits));
}

static tc_number between(size_t low, size_t high) {
    tc_interval x = tc_hull(tc_point(real_of(ends[low])), tc_point(real_of(ends[high])));
    return tc_real_number(x);
}

static double double_of(tc_real x) {
    uint64_t bits = tc_encode(TC_FLOAT64, tc_real_binary(x));
    return tc_part_as_double(TC_FLOAT64, &bits, 0);
}

static bool holds(tc_number y, double value) {
    return isnan(value) ? y.re.may_be_nan
                        : double_of(y.re.low) <= value && value <= double_of(y.re.high);
}

static double reciprocal_root(double x) {
    return 1 / sqrt(x);
}

static const struct {
    const char *name;
    tc_number (*bounds)(tc_math m, tc_number x);
    double (*library)(double x);
} functions[] = {
    {"exp", tc_exp, exp},       {"expm1", tc_expm1, expm1},
    {"log", tc_log, log},       {"log2", tc_log2, log2},
    {"log1p", tc_log1p, log1p}, {"sqrt", tc_sqrt, sqrt},
    {"sin", tc_sin, sin},       {"rsqrt", tc_rsqrt, reciprocal_root},
    {"cos", tc_cos, cos},       {"tan", tc_tan, tan},
    {"atan", tc_atan, atan},    {"tanh", tc_tanh, tanh},
    {"erf", tc_erf, erf},
};

START_TEST(a_function_holds_every_point_and_is_tight_at_one)
{
    tc_math m = tc_math_for(TC_FLOAT64, TC_PROFILE_STANDARD);
    for (size_t low = 0; low < TC_COUNT(ends); low++) {
        double value = functions[_i].library(ends[low]);
        double wrong = isfinite(value) ? value + 1e-14 * fabs(value) + 1e-300 : 0;
        ck_assert_msg(!holds(functions[_i].bounds(m, between(low, low)), wrong), "%s(%g) is loose",
                      functions[_i].name, ends[low]);
        for (size_t high = low; high < TC_COUNT(ends); high++) {
            tc_number y = functions[_i].bounds(m, between(low, high));
            /* An interval that ends at a zero stands for that zero alone. */
            for (size_t at = low; at <= (ends[low] == ends[high] ? low : high); at++)
                ck_assert_msg(holds(y, functions[_i].library(ends[at])), "%s(%g) in [%g, %g]",
                              functions[_i].name, ends[at], ends[low], ends[high]);
        }
    }
}
END_TEST

START_TEST(a_power_holds_every_point)
{
    tc_math m = tc_math_for(TC_FLOAT64, TC_PROFILE_STANDARD);
    for (size_t low = 0; low < TC_COUNT(ends); low++) {
        for (size_t high = low; high < TC_COUNT(ends); high++) {
            tc_number of_base = tc_pow(m, between(low, high), between(_i, _i));
            tc_number of_exponent = tc_pow(m, between(_i, _i), between(low, high));
            for (size_t at = low; at <= (ends[low] == ends[high] ? low : high); at++) {
                bool other_zero = ends[at] == 0 && ends[low] == 0 && at != low;
                ck_assert_msg(other_zero || holds(of_base, pow(ends[at], ends[_i])),
                              "%g^%g, base in [%g, %g]", ends[at], ends[_i], ends[low], ends[high]);
                ck_assert_msg(holds(of_exponent, pow(ends[_i], ends[at])),
                              "%g^%g, exponent in [%g, %g]", ends[_i], ends[at], ends[low],
                              ends[high]);
            }
        }
    }
}
END_TEST

/* The other operand is from 2.5 to 3, or the negative of that. */
START_TEST(arithmetic_holds_every_corner)
{
    tc_math m = tc_math_for(TC_FLOAT64, TC_PROFILE_STANDARD);
    for (size_t high = _i; high < TC_COUNT(ends); high++) {
        for (int corner = 0; corner < 8; corner++) {
            double sign = corner & 4 ? -1 : 1;
            double a = ends[corner & 1 ? high : (size_t)_i];
            double b = sign * (corner & 2 ? 3 : 2.5);
            tc_number x = between(_i, high);
            tc_number y =
                tc_real_number(tc_hull(tc_point(real_of(sign * 2.5)), tc_point(real_of(sign * 3))));
            ck_assert(holds(tc_add(m, x, y), a + b) && holds(tc_mul(m, x, y), a * b));
            ck_assert(holds(tc_div(m, x, y), a / b));
            ck_assert(holds(tc_hypot(m, x, y), hypot(a, b)));
        }
    }
}
END_TEST

START_TEST(known_constants_have_128_right_bits)
{
    mpfr_t right[5];
    tc_known_constant which[] = {TC_HALF, TC_ROOT_HALF, TC_LOG_OF_TWO, TC_TWO_OVER_ROOT_PI,
                                 TC_GELU_CUBIC};
    for (size_t i = 0; i < TC_COUNT(right); i++)
        mpfr_init2(right[i], 2L * TC_REAL_BITS);
    mpfr_set_d(right[0], 0.5, MPFR_RNDN);
    mpfr_sqrt(right[1], right[0], MPFR_RNDN);
    mpfr_const_log2(right[2], MPFR_RNDN);
    mpfr_const_pi(right[3], MPFR_RNDN);
    mpfr_rec_sqrt(right[3], right[3], MPFR_RNDN);
    mpfr_mul_ui(right[3], right[3], 2, MPFR_RNDN);
    mpfr_set_str(right[4], "0.044715", 10, MPFR_RNDN);
    for (size_t i = 0; i < TC_COUNT(right); i++) {
        tc_real known = tc_known(tc_math_for(TC_FLOAT64, TC_PROFILE_STANDARD), which[i]).re.exact;
        mpfr_prec_round(right[i], TC_REAL_BITS, MPFR_RNDN);
        ck_assert_int_eq(known.exponent, mpfr_get_exp(right[i]));
        ck_assert_mem_eq(known.limbs, mpfr_custom_get_significand(right[i]), sizeof known.limbs);
        mpfr_clear(right[i]);
    }
    tc_reference_leave_thread();
}
END_TEST

START_TEST(exact_functions_give_a_point)
{
    tc_number x = between(_i, _i);
    const tc_number got[] = {tc_abs(x), tc_floor(x), tc_ceil(x), tc_rint(x),
                             tc_min(x, tc_constant(1))};
    const double right[] = {fabs(ends[_i]), floor(ends[_i]), ceil(ends[_i]), rint(ends[_i]),
                            fmin(ends[_i], 1)};
    for (size_t i = 0; i < TC_COUNT(got); i++)
        ck_assert(got[i].re.is_point && holds(got[i], right[i]));
}
END_TEST

/* Were they only within a subnormal of zero, the root of such a quotient could be NaN. */
START_TEST(zero_stays_exact_beside_any_finite_factor)
{
    tc_math m = tc_math_for(TC_FLOAT32, TC_PROFILE_STANDARD);
    tc_number zero = tc_constant(0);
    tc_number factor = tc_either(m, tc_constant(2), tc_constant(3));
    const tc_number got[] = {tc_mul(m, zero, factor), tc_mul(m, factor, zero),
                             tc_sqrt(m, tc_div(m, tc_mul(m, zero, factor), factor))};
    for (size_t i = 0; i < TC_COUNT(got); i++)
        ck_assert(got[i].re.is_point && holds(got[i], 0) && !holds(got[i], NAN));
    ck_assert(holds(tc_mul(m, zero, tc_not_judged(factor)), NAN));
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_function_holds_every_point_and_is_tight_at_one, 0,
                        TC_COUNT(functions));
    tcase_add_loop_test(tests, a_power_holds_every_point, 0, TC_COUNT(ends));
    tcase_add_loop_test(tests, arithmetic_holds_every_corner, 0, TC_COUNT(ends));
    tcase_add_test(tests, known_constants_have_128_right_bits);
    tcase_add_test(tests, zero_stays_exact_beside_any_finite_factor);
    tcase_add_loop_test(tests, exact_functions_give_a_point, 0, TC_COUNT(ends));
}
