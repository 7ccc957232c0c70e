/* For a family of formulas that differ only by a few roundings, and are too many to list. */
#ifndef TC_DRIFT_H
#define TC_DRIFT_H

#include "number.h"

/* x, off by as much as that many more roundings would make it. */
static inline tc_number tc_drifted(tc_math m, tc_number x, int64_t roundings) {
    tc_binary error = {.significand = (uint64_t)roundings,
                       .exponent = -tc_dtype_table[m.format].precision};
    return tc_mul(m, x, tc_real_number(tc_widen(tc_constant(1).re, tc_real_of(error))));
}

#endif
