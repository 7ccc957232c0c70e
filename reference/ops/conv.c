/* Convolutions. */
#include "formula.h"

const tc_definition tc_conv_definitions[] = {
    {0},
};
