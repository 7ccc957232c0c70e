/* Paddle passes many float attributes in float32, even to a float64 kernel. */
#ifndef TC_SINGLE_H
#define TC_SINGLE_H

#include "formula.h"

/* The same arithmetic, where any result may be rounded to float32. */
static inline tc_math tc_in_single(tc_math m) {
    m.format = TC_FLOAT32;
    return m;
}

/* `given`, a float attribute as rule N6 has it, or its `value` rounded to float32. */
static inline tc_number tc_or_single(tc_math m, tc_number given, double value) {
    tc_binary single = tc_decode(TC_FLOAT64, tc_get_bits(TC_FLOAT64, &value, 0));
    single = tc_decode(TC_FLOAT32, tc_encode(TC_FLOAT32, single));
    return tc_either(m, given, tc_real_number(tc_point(tc_real_of(single))));
}

static inline tc_number tc_single_attr(const tc_evaluation *e, const tc_attr *attr) {
    return tc_or_single(e->m, tc_attr_number(e->m, e->arena, attr), attr->real);
}

#endif
