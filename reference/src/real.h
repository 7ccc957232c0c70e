/* A 128-bit MPFR number that is passed by value, so that formulas need no init and no clear. */
#ifndef TC_REAL_H
#define TC_REAL_H

#include "encoding.h"

#include <mpfr.h>

#define TC_REAL_BITS 128

/* For a primitive that runs per element. A real that crosses a call goes through memory, written in
 * fields and read whole, and the processor stalls on each. This keeps them in registers. */
#define TC_FLAT __attribute__((flatten))

typedef unsigned __int128 tc_significand;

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

/* ---- Conversions ---- */

static inline tc_real tc_real_of(tc_binary value) {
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

static inline tc_real tc_real_of_int(int64_t value) {
    return tc_real_of(tc_binary_of_int(value));
}

static inline tc_real tc_real_power_of_two(int64_t exponent) {
    return tc_real_of((tc_binary){.significand = 1, .exponent = exponent});
}

static inline tc_real tc_real_infinity(int sign) {
    return (tc_real){.kind = sign * MPFR_INF_KIND};
}

static inline tc_binary tc_real_binary(tc_real x) {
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

/* Reads a number from the start of `text`. What it loses shows in tc_binary.sticky. */
tc_binary tc_real_parse(const char *text, const char **end);

/* ---- Order ---- */

static inline tc_significand tc_significand_of(tc_real x) {
    return (tc_significand)x.limbs[1] << 64 | x.limbs[0];
}

/* The exponent of the lowest bit that is set in a finite x that is not zero. */
static inline int64_t tc_real_lowest_bit(tc_real x) {
    int zeros = x.limbs[0] ? __builtin_ctzll(x.limbs[0]) : 64 + __builtin_ctzll(x.limbs[1]);
    return (int64_t)x.exponent - TC_REAL_BITS + zeros;
}

/* |a| > |b|, of two numbers that are finite and not zero. */
static inline bool tc_real_exceeds(tc_real a, tc_real b) {
    return a.exponent != b.exponent ? a.exponent > b.exponent
                                    : tc_significand_of(a) > tc_significand_of(b);
}

/* -2 for -Inf, -1 for other negative numbers, and so on up to 2. */
static inline int tc_real_tier(tc_real x) {
    return tc_real_sign(x) * (tc_real_is(x, MPFR_INF_KIND) ? 2 : 1);
}

/* The sign of a - b. -0 equals +0, and a NaN equals everything. */
static inline int tc_real_compare(tc_real a, tc_real b) {
    if (a.kind == b.kind && tc_real_is(a, MPFR_REGULAR_KIND))
        return tc_real_sign(a) * (tc_real_exceeds(a, b) - tc_real_exceeds(b, a));
    if (tc_real_is(a, MPFR_NAN_KIND) || tc_real_is(b, MPFR_NAN_KIND))
        return 0;
    return (tc_real_tier(a) > tc_real_tier(b)) - (tc_real_tier(a) < tc_real_tier(b));
}

/* Both pass over a NaN. */
static inline tc_real tc_real_min(tc_real a, tc_real b) {
    if (tc_real_is(a, MPFR_NAN_KIND) || tc_real_is(b, MPFR_NAN_KIND))
        return tc_real_is(a, MPFR_NAN_KIND) ? b : a;
    return tc_real_compare(a, b) <= 0 ? a : b;
}

static inline tc_real tc_real_max(tc_real a, tc_real b) {
    return tc_real_neg(tc_real_min(tc_real_neg(a), tc_real_neg(b)));
}

/* ---- Results that need no rounding. Most are such, and MPFR takes far longer to find them. Each
 * function returns false where it leaves the answer to MPFR. ---- */

/* `significand` has its top bit set. MPFR's exponents end at twice this limit. */
static inline bool tc_real_assemble(int32_t kind, int64_t exponent, tc_significand significand,
                                    tc_real *x) {
    *x = (tc_real){
        kind, (int32_t)exponent, {(mp_limb_t)significand, (mp_limb_t)(significand >> 64)}};
    return -(1 << 29) < exponent && exponent < 1 << 29;
}

static inline bool tc_exact_product(tc_real a, tc_real b, tc_real *product) {
    if (!tc_real_is_finite(a) || !tc_real_is_finite(b))
        return false;
    int sign = (a.kind < 0) == (b.kind < 0) ? 1 : -1;
    if (tc_real_is(a, MPFR_ZERO_KIND) || tc_real_is(b, MPFR_ZERO_KIND))
        return tc_real_assemble(sign * MPFR_ZERO_KIND, 0, 0, product);
    if (a.limbs[0] || b.limbs[0])
        return false;
    tc_significand bits = (tc_significand)a.limbs[1] * b.limbs[1];
    int spare = !(bits >> 127);
    return tc_real_assemble(sign * MPFR_REGULAR_KIND, (int64_t)a.exponent + b.exponent - spare,
                            bits << spare, product);
}

/* The sign of a sum that is zero depends on the rounding, so that one is MPFR's too. */
static inline bool tc_exact_sum(tc_real a, tc_real b, tc_real *sum) {
    if (tc_real_is(a, MPFR_REGULAR_KIND) && tc_real_is(b, MPFR_ZERO_KIND))
        return tc_real_assemble(a.kind, a.exponent, tc_significand_of(a), sum);
    if (tc_real_is(a, MPFR_ZERO_KIND) && tc_real_is_finite(b) && a.kind != -b.kind)
        return tc_real_assemble(b.kind, b.exponent, tc_significand_of(b), sum);
    if (!tc_real_is(a, MPFR_REGULAR_KIND) || !tc_real_is(b, MPFR_REGULAR_KIND))
        return false;
    /* In units that leave the top bit free for a carry. */
    int64_t top = (int64_t)(a.exponent > b.exponent ? a.exponent : b.exponent) + 1;
    if (tc_real_lowest_bit(a) < top - TC_REAL_BITS || tc_real_lowest_bit(b) < top - TC_REAL_BITS)
        return false;
    tc_significand x = tc_significand_of(a) >> (top - a.exponent);
    tc_significand y = tc_significand_of(b) >> (top - b.exponent);
    tc_significand bits = a.kind == b.kind ? x + y : x > y ? x - y : y - x;
    if (!bits)
        return false;
    int spare =
        bits >> 64 ? __builtin_clzll((uint64_t)(bits >> 64)) : 64 + __builtin_clzll((uint64_t)bits);
    return tc_real_assemble(x > y ? a.kind : b.kind, top - spare, bits << spare, sum);
}

static inline bool tc_exact_result(tc_mpfr_binary operation, tc_real a, tc_real b, tc_real *x) {
    return operation == mpfr_add ? tc_exact_sum(a, b, x)
                                 : operation == mpfr_mul && tc_exact_product(a, b, x);
}

/* ---- Arithmetic ---- */

/* These four always ask MPFR. */
tc_real tc_real_unary(tc_mpfr_unary function, tc_real x, mpfr_rnd_t rounding);
tc_real tc_mpfr_round(tc_mpfr_binary operation, tc_real a, tc_real b, mpfr_rnd_t rounding);
/* Among the reals of `bits` bits, since a function's cost grows with their number. */
tc_enclosure tc_enclose_unary(tc_mpfr_unary function, tc_real x, int bits);
tc_enclosure tc_mpfr_enclose(tc_mpfr_binary operation, tc_real a, tc_real b);

static inline tc_real tc_real_binary_op(tc_mpfr_binary operation, tc_real a, tc_real b,
                                        mpfr_rnd_t rounding) {
    tc_real x = {0};
    return tc_exact_result(operation, a, b, &x) ? x : tc_mpfr_round(operation, a, b, rounding);
}

static inline tc_enclosure tc_enclose_binary(tc_mpfr_binary operation, tc_real a, tc_real b) {
    tc_real x;
    return tc_exact_result(operation, a, b, &x) ? (tc_enclosure){x, x, x, true}
                                                : tc_mpfr_enclose(operation, a, b);
}

static inline tc_real tc_real_add(tc_real a, tc_real b, mpfr_rnd_t rounding) {
    return tc_real_binary_op(mpfr_add, a, b, rounding);
}

static inline tc_real tc_real_mul(tc_real a, tc_real b, mpfr_rnd_t rounding) {
    return tc_real_binary_op(mpfr_mul, a, b, rounding);
}

#endif
