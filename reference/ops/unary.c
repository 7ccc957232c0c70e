/* Functions of one number. */
#include "formula.h"

const tc_definition tc_unary_definitions[] = {
    {0},
};
