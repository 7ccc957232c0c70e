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

static void copy_pieces(const tc_omp_crossing *crossing) {
    const tc_omp_crossing c = *crossing; /* which no store can change */
    for (int64_t top = c.top; top < c.bottom; top += c.band) {
        if (c.join)
            move_band(true, &c, top, tc_omp_min(c.band, c.bottom - top));
        else
            move_band(false, &c, top, tc_omp_min(c.band, c.bottom - top));
    }
}

#endif
