/* A 128-bit MPFR number that is passed by value, so that formulas need no init and no clear. */
#ifndef TC_REAL_H
#define TC_REAL_H

#include "encoding.h"

#include <mpfr.h>

#define TC_REAL_BITS 128

/* {0} is NaN. */
typedef struct tc_real {
    int32_t kind; /* an mpfr_kind_t, negated for a negative number */
    int32_t exponent;
    mp_limb_t limbs[2];
} tc_real;

/* The nearest real to a result, and the two that enclose it. They are equal if it is exact. */
typedef struct tc_enclosure {
    tc_real nearest, low, high;
    bool is_exact;
} tc_enclosure;

typedef int (*tc_mpfr_unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
typedef int (*tc_mpfr_binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

tc_real tc_real_of(tc_binary value);
tc_real tc_real_of_int(int64_t value);
tc_real tc_real_power_of_two(int64_t exponent);
tc_real tc_real_infinity(int sign);
tc_binary tc_real_binary(tc_real x);
/* Reads a number from the start of `text`. What it loses shows in tc_binary.sticky. */
tc_binary tc_real_parse(const char *text, const char **end);

tc_real tc_real_unary(tc_mpfr_unary function, tc_real x, mpfr_rnd_t rounding);
tc_real tc_real_binary_op(tc_mpfr_binary operation, tc_real a, tc_real b, mpfr_rnd_t rounding);
/* Among the reals of `bits` bits, since a function's cost grows with their number. */
tc_enclosure tc_enclose_unary(tc_mpfr_unary function, tc_real x, int bits);
tc_enclosure tc_enclose_binary(tc_mpfr_binary operation, tc_real a, tc_real b);

/* Neither may be NaN. -0 equals +0. */
int tc_real_compare(tc_real a, tc_real b);
/* Both pass over a NaN. */
tc_real tc_real_min(tc_real a, tc_real b);
tc_real tc_real_max(tc_real a, tc_real b);

/* The exponent of the lowest bit that is set in a finite x that is not zero. */
int64_t tc_real_lowest_bit(tc_real x);

static inline tc_real tc_real_add(tc_real a, tc_real b, mpfr_rnd_t rounding) {
    return tc_real_binary_op(mpfr_add, a, b, rounding);
}

static inline tc_real tc_real_mul(tc_real a, tc_real b, mpfr_rnd_t rounding) {
    return tc_real_binary_op(mpfr_mul, a, b, rounding);
}

static inline tc_real tc_real_neg(tc_real x) {
    x.kind = -x.kind;
    return x;
}

static inline tc_real tc_real_abs(tc_real x) {
    return x.kind < 0 ? tc_real_neg(x) : x;
}

static inline bool tc_real_is(tc_real x, mpfr_kind_t kind) {
    return tc_real_abs(x).kind == (int32_t)kind;
}

static inline bool tc_real_is_finite(tc_real x) {
    return tc_real_is(x, MPFR_REGULAR_KIND) || tc_real_is(x, MPFR_ZERO_KIND);
}

/* -1, 0 or 1; 0 for NaN too. */
static inline int tc_real_sign(tc_real x) {
    return tc_real_is(x, MPFR_ZERO_KIND) ? 0 : (x.kind > 0) - (x.kind < 0);
}

#endif
