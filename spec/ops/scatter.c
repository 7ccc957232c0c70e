/* Writing a tensor at indices. */
#include "shapes.h"

const tc_op tc_scatter_ops[] = {
    {0},
};
