/* Matrix products for the kernels that are made of them. */
#ifndef TC_CUDA_MATMUL_CUH
#define TC_CUDA_MATMUL_CUH

#include "gemm.cuh"

namespace tc {

/* c = a·b by whichever form of the GEMM engine suits them. Here a and b may be empty. */
tc_status multiply(tc_job *job, const tc_tensor &c, const tc_tensor &a, const tc_tensor &b,
                   int64_t fewest_terms = INT64_MAX);

/* The conjugate transpose: a view of real matrices, and a copy of complex ones. */
tc_status adjoint(tc_job *job, const tc_tensor &matrices, tc_tensor *result);

/* The dtype of a product or a sum that is not yet the result (rule N11). */
inline tc_dtype partial_dtype(tc_dtype dtype) {
    return tc_dtype_size(dtype) == 2 ? TC_FLOAT32 : dtype;
}

/* Indices [first, first + count) of one axis. */
inline tc_tensor narrowed(tc_tensor tensor, int axis, int64_t first, int64_t count) {
    tensor.offset += first * tensor.strides[axis] * tc_dtype_size(tensor.type.dtype);
    tensor.type.shape[axis] = count;
    return tensor;
}

} // namespace tc

#endif
