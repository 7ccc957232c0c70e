/* Random numbers. */
#include "formula.h"

const tc_definition tc_random_definitions[] = {
    {0},
};
