/* Reading and writing a box of a tensor. */
#include "shapes.h"

const tc_op tc_slice_ops[] = {
    {0},
};
