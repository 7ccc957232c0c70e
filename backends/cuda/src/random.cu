/* Random numbers. */
#include "kernels.cuh"

namespace tc {

const tc_kernel random_kernels[] = {
    {},
};

} // namespace tc
