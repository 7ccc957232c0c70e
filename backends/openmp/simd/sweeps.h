/* Sweeps are the loops that take lines as they lie in memory, without a stage. Their dtype is
 * float32 or a 16-bit float, which is converted in registers. While one works on a line in the
 * cache, it has the next on its way from memory. */
#ifndef TC_OMP_SWEEPS_H
#define TC_OMP_SWEEPS_H

#include "simd.h"

/* Shorter lines leave most of a vector empty. */
enum { TC_OMP_LEAST_SWEPT = 16 };

static inline bool tc_omp_is_swept(tc_dtype dtype, int64_t length) {
    return tc_omp_work_dtype(dtype) == TC_FLOAT32 && length >= TC_OMP_LEAST_SWEPT;
}

/* Lines [begin, end) of row-major matrices. `out` may be one of the inputs. */
typedef struct tc_omp_lines {
    tc_dtype dtype;
    int64_t begin, end, length;
    void *out;
    const void *in[2];
    bool streams; /* `out` is written past the cache */
    float *work;  /* room for one line */
    const void *context;
} tc_omp_lines;

/* The context of a normalization, whose lines are its groups. Any array may be NULL. */
typedef struct tc_omp_groups {
    int64_t runs;   /* so many lines in a row have channels of their own */
    int64_t repeat; /* so many elements in a row share a channel */
    float epsilon;
    bool centers;
    const float *scale, *bias;  /* per channel */
    float *mean, *variance, *r; /* per line: the results, or what a gradient starts from */
    float *scale_grad, *bias_grad;
} tc_omp_groups;

/* Combines each row of a tile, or each column, into its own total. The columns have step 1. */
typedef void (*tc_omp_tile_fold)(const tc_omp_tile *tile, bool along_rows, float *totals);

typedef struct tc_omp_sweeps {
    tc_omp_tile_fold sum, maximum, minimum;
    tc_omp_sweep normalize;
    /* From x and out_grad, where runs and repeat are 1. It needs r, or else the variance. It sets
     * scale_grad and bias_grad, which it needs too, to the sums over its lines. */
    tc_omp_sweep normalize_grad;
} tc_omp_sweeps;

#endif
