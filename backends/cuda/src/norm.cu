/* Normalization. */
#include "kernels.cuh"

namespace tc {

const tc_kernel norm_kernels[] = {
    {},
};

} // namespace tc
