/* Joining and splitting a few narrow pieces, as dstack does. With the size and the count known,
 * the compiler turns these loops into whole-vector loads, shuffles and stores. */
#ifndef TC_OMP_INTERLEAVE_H
#define TC_OMP_INTERLEAVE_H

#include "stream.h"

INLINE void interleave_exactly(bool join, int64_t size, int count, int64_t rows,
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

/* A line of each piece at a time. What is written starts on lines. */
INLINE void interleave_streaming(bool join, int64_t size, int count, tc_omp_weave w) {
    enum { LINE = TC_OMP_LINE_BYTES };
    for (int64_t at = 0; at < w.rows * size; at += LINE) {
        _Alignas(LINE) char staged[TC_OMP_MAX_INTERLEAVED * LINE];
        char *whole = w.whole + at * count, *p[TC_OMP_MAX_INTERLEAVED] = {0};
        UNROLLED for (int64_t i = 0; i < count; i++) {
            p[i] = join ? w.pieces[i] + at : staged + i * LINE;
            fetch_ahead(join ? p[i] : whole + i * LINE);
        }
        interleave_exactly(join, size, count, LINE / size, join ? staged : whole, p[0], p[1], p[2],
                           p[3]);
        UNROLLED for (int64_t i = 0; i < count; i++)
            stream_line(join ? whole + i * LINE : w.pieces[i] + at, staged + i * LINE);
    }
}

INLINE void interleave_counted(bool join, int64_t size, int count, const tc_omp_weave *w) {
    char *const *p = w->pieces;
    if (w->far)
        interleave_streaming(join, size, count, *w);
    else
        interleave_exactly(join, size, count, w->rows, w->whole, p[0], p[1], p[2], p[3]);
}

INLINE void interleave_sized(bool join, int64_t size, const tc_omp_weave *w) {
    if (w->count == 2)
        interleave_counted(join, size, 2, w);
    else if (w->count == 3)
        interleave_counted(join, size, 3, w);
    else
        interleave_counted(join, size, 4, w);
}

INLINE void interleave_one_way(bool join, const tc_omp_weave *w) {
    if (w->size == 1)
        interleave_sized(join, 1, w);
    else if (w->size == 2)
        interleave_sized(join, 2, w);
    else if (w->size == 4)
        interleave_sized(join, 4, w);
    else
        interleave_sized(join, 8, w);
}

static __attribute__((noinline)) void interleave_part(tc_omp_weave w, int64_t top, int64_t bottom,
                                                      bool streams) {
    w.far = streams;
    w.rows = bottom - top;
    w.whole += top * w.count * w.size;
    for (int i = 0; i < w.count; i++)
        w.pieces[i] += top * w.size;
    if (w.join)
        interleave_one_way(true, &w);
    else
        interleave_one_way(false, &w);
}

/* The first row at which all that is written starts a line, or w->rows if there is none. */
static int64_t first_row_on_lines(const tc_omp_weave *w) {
    for (int64_t row = 0; row < tc_omp_min(w->rows, TC_OMP_LINE_BYTES); row++) {
        int64_t off = w->join ? tc_omp_bytes_to_line(w->whole + row * w->count * w->size) : 0;
        for (int i = 0; i < w->count && !w->join; i++)
            off |= tc_omp_bytes_to_line(w->pieces[i] + row * w->size);
        if (!off)
            return row;
    }
    return w->rows;
}

static void interleave(const tc_omp_weave *w) {
    const int64_t top = w->far ? first_row_on_lines(w) : w->rows;
    interleave_part(*w, 0, top, false);
    if (top == w->rows)
        return;
    const int64_t bottom = w->rows - (w->rows - top) % (TC_OMP_LINE_BYTES / w->size);
    interleave_part(*w, top, bottom, true);
    interleave_part(*w, bottom, w->rows, false);
}

#endif
