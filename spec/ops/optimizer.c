/* Dense optimizers. */
#include "shapes.h"

const tc_op tc_optimizer_ops[] = {
    {0},
};
