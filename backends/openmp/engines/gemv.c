/* Products of a matrix and a vector, which read the matrix once, where it lies. */
#include "products.h"

enum {
    BLOCK = 2048,      /* so many sums, and elements of the vector, stay in the first cache */
    SHORTEST_LINE = 32 /* of the matrix in memory; shorter ones fill no vector registers */
};

typedef struct gemv_plan {
    const tc_omp_simd *simd;
    tc_omp_tile matrix;
    void *vector, *out;
    int64_t matrix_step, vector_step, out_step; /* from one product to the next */
    int64_t band_rows, bands;                   /* a task is one band of one matrix */
} gemv_plan;

static void *element_at(const gemv_plan *plan, void *data, int64_t index) {
    return (char *)data + index * (int64_t)tc_dtype_size(plan->matrix.dtype);
}

static void multiply_band(const gemv_plan *plan, int64_t product, int64_t top) {
    const tc_omp_tile *m = &plan->matrix;
    const bool widens = m->dtype != TC_FLOAT32;
    void *out = element_at(plan, plan->out, product * plan->out_step + top);
    _Alignas(64) float wide_sums[BLOCK], wide_vector[BLOCK];
    float *sums = widens ? wide_sums : out;
    tc_omp_tile block = *m;
    block.rows = tc_omp_min(plan->band_rows, m->rows - top);
    for (int64_t i = 0; i < block.rows; i++)
        sums[i] = 0;
    for (int64_t left = 0; left < m->cols; left += BLOCK) {
        const void *vector = element_at(plan, plan->vector, product * plan->vector_step + left);
        block.cols = tc_omp_min(BLOCK, m->cols - left);
        block.data = element_at(
            plan, m->data, product * plan->matrix_step + top * m->row_step + left * m->col_step);
        if (widens)
            plan->simd->convert(block.cols, TC_FLOAT32, wide_vector, m->dtype, vector);
        plan->simd->gemv(sums, &block, widens ? wide_vector : vector);
    }
    if (widens)
        plan->simd->convert(block.rows, m->dtype, out, TC_FLOAT32, sums);
}

static void multiply_bands(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const gemv_plan *plan = context;
    for (int64_t task = begin; task < end; task++)
        multiply_band(plan, task / plan->bands, task % plan->bands * plan->band_rows);
}

static tc_omp_tile transposed(tc_omp_tile m) {
    return (tc_omp_tile){m.dtype, m.data, m.cols, m.rows, m.col_step, m.row_step};
}

bool tc_omp_gemv(const tc_job *job, const tc_omp_products *products) {
    const tc_omp_tile *first = products->first;
    const bool flips = first[TC_OMP_C].rows == 1; /* a row times b is bᵀ times a column */
    const int matrix = flips ? TC_OMP_B : TC_OMP_A, vector = flips ? TC_OMP_A : TC_OMP_B;
    const tc_omp_tile m = flips ? transposed(first[matrix]) : first[matrix];
    const tc_omp_tile v = flips ? transposed(first[vector]) : first[vector];
    if (tc_omp_work_dtype(m.dtype) != TC_FLOAT32 || v.cols != 1 || v.row_step != 1 ||
        (m.col_step == 1 ? m.cols : m.rows) < SHORTEST_LINE)
        return false;

    const int64_t rows = products->count * m.rows;
    const int threads = tc_omp_team_size(job, rows / SHORTEST_LINE, rows * m.cols);
    const int64_t sharers = tc_omp_divide_up(threads, products->count);
    const int64_t wanted = sharers * tc_omp_divide_up(m.rows, sharers * BLOCK);
    const int64_t band_rows = SHORTEST_LINE * tc_omp_divide_up(m.rows, wanted * SHORTEST_LINE);
    const gemv_plan plan = {.simd = tc_omp_simd_of(job),
                            .matrix = m,
                            .vector = v.data,
                            .out = first[TC_OMP_C].data,
                            .matrix_step = products->steps[matrix],
                            .vector_step = products->steps[vector],
                            .out_step = products->steps[TC_OMP_C],
                            .band_rows = band_rows,
                            .bands = tc_omp_divide_up(m.rows, band_rows)};
    tc_omp_share(threads, products->count * plan.bands, multiply_bands, &plan);
    return true;
}
