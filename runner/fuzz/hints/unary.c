#include "fuzz/hints.h"

const tc_hint tc_unary_hints[] = {
    {0},
};
