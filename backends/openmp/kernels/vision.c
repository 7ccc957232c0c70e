/* Sampling images, and anchor boxes. */
#include "kernels.h"

const tc_kernel tc_omp_vision_kernels[] = {
    {0},
};
