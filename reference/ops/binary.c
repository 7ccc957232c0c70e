/* Functions of two numbers, beyond the four of arithmetic. */
#include "formula.h"

const tc_definition tc_binary_definitions[] = {
    {0},
};
