/* One element of any dtype, and the arithmetic that formulas are written in. */
#ifndef TC_NUMBER_H
#define TC_NUMBER_H

#include "interval.h"

#include <tc/reference.h>

/* The arithmetic of a dtype under a profile. */
typedef struct tc_math {
    tc_dtype dtype;
    tc_kind kind;
    tc_dtype format; /* the narrowest float that an intermediate may be rounded to */
    uint32_t relaxations;
} tc_math;

tc_math tc_math_for(tc_dtype dtype, tc_profile profile);
/* The same with the relaxations that a backend has declared. */
tc_math tc_math_under(tc_settings settings, tc_dtype dtype);
/* The same with at least float32, as rule N6 demands of sums, counts and attributes. */
tc_math tc_wide(tc_math m);

/* True where rule N14 applies. */
static inline bool tc_is_fast(tc_math m) {
    return (m.relaxations & TC_FAST_MATH) && m.format != TC_FLOAT64;
}

/* Which members count follows from the tc_math that it is used with. */
typedef struct tc_number {
    tc_interval re, im;
    uint64_t integer; /* modulo 2^64; 0 or 1 for a bool */
    bool undefined;   /* an integer that is not judged */
} tc_number;

static inline tc_number tc_real_number(tc_interval x) {
    return (tc_number){.re = x, .im = tc_zero_point};
}

static inline tc_number tc_constant(int64_t value) {
    tc_number x = tc_real_number(tc_point(tc_real_of_int(value)));
    x.integer = (uint64_t)value;
    return x;
}

/* A number of elements, which may be rounded to float32 or wider. */
tc_number tc_count(tc_math m, int64_t count);
tc_number tc_not_judged(tc_number x);

tc_number tc_neg(tc_math m, tc_number x);
tc_number tc_conj(tc_number x);
tc_number tc_add(tc_math m, tc_number a, tc_number b);
tc_number tc_sub(tc_math m, tc_number a, tc_number b);
tc_number tc_mul(tc_math m, tc_number a, tc_number b);
tc_number tc_div(tc_math m, tc_number a, tc_number b);

/* Rule N10: what either formula allows. The exact value is that of `a`. */
tc_number tc_either(tc_math m, tc_number a, tc_number b);
/* x as an intermediate, which may be rounded to m's format. */
tc_number tc_rounded(tc_math m, tc_number x);

/* Rule N9: x, or x·(1 + 0i), in which a part that is not finite makes the other one NaN. */
tc_number tc_maybe_times_one(tc_math m, tc_number x);

/* True if x is neither infinite nor NaN, however it is rounded. */
bool tc_is_finite(tc_math m, tc_number x);

/* For sums, which work on parts: a product, and x as rule N12 leaves it. */
tc_interval tc_part_product(tc_math m, tc_interval a, tc_interval b);
tc_interval tc_flushed(tc_math m, tc_interval x);

/* ---- Floats only ---- */

/* Functions with the limits of rule N3, and C's results on special values. */
tc_number tc_exp(tc_math m, tc_number x);
tc_number tc_expm1(tc_math m, tc_number x);
tc_number tc_log(tc_math m, tc_number x);
tc_number tc_log2(tc_math m, tc_number x);
tc_number tc_log1p(tc_math m, tc_number x);
tc_number tc_sqrt(tc_math m, tc_number x);
/* One function, or 1 / sqrt(x). */
tc_number tc_rsqrt(tc_math m, tc_number x);
tc_number tc_pow(tc_math m, tc_number base, tc_number exponent);
tc_number tc_hypot(tc_math m, tc_number a, tc_number b);
tc_number tc_sin(tc_math m, tc_number x);
tc_number tc_cos(tc_math m, tc_number x);
tc_number tc_tan(tc_math m, tc_number x);
tc_number tc_atan(tc_math m, tc_number x);
tc_number tc_tanh(tc_math m, tc_number x);
tc_number tc_erf(tc_math m, tc_number x);

/* x·x, which unlike a product of two numbers is never negative. */
tc_number tc_square(tc_math m, tc_number x);

/* These round nothing. */
tc_number tc_abs(tc_number x);
tc_number tc_floor(tc_number x);
tc_number tc_ceil(tc_number x);
/* To the nearest integer, and from a half to the even one. */
tc_number tc_rint(tc_number x);
/* `least` and `most` are exact. A NaN stays. */
tc_number tc_clamp(tc_number x, tc_number least, tc_number most);

/* Comparisons, which are false for NaN. The bounds may leave them open. */
typedef enum tc_truth { TC_NEVER, TC_MAYBE, TC_ALWAYS } tc_truth;
tc_truth tc_is_below(tc_number a, tc_number b);
tc_truth tc_is_at_least(tc_number a, tc_number b);

/* NaN if either is. */
tc_number tc_max(tc_number a, tc_number b);
tc_number tc_min(tc_number a, tc_number b);
/* a > b ? then : otherwise. Both are accepted where the bounds leave it open. */
tc_number tc_if_greater(tc_number a, tc_number b, tc_number then, tc_number otherwise);

static inline bool tc_may_be_nan(tc_number x) {
    return x.re.may_be_nan;
}

#endif
