/* Pooling. */
#include "formula.h"

const tc_definition tc_pool_definitions[] = {
    {0},
};
