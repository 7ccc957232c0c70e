/* A matrix times a vector. Memory limits it, so 16-bit floats are widened as they are read. */
#ifndef TC_OMP_SIMD_GEMV_H
#define TC_OMP_SIMD_GEMV_H

#include "half.h"

/* Lines of the matrix that share one pass over the vector or the sums. */
enum { LINES_AT_ONCE = 4 };

INLINE float float_at(tc_dtype dtype, const void *data, int64_t i) {
    const uint16_t *halves = data;
    return dtype == TC_FLOAT32    ? ((const float *)data)[i]
           : dtype == TC_BFLOAT16 ? float_of((uint32_t)halves[i] << 16)
                                  : from_float16(halves[i]);
}

INLINE void add_scaled_columns(tc_dtype dtype, int lines, float *sums, const tc_omp_tile *m,
                               const float *vector, int64_t first) {
    const void *data = m->data;
    const int64_t rows = m->rows, step = m->col_step;
    SIMD for (int64_t i = 0; i < rows; i++) {
        float sum = sums[i];
        UNROLLED for (int k = 0; k < lines; k++) {
            sum += float_at(dtype, data, (first + k) * step + i) * vector[first + k];
        }
        sums[i] = sum;
    }
}

/* Where the rows run out, the last one is read again and its sum dropped. */
INLINE void add_row_products(tc_dtype dtype, float *sums, const tc_omp_tile *m, const float *vector,
                             int64_t first) {
    const void *data = m->data;
    const int64_t cols = m->cols, lines = tc_omp_min(LINES_AT_ONCE, m->rows - first);
    int64_t start[LINES_AT_ONCE];
    for (int k = 0; k < LINES_AT_ONCE; k++)
        start[k] = (first + tc_omp_min(k, lines - 1)) * m->row_step;
    float s0 = 0, s1 = 0, s2 = 0, s3 = 0;
#pragma omp simd reduction(+ : s0, s1, s2, s3)
    for (int64_t j = 0; j < cols; j++) {
        s0 += float_at(dtype, data, start[0] + j) * vector[j];
        s1 += float_at(dtype, data, start[1] + j) * vector[j];
        s2 += float_at(dtype, data, start[2] + j) * vector[j];
        s3 += float_at(dtype, data, start[3] + j) * vector[j];
    }
    const float found[LINES_AT_ONCE] = {s0, s1, s2, s3};
    for (int k = 0; k < lines; k++)
        sums[first + k] += found[k];
}

INLINE void gemv_in(tc_dtype dtype, float *sums, const tc_omp_tile *m, const float *vector) {
    int64_t line = 0;
    if (m->col_step == 1) {
        for (; line < m->rows; line += LINES_AT_ONCE)
            add_row_products(dtype, sums, m, vector, line);
        return;
    }
    for (; line + LINES_AT_ONCE <= m->cols; line += LINES_AT_ONCE)
        add_scaled_columns(dtype, LINES_AT_ONCE, sums, m, vector, line);
    for (; line < m->cols; line++)
        add_scaled_columns(dtype, 1, sums, m, vector, line);
}

static void gemv(float *sums, const tc_omp_tile *m, const float *vector) {
    if (m->dtype == TC_FLOAT32)
        gemv_in(TC_FLOAT32, sums, m, vector);
    else if (m->dtype == TC_BFLOAT16)
        gemv_in(TC_BFLOAT16, sums, m, vector);
    else
        gemv_in(TC_FLOAT16, sums, m, vector);
}

#endif
