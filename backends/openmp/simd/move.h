/* Copying a tile, whatever its steps. Only the size of an element matters here. */
#ifndef TC_OMP_MOVE_H
#define TC_OMP_MOVE_H

#include "transpose.h"

/* A copy, with steps in bytes. */
typedef struct move {
    char *to;
    const char *from;
    int64_t rows, cols;
    int64_t to_row, to_col, from_row, from_col;
    bool far;
} move;

INLINE move flipped(move m) {
    return (move){m.to, m.from, m.cols, m.rows, m.to_col, m.to_row, m.from_col, m.from_row, m.far};
}

INLINE move starting_at(move m, int64_t row, int64_t col) {
    m.to += row * m.to_row + col * m.to_col;
    m.from += row * m.from_row + col * m.from_col;
    return m;
}

/* Whether each row of `to` starts a cache line. */
INLINE bool is_on_lines(move m) {
    return !tc_omp_bytes_to_line(m.to) && m.to_row % TC_OMP_LINE_BYTES == 0;
}

INLINE void move_elements(int64_t size, move m) {
    if (m.cols < 8 && m.rows > m.cols)
        m = flipped(m);
    for (int64_t row = 0; row < m.rows; row++) {
        char *restrict to = m.to + row * m.to_row;
        const char *restrict from = m.from + row * m.from_row;
        if (m.from_col == 0 && m.to_col == size) {
            for (int64_t col = 0; col < m.cols; col++)
                memcpy(to + col * size, from, size);
        } else {
            _Pragma("GCC unroll 4") for (int64_t col = 0; col < m.cols; col++)
                memcpy(to + col * m.to_col, from + col * m.from_col, size);
        }
    }
}

/* ---- Rows that are dense on both sides ---- */

/* A row of `size` to 2·size bytes is two moves that may overlap, which beats a call of memcpy. */
INLINE void move_short_rows(int64_t size, int64_t bytes, move m) {
    for (int64_t row = 0; row < m.rows; row++) {
        char *to = m.to + row * m.to_row;
        const char *from = m.from + row * m.from_row;
        memcpy(to, from, size);
        if (bytes > size)
            memcpy(to + bytes - size, from + bytes - size, size);
    }
}

/* The string move does not read the lines that it overwrites. On aligned rows of 2 KiB or more that
 * outweighs its start, and the C library would choose it later, and through a call. */
INLINE void move_long_rows(int64_t bytes, move m) {
    for (int64_t row = 0; row < m.rows; row++) {
        char *to = m.to + row * m.to_row;
        const char *from = m.from + row * m.from_row;
#if VECTOR_BYTES == 64
        if (bytes >= 2048 && !tc_omp_bytes_to_line(to) && !tc_omp_bytes_to_line(from)) {
            int64_t left = bytes;
            __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(left) : : "memory");
            continue;
        }
#endif
        memcpy(to, from, bytes);
    }
}

INLINE void move_rows(int64_t bytes, move m) {
    /* The ends of a row that are not whole lines are read anyway, so they must be a small part. */
    if (m.far && bytes >= (is_on_lines(m) && bytes % TC_OMP_LINE_BYTES == 0 ? 2 : 16) *
                              (int64_t)TC_OMP_LINE_BYTES) {
        for (int64_t row = 0; row < m.rows; row++)
            stream_bytes(m.to + row * m.to_row, m.from + row * m.from_row, bytes);
    } else if (bytes > 128) {
        move_long_rows(bytes, m);
    } else if (bytes >= 64) {
        move_short_rows(64, bytes, m);
    } else if (bytes >= 32) {
        move_short_rows(32, bytes, m);
    } else if (bytes >= 16) {
        move_short_rows(16, bytes, m);
    } else if (bytes >= 8) {
        move_short_rows(8, bytes, m);
    } else if (bytes >= 4) {
        move_short_rows(4, bytes, m);
    } else if (bytes > 1) {
        move_short_rows(2, bytes, m);
    } else {
        move_short_rows(1, 1, m);
    }
}

/* ---- Transposition, in squares of 16-byte vectors ---- */

typedef uint8_t lanes8 __attribute__((vector_size(16)));
typedef uint16_t lanes16 __attribute__((vector_size(16)));
typedef uint32_t lanes32 __attribute__((vector_size(16)));
typedef uint64_t lanes64 __attribute__((vector_size(16)));

#define SHUFFLE(lanes, ...) (lanes8) __builtin_shufflevector((lanes)a, (lanes)b, __VA_ARGS__)

