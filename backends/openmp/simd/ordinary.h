/* The test that keeps special values away from a library that mishandles them. */
#ifndef TC_OMP_ORDINARY_H
#define TC_OMP_ORDINARY_H

#include "half.h"

/* Magnitudes order as their bits do. Less one, a zero wraps around and so is never the lowest. */
#define RETURN_IF_ORDINARY(type)                                                                   \
    const int dropped = 32 - 8 * (int)sizeof(type);                                                \
    const type *bits = data;                                                                       \
    type lowest = (type)UINT32_MAX, highest = 0;                                                   \
    for (int64_t i = 0; i < count; i++) {                                                          \
        const type magnitude = bits[i] & (type)(~FLOAT_SIGN >> dropped), below = magnitude - 1;    \
        lowest = below < lowest ? below : lowest;                                                  \
        highest = magnitude > highest ? magnitude : highest;                                       \
    }                                                                                              \
    return highest < FLOAT_INFINITY >> dropped && (uint64_t)lowest + 1 >= bits_of(least) >> dropped;

static bool is_ordinary(tc_dtype dtype, int64_t count, const void *data, float least) {
    if (dtype == TC_BFLOAT16) {
        RETURN_IF_ORDINARY(uint16_t)
    }
    RETURN_IF_ORDINARY(uint32_t)
}

#endif
