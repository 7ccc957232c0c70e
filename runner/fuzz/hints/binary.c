#include "fuzz/hints.h"

const tc_hint tc_binary_hints[] = {
    {0},
};
