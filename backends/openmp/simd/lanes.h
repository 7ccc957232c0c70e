/* Vectors of float32, loaded from and stored to arrays of any float that is computed in it. A dtype
 * must be a constant. Where `lanes` is less than LANES, memory past them is not touched. */
#ifndef TC_OMP_LANES_H
#define TC_OMP_LANES_H

#include "half.h"
#include "stream.h"
#include "vector_math.h"

enum { LANES = VECTOR_BYTES / sizeof(float) };
typedef uint32_t float_bits __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t halves __attribute__((vector_size(VECTOR_BYTES / 2)));

INLINE int64_t size_of(tc_dtype dtype) {
    return dtype == TC_FLOAT32 ? 4 : 2;
}

INLINE floats all_lanes(float value) {
    return value - (floats){0};
}

INLINE floats first_lanes(floats x, int lanes, float rest) {
    if (lanes == LANES)
        return x;
#if VECTOR_BYTES == 64
    return _mm512_mask_mov_ps(all_lanes(rest), (1u << lanes) - 1, x);
#else
    floats index = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) index[lane] = (float)lane;
    return vector_if(index < (float)lanes, x, all_lanes(rest));
#endif
}

#if VECTOR_BYTES == 64

/* A bfloat16 is the upper half of its float32, so one shuffle moves a vector of them either way. */
INLINE floats widened(tc_dtype dtype, halves x) {
    if (dtype == TC_FLOAT16)
        return _mm512_cvtph_ps((__m256i)x);
    float_bits sources = {0};
    UNROLLED for (uint32_t lane = 0; lane < LANES; lane++) sources[lane] = lane << 16;
    return (floats)_mm512_maskz_permutexvar_epi16(0xaaaaaaaa, (__m512i)sources,
                                                  _mm512_castsi256_si512((__m256i)x));
}

/* Half a unit is added, except to a NaN and to a tie whose last bit is even. */
INLINE halves narrowed(tc_dtype dtype, floats x) {
    if (dtype == TC_FLOAT16)
        return (halves)_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
    const __mmask16 rounds = _mm512_mask_test_epi32_mask(_mm512_cmp_ps_mask(x, x, _CMP_ORD_Q),
                                                         (__m512i)x, _mm512_set1_epi32(0x17fff));
    const __m512i bits =
        _mm512_mask_add_epi32((__m512i)x, rounds, (__m512i)x, _mm512_set1_epi32(0x8000));
    halves sources = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) sources[lane] = (uint16_t)(2 * lane + 1);
    return (halves)_mm512_castsi512_si256(
        _mm512_permutexvar_epi16(_mm512_castsi256_si512((__m256i)sources), bits));
}

#else

INLINE floats widened(tc_dtype dtype, halves x) {
#if VECTOR_BYTES == 32
    if (dtype == TC_FLOAT16)
        return _mm256_cvtph_ps((__m128i)x);
    return (floats)((float_bits)_mm256_cvtepu16_epi32((__m128i)x) << 16);
#else
    if (dtype == TC_BFLOAT16)
        return (floats)(__builtin_convertvector(x, float_bits) << 16);
    floats wide = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) wide[lane] = from_float16(x[lane]);
    return wide;
#endif
}

INLINE halves narrowed(tc_dtype dtype, floats x) {
    if (dtype == TC_BFLOAT16) {
        const float_bits bits = (float_bits)x, rounded = bits + 0x7fff + (bits >> 16 & 1);
        return __builtin_convertvector(vector_if(x != x, bits, rounded) >> 16, halves);
    }
#if VECTOR_BYTES == 32
    return (halves)_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
#else
    halves narrow = {0};
    UNROLLED for (int lane = 0; lane < LANES; lane++) narrow[lane] = to_float16(x[lane]);
    return narrow;
#endif
}

#endif

/* The lanes that are left out are 0. */
INLINE floats load_lanes(tc_dtype dtype, const void *array, int64_t at, int lanes) {
    const char *from = (const char *)array + at * size_of(dtype);
    floats wide = {0};
    halves narrow = {0};
    void *to = dtype == TC_FLOAT32 ? (void *)&wide : &narrow;
    if (lanes == LANES) {
        memcpy(to, from, LANES * size_of(dtype));
    } else {
#if VECTOR_BYTES == 64
        const __mmask16 mask = (1u << lanes) - 1;
        if (dtype == TC_FLOAT32)
            wide = _mm512_maskz_loadu_ps(mask, from);
        else
            narrow = (halves)_mm256_maskz_loadu_epi16(mask, from);
#else
        memcpy(to, from, lanes * size_of(dtype));
#endif
    }
    return dtype == TC_FLOAT32 ? wide : widened(dtype, narrow);
}

INLINE void stream_halves(void *to, halves x) {
#if !defined(__x86_64__)
    memcpy(to, &x, sizeof x);
#elif VECTOR_BYTES == 64
    _mm256_stream_si256(to, (__m256i)x);
#elif VECTOR_BYTES == 32
    _mm_stream_si128(to, (__m128i)x);
#else
    _mm_stream_si64(to, (long long)x);
#endif
}

/* A NaN must be quiet, as any is that arithmetic gives. `streams` is for whole, aligned cache
 * lines: see stream.h. */
INLINE void store_lanes(tc_dtype dtype, void *array, int64_t at, int lanes, floats x,
                        bool streams) {
    char *to = (char *)array + at * size_of(dtype);
    const halves narrow = narrowed(dtype, x);
    const void *from = dtype == TC_FLOAT32 ? (const void *)&x : &narrow;
    if (lanes == LANES) {
        if (!streams)
            memcpy(to, from, LANES * size_of(dtype));
        else if (dtype == TC_FLOAT32)
            stream_vector(to, x);
        else
            stream_halves(to, narrow);
    } else {
#if VECTOR_BYTES == 64
        const __mmask16 mask = (1u << lanes) - 1;
        if (dtype == TC_FLOAT32)
            _mm512_mask_storeu_ps(to, mask, x);
        else
            _mm256_mask_storeu_epi16(to, mask, (__m256i)narrow);
#else
        memcpy(to, from, lanes * size_of(dtype));
#endif
    }
}

#endif
