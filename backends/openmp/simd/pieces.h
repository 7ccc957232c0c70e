/* Copying between a tile of a whole and the pieces that cross it. */
#ifndef TC_OMP_PIECES_H
#define TC_OMP_PIECES_H

#include "move.h"

INLINE void move_band(bool join, const tc_omp_crossing *c, int64_t top, int64_t rows) {
    for (const tc_omp_piece *piece = c->first; piece->start < c->right; piece++) {
        const int64_t width = piece[1].start - piece->start;
        const int64_t left = tc_omp_max(c->left, piece->start);
        const int64_t bytes = tc_omp_min(c->right, piece[1].start) - left;
        if (bytes == 0 || !piece->data)
            continue;
        char *whole = c->whole + top * c->width + left;
        char *apart = piece->data + top * width + (left - piece->start);
        move_rows(bytes, (move){join ? whole : apart, join ? apart : whole, rows,
                                .to_row = join ? c->width : width,
                                .from_row = join ? width : c->width, .far = c->far});
    }
}

/* Whole bands of pieces that all have `size` bytes, whose visits need no arithmetic and no tests.
 * Gives the first row that is left. */
INLINE int64_t move_equal_bands(bool join, int64_t size, const tc_omp_crossing *c) {
    const int64_t band = tc_omp_band_rows(join, size, 1);
    int64_t top = c->top;
    for (; top + band <= c->bottom; top += band) {
        const tc_omp_piece *piece = c->first;
        for (int64_t left = c->left; left < c->right; left += size, piece++) {
            char *whole = c->whole + top * c->width + left, *apart = piece->data + top * size;
            _Pragma("GCC unroll 8") for (int64_t row = 0; row < band; row++, whole += c->width)
                memcpy(join ? whole : apart + row * size, join ? apart + row * size : whole, size);
        }
    }
    return top;
}

INLINE void move_bands(bool join, const tc_omp_crossing *c) {
    int64_t top = c->each == 4    ? move_equal_bands(join, 4, c)
                  : c->each == 8  ? move_equal_bands(join, 8, c)
                  : c->each == 16 ? move_equal_bands(join, 16, c)
                  : c->each == 32 ? move_equal_bands(join, 32, c)
                  : c->each == 64 ? move_equal_bands(join, 64, c)
                                  : c->top;
    for (; top < c->bottom; top += c->band)
        move_band(join, c, top, tc_omp_min(c->band, c->bottom - top));
}

static void copy_pieces(const tc_omp_crossing *crossing) {
    const tc_omp_crossing c = *crossing; /* which no store can change */
    if (c.join)
        move_bands(true, &c);
    else
        move_bands(false, &c);
}

#endif
