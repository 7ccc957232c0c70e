/* Ops that repeat, reorder or frame a tensor's elements. */
#include "shapes.h"

const tc_op tc_rearrange_ops[] = {
    {0},
};
