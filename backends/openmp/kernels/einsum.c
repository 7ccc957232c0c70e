/* Products that come down to matmul. */
#include "kernels.h"

const tc_kernel tc_omp_einsum_kernels[] = {
    {0},
};
