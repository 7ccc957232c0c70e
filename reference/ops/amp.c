/* Loss scaling. */
#include "formula.h"

const tc_definition tc_amp_definitions[] = {
    {0},
};
