/* Functions of two numbers, beyond the four of arithmetic. */
#include "kernels.cuh"

namespace tc {

const tc_kernel binary_kernels[] = {
    {},
};

} // namespace tc
