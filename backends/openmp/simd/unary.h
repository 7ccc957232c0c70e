/* Formulas of the unary family. */
#ifndef TC_OMP_UNARY_H
#define TC_OMP_UNARY_H

#include "pointwise.h"

static void logarithm(const tc_omp_span *span) {
    ON_VECTORS(vector_log(x));
}

static void square_root(const tc_omp_span *span) {
    ON_FLOATS(_Generic(x, float : sqrtf, double : sqrt)(x));
}

static const tc_omp_recipe unary_recipes[] = {
    {"log", TC_FLOATS, {{logarithm, {"x"}}}},
    {"sqrt", TC_FLOATS, {{square_root, {"x"}}}},
    {0},
};

#endif