/* Two vectors that hold the elements of a and b in turn. */
INLINE void zip(int64_t size, lanes8 a, lanes8 b, lanes8 *out) {
    if (size == 1) {
        out[0] = SHUFFLE(lanes8, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        out[1] = SHUFFLE(lanes8, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    } else if (size == 2) {
        out[0] = SHUFFLE(lanes16, 0, 8, 1, 9, 2, 10, 3, 11);
        out[1] = SHUFFLE(lanes16, 4, 12, 5, 13, 6, 14, 7, 15);
    } else if (size == 4) {
        out[0] = SHUFFLE(lanes32, 0, 4, 1, 5);
        out[1] = SHUFFLE(lanes32, 2, 6, 3, 7);
    } else {
        out[0] = SHUFFLE(lanes64, 0, 2);
        out[1] = SHUFFLE(lanes64, 1, 3);
    }
}

/* log2(side) perfect shuffles of the rows transpose a square. */
INLINE void transpose_square(int64_t size, move m) {
    const int64_t side = 16 / size;
    lanes8 lines[16], zipped[16];
    UNROLLED for (int64_t i = 0; i < side; i++) memcpy(&lines[i], m.from + i * m.from_col, 16);
    UNROLLED for (int64_t round = 1; round < side; round *= 2) {
        UNROLLED for (int64_t i = 0; i < side / 2; i++)
            zip(size, lines[i], lines[i + side / 2], &zipped[2 * i]);
        UNROLLED for (int64_t i = 0; i < side; i++) lines[i] = zipped[i];
    }
    UNROLLED for (int64_t i = 0; i < side; i++) memcpy(m.to + i * m.to_row, &lines[i], 16);
}

/* The shorter side runs fastest, so that cache lines are finished while they are still there. It
 * runs along a diagonal: where a step is a power of two, the squares of a straight line would share
 * their cache sets. The last square of each side overlaps the one before it, so that there are no
 * edges. */
INLINE void transpose_squares(int64_t size, int64_t side, move m) {
    const bool tall = m.rows >= m.cols;
    const int64_t longer = tall ? m.rows : m.cols, shorter = tall ? m.cols : m.rows;
    const int64_t last = (longer - 1) / side * side;
    for (int64_t diagonal = 0; diagonal < last + shorter; diagonal += side) {
        for (int64_t j = tc_omp_max(0, diagonal - last); j < shorter && j <= diagonal; j += side) {
            const int64_t slow = tc_omp_min(diagonal - j, longer - side);
            const int64_t fast = tc_omp_min(j, shorter - side);
            const move at = starting_at(m, tall ? slow : fast, tall ? fast : slow);
            if (side * size == 16)
                transpose_square(size, at);
#if VECTOR_BYTES > 16
            else if (VECTOR_BYTES == TC_OMP_LINE_BYTES && m.far && is_on_lines(at))
                transpose_wide(size, at.to, at.to_row, at.from, at.from_col, true);
            else
                transpose_wide(size, at.to, at.to_row, at.from, at.from_col, false);
#endif
        }
    }
}

INLINE void move_sized(int64_t size, move m) {
    if (m.to_row == size && m.from_col == size)
        m = flipped(m);
    const int64_t shorter_bytes = tc_omp_min(m.rows, m.cols) * size;
    if (m.to_col != size || m.from_row != size || m.from_col == 0 || shorter_bytes < 16)
        move_elements(size, m);
    else if (VECTOR_BYTES > 16 && shorter_bytes >= VECTOR_BYTES)
        transpose_squares(size, VECTOR_BYTES / size, m);
    else
        transpose_squares(size, 16 / size, m);
}

static void move_tile(const tc_omp_tile *to, const tc_omp_tile *from, bool far) {
    const int64_t size = (int64_t)tc_dtype_size(to->dtype);
    move m = {to->data,
              from->data,
              to->rows,
              to->cols,
              to->row_step * size,
              to->col_step * size,
              from->row_step * size,
              from->col_step * size,
              far};
    if (m.cols == 1)
        m = flipped(m);
    if (m.to_col == size && m.from_col == size && m.cols > 1)
        move_rows(m.cols * size, m);
    else if (size == 1)
        move_sized(1, m);
    else if (size == 2)
        move_sized(2, m);
    else if (size == 4)
        move_sized(4, m);
    else if (size == 8)
        move_sized(8, m);
    else
        move_elements(16, m);
}

static void copy_tile(const tc_omp_tile *to, const tc_omp_tile *from) {
    move_tile(to, from, false);
}

static void copy_far_tile(const tc_omp_tile *to, const tc_omp_tile *from) {
    move_tile(to, from, true);
}

#endif
