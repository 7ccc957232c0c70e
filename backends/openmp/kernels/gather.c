/* Reading a tensor at indices. */
#include "kernels.h"

const tc_kernel tc_omp_gather_kernels[] = {
    {0},
};
