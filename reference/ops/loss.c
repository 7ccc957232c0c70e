/* Losses and metrics. */
#include "formula.h"

const tc_definition tc_loss_definitions[] = {
    {0},
};
