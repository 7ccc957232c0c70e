/* Losses and metrics. */
#include "shapes.h"

const tc_op tc_loss_ops[] = {
    {0},
};
