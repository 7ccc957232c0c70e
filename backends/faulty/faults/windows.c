/* Faults in convolutions and pooling. */
#include "quirk.h"

const tc_quirk tc_windows_faults[] = {
    {0},
};
