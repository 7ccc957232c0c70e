/* Reading and writing a box of a tensor. */
#include "kernels.h"

const tc_kernel tc_omp_slice_kernels[] = {
    {0},
};
