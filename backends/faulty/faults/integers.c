/* Faults in functions of two numbers. */
#include "quirk.h"

const tc_quirk tc_integers_faults[] = {
    {0},
};
