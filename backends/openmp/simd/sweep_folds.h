/* Sums and extremes of the rows or the columns of a tile. */
#ifndef TC_OMP_SWEEP_FOLDS_H
#define TC_OMP_SWEEP_FOLDS_H

#include "sweeping.h"

/* A bit for each lane that is NaN. */
INLINE unsigned nans_in(floats x) {
#if VECTOR_BYTES == 64
    return _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q);
#elif VECTOR_BYTES == 32
    /* NOLINTNEXTLINE(misc-redundant-expression): true for NaN */
    return (unsigned)_mm256_movemask_ps((__m256)(x != x));
#else
    unsigned nans = 0;
    UNROLLED for (int lane = 0; lane < LANES; lane++) nans |= (unsigned)(x[lane] != x[lane])
                                                              << lane;
    return nans;
#endif
}

INLINE floats noting_nans(folding how, floats x, unsigned *nans) {
    *nans |= how == SUMMING ? 0 : nans_in(x);
    return x;
}

INLINE void fold_each_row(tc_dtype dtype, folding how, tc_omp_tile tile, float *totals) {
    const int64_t ahead = LOOK_AHEAD / size_of(dtype);
    for (int64_t row = 0; row < tile.rows; row++) {
        const void *x = element_of(dtype, tile.data, row * tile.row_step);
        const float before = totals[row];
        unsigned nans = 0;
        float total;
        FOLD_ALONG(total, how, tile.cols,
                   noting_nans(how, load_looking(dtype, x, at, lanes, ahead), &nans));
        if (how == SUMMING)
            totals[row] = before + total;
        else
            totals[row] = nans                                                  ? NAN
                          : (how == GREATEST ? total > before : total < before) ? total
                                                                                : before;
    }
}

INLINE void fold_each_column(tc_dtype dtype, folding how, tc_omp_tile tile, float *totals) {
    const int64_t ahead = tc_omp_max(1, LOOK_AHEAD / size_of(dtype) / tile.cols) * tile.row_step;
    for (int64_t row = 0; row < tile.rows; row++) {
        const void *x = element_of(dtype, tile.data, row * tile.row_step);
        ALONG(tile.cols, {
            const floats term = load_looking(dtype, x, at, lanes, ahead);
            floats total = combined(how, load_lanes(TC_FLOAT32, totals, at, lanes), term);
            if (how != SUMMING)
                total = vector_if(term != term, term, total);
            store_lanes(TC_FLOAT32, totals, at, lanes, total, false);
        });
    }
}

INLINE void fold_tile(folding how, const tc_omp_tile *tile, bool along_rows, float *totals) {
    if (along_rows)
        FOR_DTYPE(tile->dtype, fold_each_row, how, *tile, totals);
    else
        FOR_DTYPE(tile->dtype, fold_each_column, how, *tile, totals);
}

static void sweep_sum(const tc_omp_tile *tile, bool along_rows, float *totals) {
    fold_tile(SUMMING, tile, along_rows, totals);
}

static void sweep_maximum(const tc_omp_tile *tile, bool along_rows, float *totals) {
    fold_tile(GREATEST, tile, along_rows, totals);
}

static void sweep_minimum(const tc_omp_tile *tile, bool along_rows, float *totals) {
    fold_tile(LEAST, tile, along_rows, totals);
}

#endif
