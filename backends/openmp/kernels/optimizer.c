/* Dense optimizers. */
#include "kernels.h"

const tc_kernel tc_omp_optimizer_kernels[] = {
    {0},
};
