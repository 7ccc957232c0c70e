/* Functions of two numbers, beyond the four of arithmetic. */
#include "kernels.h"

const tc_kernel tc_omp_binary_kernels[] = {
    {0},
};
