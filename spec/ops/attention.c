/* Attention. */
#include "shapes.h"

const tc_op tc_attention_ops[] = {
    {0},
};
