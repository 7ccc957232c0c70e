/* Comparisons and logic. */
#include "kernels.cuh"

namespace tc {

const tc_kernel compare_kernels[] = {
    {},
};

} // namespace tc
