/* Recurrent networks. */
#include "kernels.h"

const tc_kernel tc_omp_rnn_kernels[] = {
    {0},
};
