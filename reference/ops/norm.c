/* Normalization. */
#include "formula.h"

const tc_definition tc_norm_definitions[] = {
    {0},
};
