/* Comparisons and logic. */
#include "formula.h"

const tc_definition tc_compare_definitions[] = {
    {0},
};
