/* Products that come down to matmul. */
#include "formula.h"

const tc_definition tc_einsum_definitions[] = {
    {0},
};
