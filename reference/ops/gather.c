/* Reading a tensor at indices. */
#include "formula.h"

const tc_definition tc_gather_definitions[] = {
    {0},
};
