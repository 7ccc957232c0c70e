#include "fuzz/hints.h"

const tc_hint tc_einsum_hints[] = {
    {0},
};
