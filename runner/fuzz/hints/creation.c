#include "fuzz/hints.h"

const tc_hint tc_creation_hints[] = {
    {0},
};
