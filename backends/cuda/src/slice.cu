/* Reading and writing a box of a tensor. */
#include "kernels.cuh"

namespace tc {

const tc_kernel slice_kernels[] = {
    {},
};

} // namespace tc
