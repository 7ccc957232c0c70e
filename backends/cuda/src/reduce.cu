/* Reductions. */
#include "kernels.cuh"

namespace tc {

const tc_kernel reduce_kernels[] = {
    {},
};

} // namespace tc
