/* Reading a tensor at indices. */
#include "kernels.cuh"

namespace tc {

const tc_kernel gather_kernels[] = {
    {},
};

} // namespace tc
