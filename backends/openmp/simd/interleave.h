/* Joining and splitting a few narrow pieces, as dstack does. With the size and the count known,
 * the compiler turns these loops into whole-vector loads, shuffles and stores. */
#ifndef TC_OMP_INTERLEAVE_H
#define TC_OMP_INTERLEAVE_H

#include "loops.h"

INLINE void interleave_exactly(bool join, size_t size, int count, int64_t rows,
                               char *restrict whole, char *restrict a, char *restrict b,
                               char *restrict c, char *restrict d) {
    char *const pieces[] = {a, b, c, d};
    SIMD for (int64_t row = 0; row < rows; row++) {
        UNROLLED for (int i = 0; i < count; i++) {
            char *joined = whole + (row * count + i) * size, *apart = pieces[i] + row * size;
            memcpy(join ? joined : apart, join ? apart : joined, size);
        }
    }
}

INLINE void interleave_sized(bool join, size_t size, int count, int64_t rows, char *whole,
                             char *const *p) {
    if (count == 2)
        interleave_exactly(join, size, 2, rows, whole, p[0], p[1], NULL, NULL);
    else if (count == 3)
        interleave_exactly(join, size, 3, rows, whole, p[0], p[1], p[2], NULL);
    else
        interleave_exactly(join, size, 4, rows, whole, p[0], p[1], p[2], p[3]);
}

INLINE void interleave_one_way(bool join, size_t size, int count, int64_t rows, char *whole,
                               char *const *pieces) {
    if (size == 1)
        interleave_sized(join, 1, count, rows, whole, pieces);
    else if (size == 2)
        interleave_sized(join, 2, count, rows, whole, pieces);
    else if (size == 4)
        interleave_sized(join, 4, count, rows, whole, pieces);
    else
        interleave_sized(join, 8, count, rows, whole, pieces);
}

static void interleave(bool join, size_t size, int count, int64_t rows, char *whole,
                       char *const *pieces) {
    if (join)
        interleave_one_way(true, size, count, rows, whole, pieces);
    else
        interleave_one_way(false, size, count, rows, whole, pieces);
}

#endif
