#include "fuzz/hints.h"

const tc_hint tc_loss_hints[] = {
    {0},
};
