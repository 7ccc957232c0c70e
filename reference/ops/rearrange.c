/* Ops that repeat, reorder or frame a tensor's elements. */
#include "formula.h"

const tc_definition tc_rearrange_definitions[] = {
    {0},
};
