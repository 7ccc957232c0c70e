/* Attention. */
#include "kernels.cuh"

namespace tc {

const tc_kernel attention_kernels[] = {
    {},
};

} // namespace tc
