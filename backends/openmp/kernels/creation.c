/* Ops that make a tensor from attributes. */
#include "kernels.h"

const tc_kernel tc_omp_creation_kernels[] = {
    {0},
};
