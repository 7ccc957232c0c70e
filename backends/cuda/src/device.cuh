/* The host's side of the GPU: checked runtime calls and launches, all on the default stream. */
#ifndef TC_CUDA_DEVICE_CUH
#define TC_CUDA_DEVICE_CUH

#include <tc/geometry.h>

#include <cuda_runtime.h>

#include <algorithm>

struct cublasContext;

namespace tc {

constexpr int WARP = 32;
constexpr int BLOCK = 256; /* the threads of every block */

/* For __launch_bounds__ where ptxas would spill to fit more blocks. It allows a thread that works
 * on T 64 registers, or 80 if T is wide. */
template <class T>
constexpr int FEW_BLOCKS = sizeof(T) < 8 ? 4 : 3;

/* tc_job.context */
struct Device {
    int multiprocessors;
    cublasContext *blas; /* made on first use, because that is slow */
};

inline Device &device_of(const tc_job *job) {
    return *static_cast<Device *>(job->context);
}

inline tc_status checked(cudaError_t result, const char *what, tc_error *error) {
    if (result == cudaSuccess)
        return TC_OK;
    (void)cudaGetLastError(); /* or CUB would take this error for its own, in a later call */
    return tc_fail(error, "%s: %s (%s)", what, cudaGetErrorString(result),
                   cudaGetErrorName(result));
}

__host__ __device__ constexpr int64_t divide_up(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

/* The blocks that the device runs at once. */
inline int64_t resident_blocks(const tc_job *job) {
    return int64_t{device_of(job).multiprocessors} * 8;
}

/* A grid for `blocks` blocks of work. It may be smaller, so every kernel strides over its work. */
inline unsigned grid_for(const tc_job *job, int64_t blocks) {
    return static_cast<unsigned>(std::min(blocks, resident_blocks(job) * 8));
}

template <class... Parameters, class... Arguments>
tc_status launch(tc_job *job, void (*kernel)(Parameters...), dim3 grid,
                 const Arguments &...arguments) {
    cudaLaunchConfig_t config = {};
    config.gridDim = grid;
    config.blockDim = dim3(BLOCK);
    return checked(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel",
                   job->error);
}

template <class T>
T *data(const tc_tensor *tensor) {
    return static_cast<T *>(tc_data(tensor));
}

/* Copies and clearing take their turn among the launches. A download waits for them, and so does an
 * upload of about 4 KB or more. */
tc_status upload_bytes(tc_job *job, void *to, const void *from, size_t bytes);

template <class T>
tc_status upload_array(tc_job *job, T *to, const T *from, int64_t count) {
    return upload_bytes(job, to, from, count * sizeof(T));
}

template <class T>
tc_status download_array(tc_job *job, T *to, const T *from, int64_t count) {
    return checked(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyDeviceToHost),
                   "copying from the device", job->error);
}

template <class T>
tc_status clear_array(tc_job *job, T *array, int64_t count) {
    return checked(cudaMemset(array, 0, count * sizeof(T)), "cudaMemset", job->error);
}

/* Scratch that is aligned for any vector, and lasts until the op returns. */
template <class T>
tc_status scratch_array(tc_job *job, int64_t count, T **array) {
    void *address = nullptr;
    TC_TRY(tc_job_scratch_bytes(job, static_cast<size_t>(count) * sizeof(T), &address));
    *array = static_cast<T *>(address);
    return TC_OK;
}

/* The same, filled from the host. */
template <class T>
tc_status scratch_copy(tc_job *job, const T *from, int64_t count, const T **array) {
    T *copy = nullptr;
    TC_TRY(scratch_array(job, count, &copy));
    *array = copy;
    return upload_array(job, copy, from, count);
}

/* The same as a row-major tensor. */
inline tc_status scratch_tensor(tc_job *job, tc_type type, tc_dtype dtype, tc_tensor *tensor) {
    void *address = nullptr;
    type.dtype = dtype;
    TC_TRY(tc_job_scratch_bytes(job, tc_bytes(&type), &address));
    *tensor = tc_tensor_of(&type, address);
    return TC_OK;
}

} // namespace tc

#endif
