/* Sampling images, and anchor boxes. */
#include "shapes.h"

const tc_op tc_vision_ops[] = {
    {0},
};
