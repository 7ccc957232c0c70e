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

tc_real tc_mpfr_round(tc_mpfr_binary operation, tc_real a, tc_real b, mpfr_rnd_t rounding) {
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

tc_enclosure tc_mpfr_enclose(tc_mpfr_binary operation, tc_real a, tc_real b) {
    tc_real result = {0};
    mpfr_t views[3];
    int direction = operation(open_view(views[0], &result), open_view(views[1], &a),
                              open_view(views[2], &b), MPFR_RNDN);
    return enclose(close_view(views[0], result), direction, TC_REAL_BITS);
}

void tc_reference_leave_thread(void) {
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}
