/* Formulas of the compare family. */
#ifndef TC_OMP_COMPARE_H
#define TC_OMP_COMPARE_H

#include "pointwise.h"

static const tc_omp_recipe compare_recipes[] = {
    {0},
};

#endif
