/* Formulas see only dense arrays of the work dtype. A stage is one thread's buffers, through which
 * any other tile passes; that is all that strides, broadcasting and 16-bit floats cost. */
#ifndef TC_OMP_STAGE_H
#define TC_OMP_STAGE_H

#include "grid.h"

enum {
    TC_OMP_TILE_SIDE = 32, /* a few buffers of such tiles fit the L1 cache */
    TC_OMP_TILE_AREA = TC_OMP_TILE_SIDE * TC_OMP_TILE_SIDE,
    TC_OMP_BUFFER_COUNT = TC_OMP_MAX_OPERANDS + 2,
};

/* Room for one such tile of any dtype. */
typedef struct tc_omp_buffer {
    _Alignas(64) double parts[2 * TC_OMP_TILE_AREA];
} tc_omp_buffer;

typedef struct tc_omp_stage {
    const tc_omp_grid *grid;
    tc_dtype dtype;
    char *result, *spare, *operands[TC_OMP_MAX_OPERANDS];
    tc_omp_tile held[TC_OMP_MAX_OPERANDS]; /* so that a broadcast operand is loaded once */
    bool direct;                           /* the formula is: see simd/direct.h */
    bool far, streams;                     /* as in a span */
} tc_omp_stage;

/* `memory` is TC_OMP_BUFFER_COUNT buffers of `bytes` each. */
tc_omp_stage tc_omp_stage_in(const tc_omp_grid *grid, tc_dtype dtype, void *memory, size_t bytes);

/* The grid's expression on tiles[1...], as a dense array that lasts until the next call. */
const void *tc_omp_evaluate(tc_omp_stage *stage, const tc_omp_tile *tiles);

/* Writes a dense array of the stage's dtype to a tile. */
void tc_omp_store(const tc_omp_stage *stage, const tc_omp_tile *to, const void *values);

/* Stores the expression in tiles[0]. */
void tc_omp_assign_tile(tc_omp_stage *stage, const tc_omp_tile *tiles);

/* The same for the grid's tiles [begin, end) in row-major order. */
void tc_omp_assign(tc_omp_stage *stage, int64_t begin, int64_t end);

#endif
