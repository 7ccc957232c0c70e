/* Formulas of the unary family. */
#ifndef TC_OMP_UNARY_H
#define TC_OMP_UNARY_H

#include "pointwise.h"

static const tc_omp_recipe unary_recipes[] = {
    {0},
};

#endif
