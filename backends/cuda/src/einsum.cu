/* Products that come down to matmul. */
#include "kernels.cuh"

namespace tc {

const tc_kernel einsum_kernels[] = {
    {},
};

} // namespace tc
