/* Resizing images. */
#include "formula.h"

const tc_definition tc_interpolate_definitions[] = {
    {0},
};
