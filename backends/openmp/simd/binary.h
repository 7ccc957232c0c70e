/* Formulas of the binary family. */
#ifndef TC_OMP_BINARY_H
#define TC_OMP_BINARY_H

#include "pointwise.h"

static const tc_omp_recipe binary_recipes[] = {
    {0},
};

#endif
