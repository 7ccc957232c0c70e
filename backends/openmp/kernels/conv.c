/* Convolutions. */
#include "kernels.h"

const tc_kernel tc_omp_conv_kernels[] = {
    {0},
};
