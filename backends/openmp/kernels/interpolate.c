/* Resizing images. */
#include "kernels.h"

const tc_kernel tc_omp_interpolate_kernels[] = {
    {0},
};
