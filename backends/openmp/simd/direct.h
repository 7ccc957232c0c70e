/* Direct formulas read and write bfloat16 themselves, and heed a span's `far` and `streams`, so
 * their arithmetic overlaps the traffic to memory. That takes a few more loops to compile, so only
 * the formulas that models spend their time in are direct. table.h lists them. */
#ifndef TC_OMP_DIRECT_H
#define TC_OMP_DIRECT_H

#include "stream.h"

/* Each lane holds two bfloat16s. They are computed apart, and so never change lanes. */
typedef uint32_t bfloat_pairs __attribute__((vector_size(VECTOR_BYTES)));

INLINE floats lower_bfloats(floats pairs) {
    return (floats)((bfloat_pairs)pairs << 16);
}

INLINE floats upper_bfloats(floats pairs) {
    return (floats)((bfloat_pairs)pairs & 0xffff0000);
}

/* The upper half of each lane becomes the nearest bfloat16. A NaN that comes of arithmetic on
 * bfloat16s has a lower half of 0, and so stays as it is. */
INLINE bfloat_pairs rounded_to_bfloats(floats x) {
    const bfloat_pairs bits = (bfloat_pairs)x;
    return bits + 0x7fff + (bits >> 16 & 1);
}

INLINE floats paired_bfloats(floats lower, floats upper) {
    return (floats)(rounded_to_bfloats(lower) >> 16 | (rounded_to_bfloats(upper) & 0xffff0000));
}

INLINE floats vector_at(const void *array, size_t at) {
    floats vector;
    memcpy(&vector, (const char *)array + at, sizeof vector);
    return vector;
}

/* Less than a vector, padded with zeros. A mask is much quicker than memcpy. */
INLINE floats bytes_at(const void *array, size_t at, size_t bytes) {
#if defined(__x86_64__) && VECTOR_BYTES == 64
    return (floats)_mm512_maskz_loadu_epi8((UINT64_C(1) << bytes) - 1, (const char *)array + at);
#else
    floats vector = {0};
    memcpy(&vector, (const char *)array + at, bytes);
    return vector;
#endif
}

INLINE void store_bytes(void *to, floats vector, size_t bytes) {
#if defined(__x86_64__) && VECTOR_BYTES == 64
    _mm512_mask_storeu_epi8(to, (UINT64_C(1) << bytes) - 1, (__m512i)vector);
#else
    memcpy(to, &vector, bytes);
#endif
}

/* These give a vector of results from the vectors `loaded`. */
#define OF_UNPACKED(unpack, expression)                                                            \
    ({                                                                                             \
        UNUSED floats x = unpack(loaded[0]), y = unpack(loaded[1]), z = unpack(loaded[2]);         \
        expression;                                                                                \
    })
#define OF_FLOATS(expression) OF_UNPACKED((floats), expression)
#define OF_BFLOATS(expression)                                                                     \
    paired_bfloats(OF_UNPACKED(lower_bfloats, expression), OF_UNPACKED(upper_bfloats, expression))

#define LOADED(load, ...)                                                                          \
    { load(xs, __VA_ARGS__), load(ys, __VA_ARGS__), load(zs, __VA_ARGS__) }

#define EACH_DIRECT(size, operands, results)                                                       \
    const size_t rest = (size_t)count * (size) % sizeof(floats),                                   \
                 whole = (size_t)count * (size)-rest;                                              \
    const bool far = span->far, streams = span->streams && !tc_omp_bytes_to_line(out);             \
    const void *const arrays[] = {xs, ys, zs};                                                     \
    for (size_t at = 0; at < whole; at += sizeof(floats)) {                                        \
        const floats loaded[] = LOADED(vector_at, at), result = results;                           \
        UNROLLED for (int i = 0; i < (operands); i++) if (far)                                     \
            fetch_ahead((const char *)arrays[i] + at);                                             \
        if (streams)                                                                               \
            stream_vector((char *)out + at, result);                                               \
        else                                                                                       \
            memcpy((char *)out + at, &result, sizeof result);                                      \
    }                                                                                              \
    if (rest) {                                                                                    \
        const floats loaded[] = LOADED(bytes_at, whole, rest), result = results;                   \
        store_bytes((char *)out + whole, result, rest);                                            \
    }

/* ON_VECTORS, for a direct formula of so many operands. */
#define DIRECTLY_ON_VECTORS(operands, expression)                                                  \
    WITH_ARRAYS(TC_ONLY(TC_BFLOAT16), float, EACH_DIRECT(2, operands, OF_BFLOATS(expression)))     \
    WITH_ARRAYS(TC_ONLY(TC_FLOAT32), float, EACH_DIRECT(4, operands, OF_FLOATS(expression)))       \
    WITH_ARRAYS(TC_ONLY(TC_FLOAT64), double, EACH_VECTOR(doubles, expression))

#endif
