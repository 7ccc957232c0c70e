/* Ops that repeat, reorder or frame a tensor's elements. */
#include "kernels.cuh"

namespace tc {

const tc_kernel rearrange_kernels[] = {
    {},
};

} // namespace tc
