#include "fuzz/hints.h"

const tc_hint tc_rearrange_hints[] = {
    {0},
};
