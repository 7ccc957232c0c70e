/* Comparisons and logic. */
#include "kernels.h"

const tc_kernel tc_omp_compare_kernels[] = {
    {0},
};
