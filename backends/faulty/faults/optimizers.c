/* Faults in dense optimizers. */
#include "quirk.h"

const tc_quirk tc_optimizers_faults[] = {
    {0},
};
