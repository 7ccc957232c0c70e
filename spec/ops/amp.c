/* Loss scaling. */
#include "shapes.h"

const tc_op tc_amp_ops[] = {
    {0},
};
