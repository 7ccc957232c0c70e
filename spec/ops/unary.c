/* Functions of one number. */
#include "shapes.h"

const tc_op tc_unary_ops[] = {
    {0},
};
