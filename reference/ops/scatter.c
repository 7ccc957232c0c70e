/* Writing a tensor at indices. */
#include "formula.h"

const tc_definition tc_scatter_definitions[] = {
    {0},
};
