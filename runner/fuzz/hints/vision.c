#include "fuzz/hints.h"

const tc_hint tc_vision_hints[] = {
    {0},
};
