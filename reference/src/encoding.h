/* The bit patterns of the real dtypes, in integer arithmetic alone. */
#ifndef TC_ENCODING_H
#define TC_ENCODING_H

#include <tc/dtype.h>

#include <string.h>

typedef enum tc_class { TC_FINITE, TC_INFINITE, TC_NAN } tc_class;

/* ±significand·2^exponent, and a little more in magnitude if `sticky`. */
typedef struct tc_binary {
    tc_class category;
    bool negative, sticky;
    uint64_t significand;
    int64_t exponent;
} tc_binary;

/* `dtype` is never complex here: a complex tensor is read as twice as many parts. */
static inline uint64_t tc_get_bits(tc_dtype dtype, const void *data, int64_t index) {
    switch (tc_dtype_size(dtype)) {
    case 1:
        return ((const uint8_t *)data)[index];
    case 2:
        return ((const uint16_t *)data)[index];
    case 4:
        return ((const uint32_t *)data)[index];
    default:
        return ((const uint64_t *)data)[index];
    }
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bits are written from the low end");

static inline void tc_put_bits(tc_dtype dtype, void *data, int64_t index, uint64_t bits) {
    size_t size = tc_dtype_size(dtype);
    char *element = (char *)data + (size_t)index * size;
    if (size == 8) /* with a size that is known, memcpy is one instruction */
        memcpy(element, &bits, 8);
    else if (size == 4)
        memcpy(element, &bits, 4);
    else if (size == 2)
        memcpy(element, &bits, 2);
    else
        memcpy(element, &bits, 1);
}

static inline uint64_t tc_sign_bit(tc_dtype dtype) {
    return UINT64_C(1) << (8 * tc_dtype_size(dtype) - 1);
}

static inline uint64_t tc_infinity_bits(tc_dtype dtype) {
    const tc_dtype_info *format = &tc_dtype_table[dtype];
    return (uint64_t)(2 * format->max_exponent + 1) << (format->precision - 1);
}

/* The exponent of the smallest subnormal. */
static inline int64_t tc_least_exponent(tc_dtype dtype) {
    return 2 - tc_dtype_table[dtype].max_exponent - tc_dtype_table[dtype].precision;
}

static inline int64_t tc_integer_of(tc_dtype dtype, uint64_t bits) {
    uint64_t sign = tc_sign_bit(dtype);
    bits &= sign | (sign - 1);
    return (int64_t)(dtype == TC_BOOL || dtype == TC_UINT8 ? bits : (bits ^ sign) - sign);
}

static inline tc_binary tc_binary_of_int(int64_t value) {
    return (tc_binary){.negative = value < 0,
                       .significand = value < 0 ? 0 - (uint64_t)value : (uint64_t)value};
}

static inline tc_binary tc_decode(tc_dtype dtype, uint64_t bits) {
    const tc_dtype_info *format = &tc_dtype_table[dtype];
    if (format->kind != TC_KIND_FLOAT)
        return tc_binary_of_int(tc_integer_of(dtype, bits));
    tc_binary value = {.negative = bits & tc_sign_bit(dtype)};
    uint64_t magnitude = bits & (tc_sign_bit(dtype) - 1);
    if (magnitude >= tc_infinity_bits(dtype)) {
        value.category = magnitude == tc_infinity_bits(dtype) ? TC_INFINITE : TC_NAN;
        return value;
    }
    uint64_t field = magnitude >> (format->precision - 1);
    uint64_t binade = field ? field - 1 : 0; /* subnormals share the step of the lowest normals */
    value.significand = magnitude - (binade << (format->precision - 1));
    value.exponent = tc_least_exponent(dtype) + (int64_t)binade;
    return value;
}

/* The value in units of 2^unit, rounded to nearest and ties to even. Its top bit is bit 63. */
static inline uint64_t tc_round_to_unit(tc_binary value, int64_t unit) {
    int64_t dropped = unit - value.exponent;
    if (dropped > 64)
        return 0;
    uint64_t kept = dropped == 64 ? 0 : value.significand >> dropped;
    uint64_t rest = value.significand << (64 - dropped);
    uint64_t half = UINT64_C(1) << 63;
    return kept + (rest > half || (rest == half && (value.sticky || kept % 2)));
}

/* To a float dtype: to nearest, ties to even. */
static inline uint64_t tc_encode(tc_dtype dtype, tc_binary value) {
    const tc_dtype_info *format = &tc_dtype_table[dtype];
    uint64_t sign = value.negative ? tc_sign_bit(dtype) : 0;
    if (value.category == TC_NAN)
        return tc_infinity_bits(dtype) | UINT64_C(1) << (format->precision - 2);
    if (value.category == TC_INFINITE)
        return sign | tc_infinity_bits(dtype);
    if (value.significand == 0)
        return sign;

    int spare = __builtin_clzll(value.significand);
    value.significand <<= spare;
    value.exponent -= spare;
    if (value.exponent + 63 > format->max_exponent)
        return sign | tc_infinity_bits(dtype);
    int64_t unit = value.exponent + 64 - format->precision;
    if (unit < tc_least_exponent(dtype))
        unit = tc_least_exponent(dtype);
    /* A carry out of the significand lands in the exponent field, up to infinity. */
    uint64_t binade = (uint64_t)(unit - tc_least_exponent(dtype));
    return sign | ((binade << (format->precision - 1)) + tc_round_to_unit(value, unit));
}

static inline bool tc_is_nan(tc_dtype dtype, uint64_t bits) {
    return tc_dtype_kind(dtype) == TC_KIND_FLOAT &&
           (bits & (tc_sign_bit(dtype) - 1)) > tc_infinity_bits(dtype);
}

static inline bool tc_is_zero(tc_binary value) {
    return value.category == TC_FINITE && value.significand == 0;
}

/* Rises by one from each value of the dtype to the next; -0 comes just before +0. */
static inline int64_t tc_order(tc_dtype dtype, uint64_t bits) {
    if (tc_dtype_kind(dtype) != TC_KIND_FLOAT)
        return tc_integer_of(dtype, bits);
    int64_t magnitude = (int64_t)(bits & (tc_sign_bit(dtype) - 1));
    return bits & tc_sign_bit(dtype) ? -magnitude - 1 : magnitude;
}

/* To an integer dtype, dropping the fraction. False if what is left does not fit. */
bool tc_truncate(tc_dtype dtype, tc_binary value, uint64_t *bits);

static inline int tc_parts(tc_dtype dtype) {
    return tc_dtype_kind(dtype) == TC_KIND_COMPLEX ? 2 : 1;
}

#endif
