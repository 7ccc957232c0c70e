/* Random numbers. */
#include "kernels.h"

const tc_kernel tc_omp_random_kernels[] = {
    {0},
};
