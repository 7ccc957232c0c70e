/* Sorts and running sums. */
#include "shapes.h"

const tc_op tc_scan_ops[] = {
    {0},
};
