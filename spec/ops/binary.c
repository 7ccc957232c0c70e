/* Functions of two numbers, beyond the four of arithmetic. */
#include "shapes.h"

const tc_op tc_binary_ops[] = {
    {0},
};
