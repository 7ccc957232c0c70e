#include "fuzz/hints.h"

const tc_hint tc_random_hints[] = {
    {0},
};
