/* Pooling. */
#include "shapes.h"

const tc_op tc_pool_ops[] = {
    {0},
};
