#include "fuzz/hints.h"

const tc_hint tc_reduce_hints[] = {
    {0},
};
