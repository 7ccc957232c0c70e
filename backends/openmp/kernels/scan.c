/* Sorts and running sums. */
#include "kernels.h"

const tc_kernel tc_omp_scan_kernels[] = {
    {0},
};
