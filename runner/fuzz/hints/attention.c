#include "fuzz/hints.h"

const tc_hint tc_attention_hints[] = {
    {0},
};
