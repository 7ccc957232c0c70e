/* float16 and bfloat16, to and from float32. Rounding is to nearest, ties to even. */
#ifndef TC_OMP_HALF_H
#define TC_OMP_HALF_H

#include "loops.h"

#include <math.h>

#ifdef __F16C__
#include <immintrin.h>
#endif

#define FLOAT_INFINITY 0x7f800000u
#define FLOAT_SIGN 0x80000000u
#define REBIAS ((127u - 15) << 23) /* between the exponents of float32 and float16 */

INLINE uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Rounds, as the low bits are about to be dropped. A carry runs into the exponent, as it should. */
INLINE uint32_t rounded_at(uint32_t bits, int dropped) {
    return bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1);
}

INLINE uint16_t to_bfloat16(float value) {
    uint32_t bits = bits_of(value);
    return (uint16_t)((isnan(value) ? bits | 0x400000 : rounded_at(bits, 16)) >> 16);
}

INLINE float from_float16(uint32_t half) {
    uint32_t magnitude = half & 0x7fff;
    uint32_t subnormal = bits_of((float)(int32_t)magnitude * 0x1p-24f);
    uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * REBIAS : REBIAS);
    return float_of((half & 0x8000) << 16 | (magnitude < 0x400 ? subnormal : normal));
}

INLINE uint16_t to_float16(float value) {
    uint32_t bits = bits_of(value), magnitude = bits & ~FLOAT_SIGN;
    /* The last place of 0.5f is float16's smallest subnormal, so this addition does the rounding.
     */
    uint32_t subnormal = bits_of(float_of(magnitude) + 0.5f) - bits_of(0.5f);
    uint32_t finite =
        magnitude < bits_of(0x1p-14f) ? subnormal : rounded_at(magnitude - REBIAS, 13) >> 13;
    uint32_t special = magnitude > FLOAT_INFINITY ? 0x7e00 : 0x7c00;
    return (uint16_t)((bits >> 16 & 0x8000) | (magnitude < bits_of(0x1p16f) ? finite : special));
}

static void widen_halves(int64_t count, float *to, tc_dtype dtype, const uint16_t *from) {
    if (dtype == TC_BFLOAT16) {
        SIMD for (int64_t i = 0; i < count; i++) to[i] = float_of((uint32_t)from[i] << 16);
        return;
    }
    int64_t done = 0;
#ifdef __AVX512F__
    for (; done + 16 <= count; done += 16)
        _mm512_storeu_ps(to + done,
                         _mm512_cvtph_ps(_mm256_loadu_si256((const void *)(from + done))));
#elif defined(__F16C__)
    for (; done + 8 <= count; done += 8)
        _mm256_storeu_ps(to + done, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(from + done))));
#endif
    for (int64_t i = done; i < count; i++)
        to[i] = from_float16(from[i]);
}

static void narrow_to_halves(int64_t count, tc_dtype dtype, uint16_t *to, const float *from) {
    if (dtype == TC_BFLOAT16) {
        SIMD for (int64_t i = 0; i < count; i++) to[i] = to_bfloat16(from[i]);
        return;
    }
    int64_t done = 0;
#ifdef __AVX512F__
    for (; done + 16 <= count; done += 16)
        _mm256_storeu_si256((void *)(to + done), _mm512_cvtps_ph(_mm512_loadu_ps(from + done),
                                                                 _MM_FROUND_TO_NEAREST_INT));
#elif defined(__F16C__)
    for (; done + 8 <= count; done += 8)
        _mm_storeu_si128((void *)(to + done),
                         _mm256_cvtps_ph(_mm256_loadu_ps(from + done), _MM_FROUND_TO_NEAREST_INT));
#endif
    for (int64_t i = done; i < count; i++)
        to[i] = to_float16(from[i]);
}

#endif
