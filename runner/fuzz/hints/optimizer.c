#include "fuzz/hints.h"

const tc_hint tc_optimizer_hints[] = {
    {0},
};
