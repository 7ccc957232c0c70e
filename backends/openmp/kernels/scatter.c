/* Writing a tensor at indices. */
#include "kernels.h"

const tc_kernel tc_omp_scatter_kernels[] = {
    {0},
};
