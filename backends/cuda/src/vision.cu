/* Sampling images, and anchor boxes. */
#include "kernels.cuh"

namespace tc {

const tc_kernel vision_kernels[] = {
    {},
};

} // namespace tc
