/* Loss scaling. */
#include "kernels.cuh"

namespace tc {

const tc_kernel amp_kernels[] = {
    {},
};

} // namespace tc
