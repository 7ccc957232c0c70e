/* Random numbers. */
#include "shapes.h"

const tc_op tc_random_ops[] = {
    {0},
};
