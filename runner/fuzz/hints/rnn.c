#include "fuzz/hints.h"

const tc_hint tc_rnn_hints[] = {
    {0},
};
