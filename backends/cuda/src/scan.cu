/* Sorts and running sums. */
#include "kernels.cuh"

namespace tc {

const tc_kernel scan_kernels[] = {
    {},
};

} // namespace tc
