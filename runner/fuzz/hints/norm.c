#include "fuzz/hints.h"

const tc_hint tc_norm_hints[] = {
    {0},
};
