/* A real result with the bounds that rules N2 to N5 give it.
 *
 * An operation does not widen its own result. It records the rounding that the result still
 * owes, and whoever uses it as an operand pays that by widening. So the last rounding of a
 * formula is never widened for: storing it rounds the bounds instead. */
#ifndef TC_INTERVAL_H
#define TC_INTERVAL_H

#include "real.h"

typedef struct tc_interval {
    tc_real exact;
    tc_real low, high; /* both NaN if the result can only be NaN */
    tc_dtype owes;     /* the float that it may yet be rounded to, or TC_UNDEFINED */
    bool rounded;      /* the bounds cover that rounding already, all but its overflow */
    bool may_be_nan;
    bool is_point; /* nothing but `exact` is possible */
} tc_interval;

/* How a function runs between two arguments. */
typedef enum tc_course {
    TC_RISES,
    TC_FALLS,
    TC_WAVES,    /* no steeper than 1 */
    TC_HAS_POLES /* rises between poles that are more than 1 apart */
} tc_course;

/* A function with its limit in ULPs (rule N3). */
typedef struct tc_function {
    tc_mpfr_unary evaluate;
    double ulps_16, ulps_32, ulps_64;
    tc_course course;
} tc_function;

/* The point +0, which is copied in less time than it is made. */
extern const tc_interval tc_zero_point;

static inline tc_interval tc_point(tc_real x) {
    return (tc_interval){.exact = x,
                         .low = x,
                         .high = x,
                         .owes = TC_UNDEFINED,
                         .may_be_nan = tc_real_is(x, MPFR_NAN_KIND),
                         .is_point = true};
}

/* Every number and NaN too. */
tc_interval tc_anything(tc_real exact);
/* What either allows. The exact value is that of `a`. */
tc_interval tc_hull(tc_interval a, tc_interval b);
/* Widens by `margin` on both sides. */
tc_interval tc_widen(tc_interval x, tc_real margin);

/* Pays the rounding that x owes (rule N4). */
tc_interval tc_settle(tc_interval x);
/* x, which may now be rounded to `format`. */
tc_interval tc_owing(tc_interval x, tc_dtype format);
/* True if a number of this magnitude may round to infinity. */
bool tc_overflows(tc_real magnitude, tc_dtype format);
tc_real tc_smallest_subnormal(tc_dtype format);

static inline tc_interval tc_interval_neg(tc_interval x) {
    tc_real low = tc_real_neg(x.high);
    x.high = tc_real_neg(x.low);
    x.low = low;
    x.exact = tc_real_neg(x.exact);
    return x;
}

/* `format` is the narrowest float that the operation may be carried out in. */
tc_interval tc_interval_add(tc_dtype format, tc_interval a, tc_interval b);
tc_interval tc_interval_mul(tc_dtype format, tc_interval a, tc_interval b);
tc_interval tc_interval_div(tc_dtype format, tc_interval a, tc_interval b);
tc_interval tc_interval_apply(tc_dtype format, const tc_function *function, tc_interval x);
tc_interval tc_interval_pow(tc_dtype format, tc_interval base, tc_interval exponent);
/* Neither side may be negative. */
tc_interval tc_interval_hypot(tc_dtype format, tc_interval a, tc_interval b);
/* For a function that never falls and whose results need no rounding, such as floor. */
tc_interval tc_interval_step(tc_mpfr_unary function, tc_interval x);

static inline bool tc_interval_is_finite(tc_interval x) {
    return !x.may_be_nan && tc_real_is_finite(x.low) && tc_real_is_finite(x.high);
}

static inline bool tc_interval_holds_zero(tc_interval x) {
    return !tc_real_is(x.low, MPFR_NAN_KIND) && tc_real_sign(x.low) <= 0 &&
           tc_real_sign(x.high) >= 0;
}

#endif
