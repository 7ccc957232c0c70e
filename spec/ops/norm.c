/* Normalization. */
#include "shapes.h"

const tc_op tc_norm_ops[] = {
    {0},
};
