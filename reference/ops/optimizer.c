/* Dense optimizers. */
#include "formula.h"

const tc_definition tc_optimizer_definitions[] = {
    {0},
};
