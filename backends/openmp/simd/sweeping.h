/* How a sweep is written. */
#ifndef TC_OMP_SWEEPING_H
#define TC_OMP_SWEEPING_H

#include "lanes.h"
#include "sweeps.h"

enum {
    CHAINS = 4,        /* of partial results, so that no step waits for the one before */
    LOOK_AHEAD = 8192, /* bytes: more than fetch_ahead, since a sweep may only read */
};

/* Calls an INLINE function with the dtype as a constant. */
#define FOR_DTYPE(dtype, function, ...)                                                            \
    ((dtype) == TC_FLOAT32   ? function(TC_FLOAT32, __VA_ARGS__)                                   \
     : (dtype) == TC_FLOAT16 ? function(TC_FLOAT16, __VA_ARGS__)                                   \
                             : function(TC_BFLOAT16, __VA_ARGS__))

/* Runs the statements for each vector of a line, with its start `at`, the number of its `lanes`
 * that are inside the line, and a `chain` below `chains`. */
#define ALONG_IN_CHAINS(chains, length, ...)                                                       \
    do {                                                                                           \
        int64_t done = 0;                                                                          \
        for (; done + (int64_t)(chains)*LANES <= (length); done += (int64_t)(chains)*LANES) {      \
            for (int chain = 0; chain < (chains); chain++) {                                       \
                const int64_t at = done + (int64_t)chain * LANES;                                  \
                const int lanes = LANES;                                                           \
                __VA_ARGS__;                                                                       \
            }                                                                                      \
        }                                                                                          \
        for (int64_t at = done; at < (length); at += LANES) {                                      \
            UNUSED const int chain = 0;                                                            \
            const int lanes = (int)tc_omp_min(LANES, (length)-at);                                 \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)
#define ALONG(length, ...) ALONG_IN_CHAINS(1, length, __VA_ARGS__)

INLINE const void *element_of(tc_dtype dtype, const void *array, int64_t at) {
    return (const char *)array + at * size_of(dtype);
}

/* Also asks for what lies `ahead` elements further on, which may be past the end of the array. */
INLINE floats load_looking(tc_dtype dtype, const void *array, int64_t at, int lanes,
                           int64_t ahead) {
    __builtin_prefetch(element_of(dtype, array, at + ahead));
    return load_lanes(dtype, array, at, lanes);
}

/* A sweep of several passes starts on a line before it writes the one before, so that no pass waits
 * for the end of a fold. One of the passes asks for the line after both. */
INLINE int64_t lines_ahead(tc_dtype dtype, int lines, int64_t length) {
    return tc_omp_max(lines * length, LOOK_AHEAD / size_of(dtype));
}

/* ---- Folding a line ---- */

typedef enum folding { SUMMING, GREATEST, LEAST } folding;

INLINE float identity_of(folding how) {
    return how == SUMMING ? 0 : how == GREATEST ? -INFINITY : INFINITY;
}

/* An extreme passes over a NaN in b, and keeps one in a. */
INLINE floats combined(folding how, floats a, floats b) {
    if (how == SUMMING)
        return a + b;
#if VECTOR_BYTES == 64
    return how == GREATEST ? _mm512_max_ps(b, a) : _mm512_min_ps(b, a);
#elif VECTOR_BYTES == 32
    return how == GREATEST ? _mm256_max_ps(b, a) : _mm256_min_ps(b, a);
#else
    return vector_if(how == GREATEST ? b > a : b < a, b, a);
#endif
}

INLINE float across_lanes(folding how, floats x) {
    UNROLLED for (int half = LANES / 2; half > 0; half /= 2) {
        floats swapped = {0};
        UNROLLED for (int lane = 0; lane < LANES; lane++) swapped[lane] = x[lane ^ half];
        x = combined(how, x, swapped);
    }
    return x[0];
}

INLINE float across_chains(folding how, const floats totals[CHAINS]) {
    return across_lanes(how, combined(how, combined(how, totals[0], totals[1]),
                                      combined(how, totals[2], totals[3])));
}

/* Sets `total` to the fold of `term`, an expression of `at` and `lanes`, over a line. */
#define FOLD_ALONG(total, how, length, term)                                                       \
    do {                                                                                           \
        const floats none = all_lanes(identity_of(how));                                           \
        floats chains[CHAINS] = {none, none, none, none};                                          \
        ALONG_IN_CHAINS(CHAINS, length,                                                            \
                        chains[chain] = combined(how, chains[chain],                               \
                                                 first_lanes(term, lanes, identity_of(how))));     \
        (total) = across_chains(how, chains);                                                      \
    } while (0)

#endif
