/* Reading and writing a box of a tensor. */
#include "formula.h"

const tc_definition tc_slice_definitions[] = {
    {0},
};
