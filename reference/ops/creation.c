/* Ops that make a tensor from attributes. */
#include "formula.h"

const tc_definition tc_creation_definitions[] = {
    {0},
};
