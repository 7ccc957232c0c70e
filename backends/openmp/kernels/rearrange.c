/* Ops that repeat, reorder or frame a tensor's elements. */
#include "kernels.h"

const tc_kernel tc_omp_rearrange_kernels[] = {
    {0},
};
