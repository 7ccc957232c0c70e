/* What the reference works out or recalls without MPFR is what MPFR gives. */
#include "sum.h"

#include <tc/reference.h>
#include <tc/test.h>

/* Around each limit of the shortcuts: a limb, a carry, the last bit, and MPFR's own range. */
static const mp_limb_t significands[][2] = {{0, 0x8000000000000000},
                                            {0, 0x8000000000000001},
                                            {0, 0xB504F333F9DE6484},
                                            {0, 0xB504F333F9DE6485},
                                            {0, 0xC90FDB0000000000},
                                            {0, UINT64_MAX},
                                            {1, 0x8000000000000000},
                                            {2, 0x8000000000000000},
                                            {0x8000000000000000, 0x8000000000000000},
                                            {0xC4C6628B80DC1CD0, 0xC90FDAA22168C234},
                                            {UINT64_MAX - 1, UINT64_MAX},
                                            {UINT64_MAX, UINT64_MAX}};
static const int32_t exponents[] = {
    0, 1, 2, -23, 62, 63, 64, 65, 126, 127, -128, 1 << 29, 1 - (1 << 30), (1 << 30) - 1};
static const int32_t specials[] = {MPFR_NAN_KIND, MPFR_ZERO_KIND, -MPFR_ZERO_KIND, MPFR_INF_KIND,
                                   -MPFR_INF_KIND};
enum { SAMPLES = TC_COUNT(specials) + 2 * TC_COUNT(significands) * TC_COUNT(exponents) };

static tc_real sample(size_t n) {
    if (n < TC_COUNT(specials))
        return (tc_real){specials[n]};
    n -= TC_COUNT(specials);
    const mp_limb_t *limbs = significands[n / 2 % TC_COUNT(significands)];
    return (tc_real){n % 2 ? -MPFR_REGULAR_KIND : MPFR_REGULAR_KIND,
                     exponents[n / 2 / TC_COUNT(significands)],
                     {limbs[0], limbs[1]}};
}

static mpfr_ptr view_of(mpfr_ptr view, tc_real *x) {
    mpfr_custom_init_set(view, x->kind, x->exponent, TC_REAL_BITS, x->limbs);
    return view;
}

static bool is_same(tc_real x, mpfr_srcptr right) {
    mpfr_t view;
    view_of(view, &x);
    if (mpfr_nan_p(view) || mpfr_nan_p(right))
        return mpfr_nan_p(view) && mpfr_nan_p(right);
    return mpfr_equal_p(view, right) && mpfr_signbit(view) == mpfr_signbit(right);
}

static bool agrees(tc_mpfr_binary operation, tc_real a, tc_real b) {
    static const mpfr_rnd_t roundings[] = {MPFR_RNDD, MPFR_RNDU, MPFR_RNDN};
    MPFR_DECL_INIT(right, TC_REAL_BITS);
    mpfr_t x, y;
    int direction = 0;
    for (size_t i = 0; i < TC_COUNT(roundings); i++) {
        direction = operation(right, view_of(x, &a), view_of(y, &b), roundings[i]);
        if (!is_same(tc_real_binary_op(operation, a, b, roundings[i]), right))
            return false;
    }
    tc_enclosure got = tc_enclose_binary(operation, a, b);
    if (!is_same(got.nearest, right) || got.is_exact != (direction == 0))
        return false;
    if (got.is_exact)
        return is_same(got.low, right) && is_same(got.high, right);
    operation(right, x, y, MPFR_RNDD);
    bool low_is_right = is_same(got.low, right);
    operation(right, x, y, MPFR_RNDU);
    return low_is_right && is_same(got.high, right);
}

START_TEST(arithmetic_is_that_of_mpfr)
{
    const tc_mpfr_binary operations[] = {mpfr_add, mpfr_mul, mpfr_div};
    for (size_t i = 0; i < SAMPLES; i++)
        for (size_t j = 0; j < SAMPLES; j++)
            if (!agrees(operations[_i], sample(i), sample(j)))
                ck_abort_msg("samples %zu and %zu", i, j);
    tc_reference_leave_thread();
}
END_TEST

START_TEST(the_order_is_that_of_mpfr)
{
    for (size_t i = 0; i < SAMPLES; i++) {
        for (size_t j = 0; j < SAMPLES; j++) {
            tc_real a = sample(i), b = sample(j);
            mpfr_t x, y;
            int right = mpfr_cmp(view_of(x, &a), view_of(y, &b));
            if (tc_real_compare(a, b) != (right > 0) - (right < 0))
                ck_abort_msg("samples %zu and %zu", i, j);
        }
    }
}
END_TEST

/* It lies from (1 + u)^k - 1 to 1% above that, whatever was asked before. */
START_TEST(a_relative_error_is_that_of_its_own_count_and_format)
{
    MPFR_DECL_INIT(least, 4L * TC_REAL_BITS);
    for (int turn = 0; turn < 1000; turn++) {
        tc_dtype format = turn / 2 % 2 ? TC_FLOAT32 : TC_FLOAT64;
        int64_t roundings = turn / 4 % 50;
        mpfr_set_ui_2exp(least, 1, -tc_dtype_table[format].precision, MPFR_RNDN);
        mpfr_add_ui(least, least, 1, MPFR_RNDN);
        mpfr_pow_si(least, least, roundings, MPFR_RNDD);
        mpfr_sub_ui(least, least, 1, MPFR_RNDD);
        tc_real got = tc_relative_error(roundings, format);
        mpfr_t view;
        ck_assert(mpfr_cmp(view_of(view, &got), least) >= 0);
        mpfr_mul_d(least, least, 1.01, MPFR_RNDN);
        ck_assert(mpfr_cmp(view, least) <= 0);
    }
    tc_reference_leave_thread();
}
END_TEST

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, arithmetic_is_that_of_mpfr, 0, 3);
    tcase_add_test(tests, a_relative_error_is_that_of_its_own_count_and_format);
    tcase_add_test(tests, the_order_is_that_of_mpfr);
}
