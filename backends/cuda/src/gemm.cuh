/* The GEMM engine: c = a·b on batches of matrices [..., rows, columns] with any strides. The
 * batches of a and b broadcast to that of c, whose elements are apart. Nothing is empty. c has the
 * dtype of a and b, or is float32 for 16-bit floats; either way those are summed in float32 and
 * rounded once. */
#ifndef TC_CUDA_GEMM_CUH
#define TC_CUDA_GEMM_CUH

#include "device.cuh"

namespace tc {

constexpr tc_dtypes GEMM_DTYPES = TC_INEXACT | TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64);

/* The last two axes of a tensor. */
struct Matrix {
    int64_t rows, columns, row_stride, column_stride;
};

inline Matrix matrix_of(const tc_tensor &tensor) {
    int row = tensor.type.rank - 2;
    return {tensor.type.shape[row], tensor.type.shape[row + 1], tensor.strides[row],
            tensor.strides[row + 1]};
}

/* The axes before those. */
inline tc_tensor batch_of(tc_tensor tensor) {
    tensor.type.rank -= 2;
    return tensor;
}

/* The loop over the batch, with the operands c, a and b. */
inline tc_loop batch_loop(const tc_tensor &c, const tc_tensor &a, const tc_tensor &b) {
    tc_tensor batches[] = {batch_of(c), batch_of(a), batch_of(b)};
    const tc_tensor *operands[] = {&batches[0], &batches[1], &batches[2]};
    return tc_loop_over(&batches[0].type, operands, 3);
}

/* Our own kernel, which takes every product. */
tc_status tiled_gemm(tc_job *job, const tc_tensor &c, const tc_tensor &a, const tc_tensor &b);

/* cuBLAS, for the products that suit it. Where the operands are padded with zeros that are no terms
 * of the op, `fewest_terms` is the least that one of its sums has. */
bool suits_blas(const tc_tensor &a, const tc_tensor &b, int64_t fewest_terms = INT64_MAX);
tc_status blas_gemm(tc_job *job, const tc_tensor &c, const tc_tensor &a, const tc_tensor &b);
void close_blas(Device &device);

} // namespace tc

#endif
