/* Recurrent networks. */
#include "formula.h"

const tc_definition tc_rnn_definitions[] = {
    {0},
};
