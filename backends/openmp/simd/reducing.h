/* The inner loops of reductions and scans, as tc_omp_simd.reducing offers them. */
#ifndef TC_OMP_REDUCING_H
#define TC_OMP_REDUCING_H

#include "simd.h"

typedef enum tc_omp_fold_step {
    TC_OMP_START, /* each element of out is the result for no terms */
    TC_OMP_PAIRS, /* each combines one of in[0] and one of in[1] */
    TC_OMP_LINES, /* each combines a line of in[0] */
} tc_omp_fold_step;

/* A way to combine terms, in any order. */
typedef void (*tc_omp_fold)(tc_omp_fold_step step, const tc_omp_span *span);

/* The context of `running_sums`, whose span is `length` rows of `count` elements. */
typedef struct tc_omp_run {
    int64_t step; /* from row to row, in elements; it may be negative */
    bool exclusive;
    void *totals; /* a row to start from, which ends up with the sums of all */
} tc_omp_run;

typedef struct tc_omp_reducing {
    /* In bool a sum is an or, and a product an and. A NaN is the maximum and the minimum. */
    tc_omp_fold sum, product, maximum, minimum;

    /* reduce.h says what each computes. */
    tc_omp_formula count_of_equal, pass_if_equal, position_if_equal;
    tc_omp_formula count_of_zero, factor_or_one, unless_several, product_grad;
    tc_omp_formula magnitude_power, power, twice_product, norm_grad, extreme_norm_grad;
    tc_omp_formula shifted_exp, unshifted_log, logsumexp_grad;

    /* Takes no complex dtype. Without `out` it only adds to the totals. */
    tc_omp_formula running_sums;
} tc_omp_reducing;

#endif
