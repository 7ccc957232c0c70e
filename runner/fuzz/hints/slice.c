#include "fuzz/hints.h"

const tc_hint tc_slice_hints[] = {
    {0},
};
