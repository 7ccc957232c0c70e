/* Resizing images. */
#include "shapes.h"

const tc_op tc_interpolate_ops[] = {
    {0},
};
