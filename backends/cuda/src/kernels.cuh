/* What the source files offer each other: engines that are compiled once, and the ops' tables. */
#ifndef TC_CUDA_KERNELS_CUH
#define TC_CUDA_KERNELS_CUH

#include "device.cuh"

namespace tc {

/* Both take any strides, and `from` broadcasts to `to`. */
tc_status copy(tc_job *job, const tc_tensor *to, const tc_tensor *from);
tc_status cast(tc_job *job, const tc_tensor *to, const tc_tensor *from);

tc_status fill_with_zeros(tc_job *job, const tc_tensor *out);
/* Sets every element of the output, whatever its strides, to the attribute `value`. */
tc_status run_full(tc_job *job);

/* out = Σ x / divisor, over the axes along which `out` broadcasts to x. `out` has no gaps. A
 * divisor other than 1 needs one inexact dtype for both. */
tc_status sum_into(tc_job *job, const tc_tensor *out, const tc_tensor *x, int64_t divisor = 1);

extern const tc_kernel activation_kernels[], arithmetic_kernels[], cast_kernels[], cvm_kernels[],
    embedding_kernels[], matmul_kernels[], movement_kernels[], nonzero_kernels[], pieces_kernels[],
    sparse_kernels[], sum_kernels[], unary_kernels[], binary_kernels[], compare_kernels[],
    rearrange_kernels[], slice_kernels[], gather_kernels[], scatter_kernels[], scan_kernels[],
    conv_kernels[], pool_kernels[], einsum_kernels[], norm_kernels[], loss_kernels[],
    optimizer_kernels[], amp_kernels[], attention_kernels[], rnn_kernels[], interpolate_kernels[],
    vision_kernels[], random_kernels[], creation_kernels[], reduce_kernels[];
extern const tc_tables sparse_tables;

} // namespace tc

#endif
