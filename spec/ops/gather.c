/* Reading a tensor at indices. */
#include "shapes.h"

const tc_op tc_gather_ops[] = {
    {0},
};
