/* Functions of one number. */
#include "kernels.cuh"

namespace tc {

const tc_kernel unary_kernels[] = {
    {},
};

} // namespace tc
