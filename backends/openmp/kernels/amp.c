/* Loss scaling. */
#include "kernels.h"

const tc_kernel tc_omp_amp_kernels[] = {
    {0},
};
