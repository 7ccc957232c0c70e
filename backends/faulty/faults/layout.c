/* Faults in slices and rearrangements. */
#include "quirk.h"

const tc_quirk tc_layout_faults[] = {
    {0},
};
