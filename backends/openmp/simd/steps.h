/* The formulas that the kernels of norms and losses are put together from, on operands x, y, z. */
#ifndef TC_OMP_STEPS_H
#define TC_OMP_STEPS_H

#include "simd.h"

struct tc_omp_norm_steps {
    tc_omp_formula sum;               /* x + y + z */
    tc_omp_formula product;           /* x·y·z */
    tc_omp_formula product_plus;      /* x·y + z */
    tc_omp_formula product_minus;     /* x·y - z */
    tc_omp_formula difference_times;  /* (x - y)·z */
    tc_omp_formula squared_deviation; /* (x - y)² */
    tc_omp_formula inverse_root;      /* 1 / sqrt(x + y) */
    tc_omp_formula blend;             /* x·z + y·(1 - z) */
};

/* The context of the formulas that take a label as y. */
typedef struct tc_omp_labelling {
    double ignored; /* NaN if no label can equal ignore_index */
    double count;   /* what results are divided by */
} tc_omp_labelling;

struct tc_omp_loss_steps {
    tc_omp_formula is_counted;      /* 1 unless y is ignored */
    tc_omp_formula logit_loss;      /* of the logit x and the weight z */
    tc_omp_formula logit_slope;     /* its derivative, whether y is ignored or not */
    tc_omp_formula counted_product; /* x·z, as a result for the label y */

    tc_omp_formula is_improbable; /* 1 unless x is in [0, 1] */
    tc_omp_formula binary_cross_entropy;

    tc_omp_formula subtract_maximum; /* of whole lines */
    tc_omp_formula exponential_over; /* e^x / y */
    tc_omp_formula surprise;         /* x·(z - y), and 0 where x is */
    tc_omp_formula masked_product;   /* x·y, and 0 where z is */
    tc_omp_formula negative_ratio;   /* -x·y / z */
    tc_omp_formula over_unless_zero; /* x / y, and x where y is 0 */
};

#endif
