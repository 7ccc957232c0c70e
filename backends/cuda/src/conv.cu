/* Convolutions. */
#include "kernels.cuh"

namespace tc {

const tc_kernel conv_kernels[] = {
    {},
};

} // namespace tc
