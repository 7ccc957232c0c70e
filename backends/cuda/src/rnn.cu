/* Recurrent networks. */
#include "kernels.cuh"

namespace tc {

const tc_kernel rnn_kernels[] = {
    {},
};

} // namespace tc
