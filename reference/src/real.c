#include "real.h"

#include <tc/reference.h>

_Static_assert(GMP_NUMB_BITS == 64, "a real is two 64-bit limbs");
_Static_assert(MPFR_NAN_KIND == 0, "{0} is NaN");

/* Makes `view` an MPFR number whose significand is the leading bits of that of x. */
static mpfr_ptr open_leading(mpfr_ptr view, tc_real *x, int bits) {
    mpfr_custom_init_set(view, x->kind, x->exponent, bits, &x->limbs[bits <= GMP_NUMB_BITS]);
    return view;
}

static mpfr_ptr open_view(mpfr_ptr view, tc_real *x) {
    return open_leading(view, x, TC_REAL_BITS);
}

static tc_real close_view(mpfr_srcptr view, tc_real x) {
    x.kind = mpfr_nan_p(view) ? MPFR_NAN_KIND : mpfr_custom_get_kind(view);
    x.exponent = mpfr_regular_p(view) ? (int32_t)mpfr_custom_get_exp(view) : 0;
    return x;
}

tc_real tc_real_of(tc_binary value) {
    tc_real x = {0};
    if (value.category == TC_INFINITE) {
        x.kind = MPFR_INF_KIND;
    } else if (tc_is_zero(value)) {
        x.kind = MPFR_ZERO_KIND;
    } else if (value.category == TC_FINITE) {
        int spare = __builtin_clzll(value.significand);
        x = (tc_real){MPFR_REGULAR_KIND,
                      (int32_t)(value.exponent + 64 - spare),
                      {0, value.significand << spare}};
    }
    return value.negative ? tc_real_neg(x) : x;
}

tc_real tc_real_of_int(int64_t value) {
    return tc_real_of(tc_decode(TC_INT64, (uint64_t)value));
}

tc_real tc_real_power_of_two(int64_t exponent) {
    return tc_real_of((tc_binary){.significand = 1, .exponent = exponent});
}

tc_real tc_real_infinity(int sign) {
    return (tc_real){.kind = sign * MPFR_INF_KIND};
}

tc_binary tc_real_binary(tc_real x) {
    tc_binary value = {.negative = x.kind < 0};
    if (tc_real_is(x, MPFR_REGULAR_KIND)) {
        value.significand = x.limbs[1];
        value.sticky = x.limbs[0] != 0;
        value.exponent = (int64_t)x.exponent - 64;
    } else if (!tc_real_is(x, MPFR_ZERO_KIND)) {
        value.category = tc_real_is(x, MPFR_INF_KIND) ? TC_INFINITE : TC_NAN;
    }
    return value;
}

tc_binary tc_real_parse(const char *text, const char **end) {
    tc_real x = {0};
    mpfr_t view;
    bool inexact = mpfr_strtofr(open_view(view, &x), text, (char **)end, 0, MPFR_RNDZ) != 0;
    tc_binary value = tc_real_binary(close_view(view, x));
    value.sticky = value.sticky || inexact;
    return value;
}

tc_real tc_real_unary(tc_mpfr_unary function, tc_real x, mpfr_rnd_t rounding) {
    tc_real result = {0};
    mpfr_t views[2];
    function(open_view(views[0], &result), open_view(views[1], &x), rounding);
    return close_view(views[0], result);
}

tc_real tc_real_binary_op(tc_mpfr_binary operation, tc_real a, tc_real b, mpfr_rnd_t rounding) {
    tc_real result = {0};
    mpfr_t views[3];
    operation(open_view(views[0], &result), open_view(views[1], &a), open_view(views[2], &b),
              rounding);
    return close_view(views[0], result);
}

/* `direction` is MPFR's ternary value: the sign of nearest - exact. */
static tc_enclosure enclose(tc_real nearest, int direction, int bits) {
    tc_enclosure result = {nearest, nearest, nearest, direction == 0};
    mpfr_t view;
    if (direction > 0) {
        mpfr_nextbelow(open_leading(view, &result.low, bits));
        result.low = close_view(view, result.low);
    } else if (direction < 0) {
        mpfr_nextabove(open_leading(view, &result.high, bits));
        result.high = close_view(view, result.high);
    }
    return result;
}

tc_enclosure tc_enclose_unary(tc_mpfr_unary function, tc_real x, int bits) {
    tc_real result = {0};
    mpfr_t views[2];
    int direction =
        function(open_leading(views[0], &result, bits), open_view(views[1], &x), MPFR_RNDN);
    return enclose(close_view(views[0], result), direction, bits);
}

tc_enclosure tc_enclose_binary(tc_mpfr_binary operation, tc_real a, tc_real b) {
    tc_real result = {0};
    mpfr_t views[3];
    int direction = operation(open_view(views[0], &result), open_view(views[1], &a),
                              open_view(views[2], &b), MPFR_RNDN);
    return enclose(close_view(views[0], result), direction, TC_REAL_BITS);
}

int tc_real_compare(tc_real a, tc_real b) {
    mpfr_t views[2];
    return mpfr_cmp(open_view(views[0], &a), open_view(views[1], &b));
}

tc_real tc_real_min(tc_real a, tc_real b) {
    if (tc_real_is(a, MPFR_NAN_KIND) || tc_real_is(b, MPFR_NAN_KIND))
        return tc_real_is(a, MPFR_NAN_KIND) ? b : a;
    return tc_real_compare(a, b) <= 0 ? a : b;
}

tc_real tc_real_max(tc_real a, tc_real b) {
    return tc_real_neg(tc_real_min(tc_real_neg(a), tc_real_neg(b)));
}

int64_t tc_real_lowest_bit(tc_real x) {
    int zeros = x.limbs[0] ? __builtin_ctzll(x.limbs[0]) : 64 + __builtin_ctzll(x.limbs[1]);
    return (int64_t)x.exponent - TC_REAL_BITS + zeros;
}

void tc_reference_leave_thread(void) {
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}
