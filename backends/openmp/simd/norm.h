/* The steps of a normalization. */
#ifndef TC_OMP_NORM_H
#define TC_OMP_NORM_H

#include "loops.h"
#include "steps.h"

#include <math.h>

static void sum_of_three(const tc_omp_span *span) {
    ON_FLOATS(x + y + z);
}

static void product_of_three(const tc_omp_span *span) {
    ON_FLOATS(x * y * z);
}

static void product_plus(const tc_omp_span *span) {
    ON_FLOATS(x * y + z);
}

static void product_minus(const tc_omp_span *span) {
    ON_FLOATS(x * y - z);
}

static void difference_times(const tc_omp_span *span) {
    ON_FLOATS((x - y) * z);
}

static void squared_deviation(const tc_omp_span *span) {
    ON_FLOATS((x - y) * (x - y));
}

static void inverse_root_of_sum(const tc_omp_span *span) {
    ON_FLOATS(1 / _Generic(x, float : sqrtf, double : sqrt)(x + y));
}

static void blend_statistics(const tc_omp_span *span) {
    ON_FLOATS(x * z + y * (1 - z));
}

static const struct tc_omp_norm_steps norm_steps = {
    .sum = sum_of_three,
    .product = product_of_three,
    .product_plus = product_plus,
    .product_minus = product_minus,
    .difference_times = difference_times,
    .squared_deviation = squared_deviation,
    .inverse_root = inverse_root_of_sum,
    .blend = blend_statistics,
};

#endif
