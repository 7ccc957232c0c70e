/* Sorts and running sums. */
#include "formula.h"

const tc_definition tc_scan_definitions[] = {
    {0},
};
