/* Pooling. */
#include "kernels.h"

const tc_kernel tc_omp_pool_kernels[] = {
    {0},
};
