/* IEEE 754's binary16, for storage only. */
#ifndef TC_SIM_CUDA_FP16_H
#define TC_SIM_CUDA_FP16_H

#include <cmath>
#include <cstdint>
#include <cstring>

struct __half {
    uint16_t bits;
};

inline float __half2float(__half x) {
    uint32_t magnitude = x.bits & 0x7fffU;
    uint32_t bits = magnitude << 13 | (magnitude >= 0x7c00 ? 0x7f800000 : 0);
    float value;
    memcpy(&value, &bits, sizeof value);
    value *= 0x1p112F; /* the difference of the biases; it normalises subnormals too */
    return x.bits & 0x8000 ? -value : value;
}

inline __half __float2half_rn(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    uint32_t magnitude = bits & 0x7fffffff;
    uint32_t rounded;
    if (std::isnan(x))
        rounded = 0x7fff;
    else if (std::fabs(x) >= 0x1p16F)
        rounded = 0x7c00;
    else if (std::fabs(x) < 0x1p-14F)
        rounded = static_cast<uint32_t>(std::nearbyint(std::fabs(x) * 0x1p24F));
    else
        rounded = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    return {static_cast<uint16_t>((bits >> 16 & 0x8000) | rounded)};
}

#endif
