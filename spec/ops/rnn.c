/* Recurrent networks. */
#include "shapes.h"

const tc_op tc_rnn_ops[] = {
    {0},
};
