/* cuBLAS's checks of its arguments, then a plain loop that runs as a kernel of one thread. */
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <complex>
#include <numeric>
#include <vector>

struct cublasContext {
    cublasMath_t mode;
    std::vector<std::byte> workspace; /* a kernel that faults is not unwound, so it owns nothing */
};

namespace {

template <class T>
T widen(T x) {
    return x;
}
float widen(__half x) {
    return __half2float(x);
}
float widen(__nv_bfloat16 x) {
    return __bfloat162float(x);
}

template <class T>
void put(T *to, T x) {
    sim::store(to, x);
}
void put(__half *to, float x) {
    sim::store(to, __float2half_rn(x));
}
void put(__nv_bfloat16 *to, float x) {
    sim::store(to, __float2bfloat16_rn(x));
}

struct Operand {
    const void *data;
    int64_t leading, stride;
    bool transposed;

    template <class T>
    T *at(int64_t batch, int64_t row, int64_t column) const {
        return static_cast<T *>(const_cast<void *>(data)) + batch * stride +
               (transposed ? column + row * leading : row + column * leading);
    }

    bool holds(int64_t rows, int64_t columns) const {
        return leading >= std::max<int64_t>(1, transposed ? columns : rows);
    }
};

struct Gemm {
    int64_t m, n, k, batches;
    const void *alpha, *beta;
    Operand a, b, c;
    std::vector<std::byte> *workspace;
};

template <class Out, class In>
void gemm_kernel(const Gemm &g) {
    using Sum = decltype(widen(In{}));
    Sum alpha = *static_cast<const Sum *>(g.alpha);
    Sum beta = *static_cast<const Sum *>(g.beta);
    g.workspace->resize((g.m + 1) * g.k * sizeof(Sum));
    Sum *column = reinterpret_cast<Sum *>(g.workspace->data());
    Sum *rows = column + g.k;
    for (int64_t batch = 0; batch < g.batches; batch++) {
        for (int64_t i = 0; i < g.m * g.k; i++)
            rows[i] = widen(sim::load(g.a.at<In>(batch, i / g.k, i % g.k)));
        for (int64_t j = 0; j < g.n; j++) {
            for (int64_t i = 0; i < g.k; i++)
                column[i] = widen(sim::load(g.b.at<In>(batch, i, j)));
            for (int64_t i = 0; i < g.m; i++) {
                Sum sum = alpha * std::inner_product(column, column + g.k, rows + i * g.k, Sum{});
                Out *out = g.c.at<Out>(batch, i, j);
                put(out, beta == Sum{} ? sum : sum + beta * widen(sim::load(out)));
            }
        }
    }
}

/* cuBLAS's table of supported types. */
const struct {
    cublasComputeType_t compute;
    cudaDataType in, out;
    void (*kernel)(const Gemm &);
} combinations[] = {
    {CUBLAS_COMPUTE_32F, CUDA_R_16F, CUDA_R_16F, gemm_kernel<__half, __half>},
    {CUBLAS_COMPUTE_32F, CUDA_R_16F, CUDA_R_32F, gemm_kernel<float, __half>},
    {CUBLAS_COMPUTE_32F, CUDA_R_16BF, CUDA_R_16BF, gemm_kernel<__nv_bfloat16, __nv_bfloat16>},
    {CUBLAS_COMPUTE_32F, CUDA_R_16BF, CUDA_R_32F, gemm_kernel<float, __nv_bfloat16>},
    {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F, gemm_kernel<float, float>},
    {CUBLAS_COMPUTE_32F, CUDA_C_32F, CUDA_C_32F,
     gemm_kernel<std::complex<float>, std::complex<float>>},
    {CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, gemm_kernel<double, double>},
    {CUBLAS_COMPUTE_64F, CUDA_C_64F, CUDA_C_64F,
     gemm_kernel<std::complex<double>, std::complex<double>>},
};

} // namespace

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    *handle = new cublasContext{CUBLAS_DEFAULT_MATH};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    cublasStatus_t status = handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
    delete handle;
    return status;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    handle->mode = mode;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) {
    switch (status) {
    case CUBLAS_STATUS_SUCCESS:
        return "success";
    case CUBLAS_STATUS_NOT_INITIALIZED:
        return "there is no handle";
    case CUBLAS_STATUS_INVALID_VALUE:
        return "a size, a leading dimension or a scalar is invalid";
    case CUBLAS_STATUS_NOT_SUPPORTED:
        return "these types, this math mode or so large a batch are not supported";
    default:
        return cudaGetErrorString(cudaDeviceSynchronize());
    }
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void *alpha, const void *A, cudaDataType Atype, int lda, long long strideA, const void *B,
    cudaDataType Btype, int ldb, long long strideB, const void *beta, void *C, cudaDataType Ctype,
    int ldc, long long strideC, int batchCount, cublasComputeType_t computeType, cublasGemmAlgo_t) {
    Operand a = {A, lda, strideA, transa == CUBLAS_OP_T};
    Operand b = {B, ldb, strideB, transb == CUBLAS_OP_T};
    Operand c = {C, ldc, strideC, false};
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (std::min({m, n, k, batchCount}) < 0 || !a.holds(m, k) || !b.holds(k, n) || !c.holds(m, n) ||
        !alpha || !beta)
        return CUBLAS_STATUS_INVALID_VALUE;
    bool may_round_early =
        (Ctype == CUDA_R_16F || Ctype == CUDA_R_16BF) && handle->mode == CUBLAS_DEFAULT_MATH;
    if (batchCount > 65535 || may_round_early || Atype != Btype)
        return CUBLAS_STATUS_NOT_SUPPORTED;
    for (const auto &types : combinations) {
        if (types.compute != computeType || types.in != Atype || types.out != Ctype)
            continue;
        cudaLaunchConfig_t config = {};
        cudaError_t error =
            cudaLaunchKernelEx(&config, types.kernel,
                               Gemm{m, n, k, batchCount, alpha, beta, a, b, c, &handle->workspace});
        return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
    }
    return CUBLAS_STATUS_NOT_SUPPORTED;
}
