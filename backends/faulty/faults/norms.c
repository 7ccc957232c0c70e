/* Faults in norms and losses. */
#include "quirk.h"

const tc_quirk tc_norms_faults[] = {
    {0},
};
