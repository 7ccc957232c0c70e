#include "encoding.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bits are read from the low end");

uint64_t tc_get_bits(tc_dtype dtype, const void *data, int64_t index) {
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

void tc_put_bits(tc_dtype dtype, void *data, int64_t index, uint64_t bits) {
    size_t size = tc_dtype_size(dtype);
    memcpy((char *)data + (size_t)index * size, &bits, size);
}

static uint64_t sign_bit(tc_dtype dtype) {
    return UINT64_C(1) << (8 * tc_dtype_size(dtype) - 1);
}

static uint64_t infinity_bits(tc_dtype dtype) {
    const tc_dtype_info *format = &tc_dtype_table[dtype];
    return (uint64_t)(2 * format->max_exponent + 1) << (format->precision - 1);
}

/* The exponent of the smallest subnormal. */
static int64_t least_exponent(const tc_dtype_info *format) {
    return 2 - format->max_exponent - format->precision;
}

int64_t tc_integer_of(tc_dtype dtype, uint64_t bits) {
    uint64_t sign = sign_bit(dtype);
    bits &= sign | (sign - 1);
    return (int64_t)(dtype == TC_BOOL || dtype == TC_UINT8 ? bits : (bits ^ sign) - sign);
}

tc_binary tc_decode(tc_dtype dtype, uint64_t bits) {
    const tc_dtype_info *format = &tc_dtype_table[dtype];
    if (format->kind != TC_KIND_FLOAT) {
        int64_t value = tc_integer_of(dtype, bits);
        return (tc_binary){.negative = value < 0,
                           .significand = value < 0 ? 0 - (uint64_t)value : (uint64_t)value};
    }
    tc_binary value = {.negative = bits & sign_bit(dtype)};
    uint64_t magnitude = bits & (sign_bit(dtype) - 1);
    if (magnitude >= infinity_bits(dtype)) {
        value.category = magnitude == infinity_bits(dtype) ? TC_INFINITE : TC_NAN;
        return value;
    }
    uint64_t field = magnitude >> (format->precision - 1);
    uint64_t binade = field ? field - 1 : 0; /* subnormals share the step of the lowest normals */
    value.significand = magnitude - (binade << (format->precision - 1));
    value.exponent = least_exponent(format) + (int64_t)binade;
    return value;
}

/* The value in units of 2^unit, rounded to nearest and ties to even. Its top bit is bit 63. */
static uint64_t round_to_unit(tc_binary value, int64_t unit) {
    int64_t dropped = unit - value.exponent;
    if (dropped > 64)
        return 0;
    uint64_t kept = dropped == 64 ? 0 : value.significand >> dropped;
    uint64_t rest = value.significand << (64 - dropped);
    uint64_t half = UINT64_C(1) << 63;
    return kept + (rest > half || (rest == half && (value.sticky || kept % 2)));
}

uint64_t tc_encode(tc_dtype dtype, tc_binary value) {
    const tc_dtype_info *format = &tc_dtype_table[dtype];
    uint64_t sign = value.negative ? sign_bit(dtype) : 0;
    if (value.category == TC_NAN)
        return infinity_bits(dtype) | UINT64_C(1) << (format->precision - 2);
    if (value.category == TC_INFINITE)
        return sign | infinity_bits(dtype);
    if (value.significand == 0)
        return sign;

    int spare = __builtin_clzll(value.significand);
    value.significand <<= spare;
    value.exponent -= spare;
    if (value.exponent + 63 > format->max_exponent)
        return sign | infinity_bits(dtype);
    int64_t unit = value.exponent + 64 - format->precision;
    if (unit < least_exponent(format))
        unit = least_exponent(format);
    /* A carry out of the significand lands in the exponent field, up to infinity. */
    uint64_t binade = (uint64_t)(unit - least_exponent(format));
    return sign | ((binade << (format->precision - 1)) + round_to_unit(value, unit));
}

bool tc_truncate(tc_dtype dtype, tc_binary value, uint64_t *bits) {
    *bits = 0;
    if (value.category != TC_FINITE)
        return false;
    if (value.significand == 0 || value.exponent <= -64)
        return true;
    if (value.exponent > __builtin_clzll(value.significand))
        return false;
    uint64_t magnitude = value.exponent < 0 ? value.significand >> -value.exponent
                                            : value.significand << value.exponent;
    *bits = value.negative ? 0 - magnitude : magnitude;
    if (dtype == TC_UINT8)
        return magnitude <= (value.negative ? 0 : UINT8_MAX);
    return magnitude <= sign_bit(dtype) - !value.negative;
}

bool tc_is_nan(tc_dtype dtype, uint64_t bits) {
    return tc_dtype_kind(dtype) == TC_KIND_FLOAT &&
           (bits & (sign_bit(dtype) - 1)) > infinity_bits(dtype);
}

bool tc_is_zero(tc_binary value) {
    return value.category == TC_FINITE && value.significand == 0;
}

int64_t tc_order(tc_dtype dtype, uint64_t bits) {
    if (tc_dtype_kind(dtype) != TC_KIND_FLOAT)
        return tc_integer_of(dtype, bits);
    int64_t magnitude = (int64_t)(bits & (sign_bit(dtype) - 1));
    return bits & sign_bit(dtype) ? -magnitude - 1 : magnitude;
}
