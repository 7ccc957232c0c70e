#include "fuzz/hints.h"

const tc_hint tc_conv_hints[] = {
    {0},
};
