#include "encoding.h"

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
    return magnitude <= tc_sign_bit(dtype) - !value.negative;
}
