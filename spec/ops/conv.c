/* Convolutions. */
#include "shapes.h"

const tc_op tc_conv_ops[] = {
    {0},
};
