/* The matrix product that BLAS lacks. */
#ifndef TC_OMP_INTEGER_GEMM_H
#define TC_OMP_INTEGER_GEMM_H

#include "loops.h"

/* A panel of b stays in cache while every row of a passes over it. */
enum { PANEL_DEPTH = 64, PANEL_WIDTH = 256 };

#define ADD_PANEL(type)                                                                            \
    for (int64_t i = 0; i < c->rows; i++) {                                                        \
        typedef type element; /* unsigned, so that it wraps around */                              \
        element *out = (element *)c->data + i * c->row_step + left;                                \
        for (int64_t k = top; k < top + depth; k++) {                                              \
            const element factor = ((const element *)a->data)[i * a->row_step + k * a->col_step];  \
            const element *row = (const element *)b->data + k * b->row_step + left;                \
            SIMD for (int64_t j = 0; j < width; j++) out[j] += factor * row[j];                    \
        }                                                                                          \
    }

static void integer_gemm(const tc_omp_tile *c, const tc_omp_tile *a, const tc_omp_tile *b) {
    for (int64_t left = 0; left < b->cols; left += PANEL_WIDTH) {
        for (int64_t top = 0; top < b->rows; top += PANEL_DEPTH) {
            const int64_t width = tc_omp_min(PANEL_WIDTH, b->cols - left);
            const int64_t depth = tc_omp_min(PANEL_DEPTH, b->rows - top);
            if (c->dtype == TC_INT32) {
                ADD_PANEL(uint32_t)
            } else {
                ADD_PANEL(uint64_t)
            }
        }
    }
}

#endif
