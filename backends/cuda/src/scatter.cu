/* Writing a tensor at indices. */
#include "kernels.cuh"

namespace tc {

const tc_kernel scatter_kernels[] = {
    {},
};

} // namespace tc
