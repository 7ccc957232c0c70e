/* Pooling. */
#include "kernels.cuh"

namespace tc {

const tc_kernel pool_kernels[] = {
    {},
};

} // namespace tc
