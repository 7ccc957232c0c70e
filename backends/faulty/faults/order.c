/* Faults in reductions and sorts. */
#include "quirk.h"

const tc_quirk tc_order_faults[] = {
    {0},
};
