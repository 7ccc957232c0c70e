/* Sampling images, and anchor boxes. */
#include "formula.h"

const tc_definition tc_vision_definitions[] = {
    {0},
};
