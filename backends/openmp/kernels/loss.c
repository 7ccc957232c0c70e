/* Losses and metrics. */
#include "kernels.h"

const tc_kernel tc_omp_loss_kernels[] = {
    {0},
};
