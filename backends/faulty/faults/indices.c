/* Faults in gathers and scatters. */
#include "quirk.h"

const tc_quirk tc_indices_faults[] = {
    {0},
};
