/* Formulas of the activation family. */
#ifndef TC_OMP_ACTIVATION_H
#define TC_OMP_ACTIVATION_H

#include "pointwise.h"

static const tc_omp_recipe activation_recipes[] = {
    {0},
};

#endif
