/* Transposing a square of whole vectors. Most shuffles stay within 16-byte lanes, which is all that
 * AVX2 does quickly; the last ones move whole lanes. */
#ifndef TC_OMP_TRANSPOSE_H
#define TC_OMP_TRANSPOSE_H

#include "stream.h"

#if VECTOR_BYTES > 16
#if VECTOR_BYTES == 64
typedef __m512i wide;
#define WIDE(intrinsic) _mm512_##intrinsic
#else
typedef __m256i wide;
#define WIDE(intrinsic) _mm256_##intrinsic
#endif

/* Two vectors that hold the elements of a and b in turn, lane by lane. Elements of 16 bytes are the
 * lanes themselves. */
INLINE void zip_wide(int64_t size, wide a, wide b, wide *out) {
    if (size == 1) {
        out[0] = WIDE(unpacklo_epi8)(a, b);
        out[1] = WIDE(unpackhi_epi8)(a, b);
    } else if (size == 2) {
        out[0] = WIDE(unpacklo_epi16)(a, b);
        out[1] = WIDE(unpackhi_epi16)(a, b);
    } else if (size == 4) {
        out[0] = WIDE(unpacklo_epi32)(a, b);
        out[1] = WIDE(unpackhi_epi32)(a, b);
    } else if (size == 8) {
        out[0] = WIDE(unpacklo_epi64)(a, b);
        out[1] = WIDE(unpackhi_epi64)(a, b);
    } else {
#if VECTOR_BYTES == 64
        out[0] = __builtin_shufflevector(a, b, 0, 1, 8, 9, 2, 3, 10, 11);
        out[1] = __builtin_shufflevector(a, b, 4, 5, 12, 13, 6, 7, 14, 15);
#else
        out[0] = __builtin_shufflevector(a, b, 0, 1, 4, 5);
        out[1] = __builtin_shufflevector(a, b, 2, 3, 6, 7);
#endif
    }
}

/* log2(count) perfect shuffles transpose a square of `count` vectors. */
INLINE void shuffle_wide(int64_t size, int64_t count, wide *vectors) {
    wide zipped[16];
    UNROLLED for (int64_t round = 1; round < count; round *= 2) {
        UNROLLED for (int64_t i = 0; i < count / 2; i++)
            zip_wide(size, vectors[i], vectors[i + count / 2], &zipped[2 * i]);
        UNROLLED for (int64_t i = 0; i < count; i++) vectors[i] = zipped[i];
    }
}

/* Steps are in bytes. `streams` needs rows that are whole cache lines of `to`. It also fetches each
 * row of `from` ahead, but only as far as L2, since they may all share one set of L1. */
INLINE void transpose_wide(int64_t size, char *to, int64_t to_step, const char *from,
                           int64_t from_step, bool streams) {
    enum { LANE_COUNT = VECTOR_BYTES / 16 };
    const int64_t side = 16 / size;
    wide bands[LANE_COUNT][16];
    UNROLLED for (int band = 0; band < LANE_COUNT; band++) {
        UNROLLED for (int64_t i = 0; i < side; i++, from += from_step) {
            memcpy(&bands[band][i], from, sizeof(wide));
            if (streams)
                __builtin_prefetch(from + 2 * sizeof(wide), 0, 2);
        }
        shuffle_wide(size, side, bands[band]);
    }
    UNROLLED for (int64_t i = 0; i < side; i++) {
        wide rows[LANE_COUNT];
        UNROLLED for (int band = 0; band < LANE_COUNT; band++) rows[band] = bands[band][i];
        shuffle_wide(16, LANE_COUNT, rows);
        UNROLLED for (int lane = 0; lane < LANE_COUNT; lane++) {
            char *row = to + (lane * side + i) * to_step;
            if (streams)
                stream_vector(row, (floats)rows[lane]);
            else
                memcpy(row, &rows[lane], sizeof(wide));
        }
    }
}
#endif

#endif
