/* Comparisons and logic. */
#include "shapes.h"

const tc_op tc_compare_ops[] = {
    {0},
};
