/* Faults in functions of one number. */
#include "quirk.h"

const tc_quirk tc_functions_faults[] = {
    {0},
};
