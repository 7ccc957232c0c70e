/* Dense optimizers. */
#include "kernels.cuh"

namespace tc {

const tc_kernel optimizer_kernels[] = {
    {},
};

} // namespace tc
