/* Products that come down to matmul. */
#include "shapes.h"

const tc_op tc_einsum_ops[] = {
    {0},
};
