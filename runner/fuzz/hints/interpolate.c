#include "fuzz/hints.h"

const tc_hint tc_interpolate_hints[] = {
    {0},
};
