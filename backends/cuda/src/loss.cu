/* Losses and metrics. */
#include "kernels.cuh"

namespace tc {

const tc_kernel loss_kernels[] = {
    {},
};

} // namespace tc
