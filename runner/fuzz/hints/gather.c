#include "fuzz/hints.h"

const tc_hint tc_gather_hints[] = {
    {0},
};
