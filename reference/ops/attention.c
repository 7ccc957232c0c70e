/* Attention. */
#include "formula.h"

const tc_definition tc_attention_definitions[] = {
    {0},
};
