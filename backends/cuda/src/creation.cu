/* Ops that make a tensor from attributes. */
#include "kernels.cuh"

namespace tc {

const tc_kernel creation_kernels[] = {
    {},
};

} // namespace tc
