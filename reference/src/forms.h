/* The constants, and the alternatives of rule N10, that many elementwise formulas have. */
#ifndef TC_FORMS_H
#define TC_FORMS_H

#include "formula.h"

typedef enum tc_known_constant {
    TC_HALF,
    TC_ROOT_HALF,
    TC_LOG_OF_TWO,
    TC_TWO_OVER_ROOT_PI,
    TC_GELU_CUBIC, /* 0.044715 */
} tc_known_constant;

/* To 128 bits, and free to be rounded to m's format. */
tc_number tc_known(tc_math m, tc_known_constant which);
/* A float attribute that Paddle holds in float32, even in a float64 call. */
tc_number tc_single_attr(const tc_at *at, int index);

/* a·b·c, whichever two are multiplied first. */
tc_number tc_any_order(tc_math m, tc_number a, tc_number b, tc_number c);
/* a / b, or a·(1 / b). */
tc_number tc_any_quotient(tc_math m, tc_number a, tc_number b);
/* x^y. NaN^0 and 1^NaN may also be NaN, as they are in C for a NaN that signals. */
tc_number tc_any_power(tc_math m, tc_number x, tc_number y);
/* x^y of integers, which wraps around. To a negative y it is 0, unless x is 1 or -1. */
tc_number tc_integer_power(tc_number x, tc_number y);
/* A gradient that is cut off: 0, or 0·g. */
tc_number tc_masked(tc_math m, tc_number g);

/* `result`, which is not judged where x may be NaN, or infinite. */
tc_number tc_unless_nan(tc_number x, tc_number result);
tc_number tc_unless_infinite(tc_number x, tc_number result);

#endif
