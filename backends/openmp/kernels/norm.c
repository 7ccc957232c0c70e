/* Normalization. */
#include "kernels.h"

const tc_kernel tc_omp_norm_kernels[] = {
    {0},
};
