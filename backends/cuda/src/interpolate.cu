/* Resizing images. */
#include "kernels.cuh"

namespace tc {

const tc_kernel interpolate_kernels[] = {
    {},
};

} // namespace tc
