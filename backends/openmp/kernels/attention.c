/* Attention. */
#include "kernels.h"

const tc_kernel tc_omp_attention_kernels[] = {
    {0},
};
