/* Loops cut into tiles that fit the cache. A tile is a strip of one loop, which gives its rows, by
 * a strip of another, which gives its columns. */
#ifndef TC_OMP_GRID_H
#define TC_OMP_GRID_H

#include "engines.h"

/* A loop whose last axis is cut into strips. */
typedef struct tc_omp_strips {
    tc_loop loop;
    int64_t width;    /* of every strip but the last of a line */
    int64_t per_line; /* strips along the last axis */
    int64_t count;
} tc_omp_strips;

typedef struct tc_omp_grid {
    const tc_omp_simd *simd;
    tc_omp_formula formula;
    const void *context;
    int tensor_count;
    const tc_tensor *tensors[1 + TC_OMP_MAX_OPERANDS]; /* the output, then the operands */
    tc_omp_strips rows, cols;
} tc_omp_grid;

/* A grid that is still to be cut. */
tc_omp_grid tc_omp_grid_of(const tc_job *job, const tc_tensor *out,
                           const tc_omp_expression *expression);

/* Cuts loops that are not empty into tiles of at most `area` elements and `width` columns. */
void tc_omp_cut(tc_omp_grid *grid, const tc_loop *rows, const tc_loop *cols, int64_t area,
                int64_t width);

/* Cuts the shape of tensors[0], which is not empty, into tiles of `area` that follow it in memory.
 * They are `side` tall if another tensor lies across it; otherwise they are as wide as can be. */
void tc_omp_cut_output(tc_omp_grid *grid, int64_t area, int64_t side);

/* Cuts the same loops anew, into tiles of at most `area` elements that are as wide as can be. */
void tc_omp_recut(tc_omp_grid *grid, int64_t area);

/* Fills in the tile of each tensor, where two strips cross. */
void tc_omp_tiles_at(const tc_omp_grid *grid, int64_t row_strip, int64_t col_strip,
                     tc_omp_tile *tiles);

static inline bool tc_omp_is_dense(const tc_omp_tile *tile) {
    return (tile->cols == 1 || tile->col_step == 1) &&
           (tile->rows == 1 || tile->row_step == tile->cols);
}

static inline int64_t tc_omp_tile_bytes(const tc_omp_tile *tile) {
    return tile->rows * tile->cols * (int64_t)tc_dtype_size(tile->dtype);
}

static inline int64_t tc_omp_last_length(const tc_loop *loop) {
    return loop->shape[loop->rank - 1];
}

static inline int64_t tc_omp_last_step(const tc_loop *loop, int tensor) {
    return loop->strides[tensor][loop->rank - 1];
}

/* Where step `index` of the loop's first `rank` axes lies, added to each tensor's offset. */
void tc_omp_advance(const tc_loop *loop, int rank, int64_t index, int count, int64_t *offsets);

static inline void *tc_omp_element(const tc_tensor *tensor, int64_t offset) {
    return (char *)tc_data(tensor) + offset * (int64_t)tc_dtype_size(tensor->type.dtype);
}

#endif
