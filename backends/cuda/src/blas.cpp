/* Every call of cuBLAS. */
#include "gemm.cuh"
#include "kernels.cuh"

#include <cublas_v2.h>

#include <climits>

namespace tc {
namespace {

constexpr int64_t LARGEST_BATCH = 65535; /* some of cuBLAS's kernels put the batch on grid.z */
constexpr uintptr_t ALIGNMENT = 16;      /* which its fastest kernels need */

/* Tensor cores cut their sums off where they should round. Rule N7 has no room for that in a sum of
 * fewer terms than this. */
constexpr int64_t SHORTEST_16_BIT_SUM = 16;

tc_status checked(cublasStatus_t result, const char *what, tc_error *error) {
    if (result == CUBLAS_STATUS_SUCCESS)
        return TC_OK;
    return tc_fail(error, "%s: %s", what, cublasGetStatusString(result));
}

/* The default mode has no TF32, but would let the parts of a long sum round to 16 bits. */
tc_status open_blas(tc_job *job) {
    Device &device = device_of(job);
    if (device.blas)
        return TC_OK;
    cublasHandle_t handle = nullptr;
    TC_TRY(checked(cublasCreate(&handle), "cublasCreate", job->error));
    device.blas = handle;
    tc_status status =
        checked(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
                "cublasSetMathMode", job->error);
    if (status != TC_OK)
        close_blas(device);
    return status;
}

cudaDataType blas_type(const tc_tensor &tensor) {
    constexpr cudaDataType types[] = {CUDA_R_16F, CUDA_R_16BF, CUDA_R_32F,
                                      CUDA_R_64F, CUDA_C_32F,  CUDA_C_64F};
    return types[tensor.type.dtype - TC_FLOAT16];
}

/* Column-major storage, of the matrix itself or of its transpose. */
struct Layout {
    cublasOperation_t operation;
    int leading; /* 0 if the strides are neither */
};

Layout layout_of(const tc_tensor &tensor) {
    auto leading = [](const Matrix &m) {
        int64_t stride = m.columns == 1 ? m.rows : m.column_stride;
        bool fits = (m.rows == 1 || m.row_stride == 1) && stride >= m.rows && stride <= INT_MAX;
        return fits ? static_cast<int>(stride) : 0;
    };
    if (int plain = leading(matrix_of(tensor)))
        return {CUBLAS_OP_N, plain};
    return {CUBLAS_OP_T, leading(matrix_of(tc_swap_last_axes(&tensor)))};
}

bool is_usable(const tc_tensor &tensor) {
    return layout_of(tensor).leading &&
           reinterpret_cast<uintptr_t>(tc_data(&tensor)) % ALIGNMENT == 0;
}

tc_status make_usable(tc_job *job, tc_tensor *operand) {
    if (is_usable(*operand))
        return TC_OK;
    tc_tensor original = *operand;
    TC_TRY(scratch_tensor(job, original.type, original.type.dtype, operand));
    return copy(job, operand, &original);
}

/* The operands c, a and b, all usable, and c column-major. */
using Operands = tc_tensor[3];

/* `count` products that start `starts` elements into the operands and lie `strides` apart. */
tc_status multiply_run(tc_job *job, const Operands &operands, const int64_t *starts,
                       const int64_t *strides, int count) {
    /* 1, then 0, whether they are read as real or as complex numbers. */
    alignas(ALIGNMENT) static const float floats[] = {1, 0, 0, 0};
    alignas(ALIGNMENT) static const double doubles[] = {1, 0, 0, 0};
    const auto &[c, a, b] = operands;
    bool wide = tc_dtype_table[c.type.dtype].part == TC_FLOAT64;
    auto scalar = [&](int at) {
        return wide ? static_cast<const void *>(doubles + at) : floats + at;
    };
    auto start = [&](int i) {
        return data<char>(&operands[i]) + starts[i] * tc_dtype_size(operands[i].type.dtype);
    };
    Layout left = layout_of(a);
    Layout right = layout_of(b);
    cublasStatus_t result = cublasGemmStridedBatchedEx(
        device_of(job).blas, left.operation, right.operation, static_cast<int>(matrix_of(c).rows),
        static_cast<int>(matrix_of(c).columns), static_cast<int>(matrix_of(a).columns), scalar(0),
        start(1), blas_type(a), left.leading, strides[1], start(2), blas_type(b), right.leading,
        strides[2], scalar(2), start(0), blas_type(c), layout_of(c).leading, strides[0], count,
        wide ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    return checked(result, "cublasGemmStridedBatchedEx", job->error);
}

/* cuBLAS takes one batch axis. It gets the innermost, and the host loops over the others. */
tc_status multiply_batches(tc_job *job, const Operands &operands) {
    tc_loop loop = batch_loop(operands[0], operands[1], operands[2]);
    int last = loop.rank - 1;
    int64_t strides[] = {loop.strides[0][last], loop.strides[1][last], loop.strides[2][last]};
    for (int64_t done = 0; done < loop.count;) {
        int64_t starts[3] = {};
        int64_t rest = done;
        for (int axis = last; axis >= 0; rest /= loop.shape[axis--])
            for (int i = 0; i < 3; i++)
                starts[i] += rest % loop.shape[axis] * loop.strides[i][axis];
        int64_t count = std::min(loop.shape[last] - done % loop.shape[last], LARGEST_BATCH);
        TC_TRY(multiply_run(job, operands, starts, strides, static_cast<int>(count)));
        done += count;
    }
    return TC_OK;
}

} // namespace

bool suits_blas(const tc_tensor &a, const tc_tensor &b, int64_t fewest_terms) {
    tc_dtype dtype = a.type.dtype;
    int64_t terms = matrix_of(a).columns;
    return tc_dtype_is_inexact(dtype) &&
           (tc_dtype_size(dtype) > 2 || std::min(terms, fewest_terms) >= SHORTEST_16_BIT_SUM) &&
           std::max({matrix_of(a).rows, terms, matrix_of(b).columns}) <= INT_MAX;
}

tc_status blas_gemm(tc_job *job, const tc_tensor &c, const tc_tensor &a, const tc_tensor &b) {
    TC_TRY(open_blas(job));
    tc_tensor product = c;
    tc_tensor left = a;
    tc_tensor right = b;
    TC_TRY(make_usable(job, &left));
    TC_TRY(make_usable(job, &right));
    if (!is_usable(c))
        TC_TRY(scratch_tensor(job, c.type, c.type.dtype, &product));
    if (layout_of(product).operation == CUBLAS_OP_N)
        TC_TRY(multiply_batches(job, {product, left, right}));
    else /* cᵀ = bᵀ·aᵀ */
        TC_TRY(multiply_batches(job, {tc_swap_last_axes(&product), tc_swap_last_axes(&right),
                                      tc_swap_last_axes(&left)}));
    return is_usable(c) ? TC_OK : copy(job, &c, &product);
}

void close_blas(Device &device) {
    if (device.blas)
        (void)cublasDestroy(device.blas); /* there is nobody to tell of a failure */
    device.blas = nullptr;
}

} // namespace tc
