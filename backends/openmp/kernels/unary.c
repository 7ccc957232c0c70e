/* Functions of one number. */
#include "kernels.h"

const tc_kernel tc_omp_unary_kernels[] = {
    {0},
};
