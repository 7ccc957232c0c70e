/* The part of CUDA that the backend uses, for the host compiler, under CUDA's own names. */
#ifndef TC_SIM_CUDA_RUNTIME_H
#define TC_SIM_CUDA_RUNTIME_H

#include <simulator.h>

#include <tuple>

#define TC_SIMULATOR 1

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __launch_bounds__(...)

/* ---- In a kernel ---- */

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

struct dim3 {
    unsigned x, y, z;

    constexpr dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1) noexcept
        : x(along_x), y(along_y), z(along_z) {}
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

inline void __syncthreads(sim::Site site = {__builtin_FILE(), __builtin_LINE()}) {
    sim::barrier(site);
}

inline uint32_t __shfl_xor_sync(unsigned mask, uint32_t value, int distance,
                                sim::Site site = {__builtin_FILE(), __builtin_LINE()}) {
    return sim::exchange(mask, value, distance, site);
}

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

/* A thread runs until it must wait, so nothing comes between the load and the store. */
inline unsigned long long atomicAdd(unsigned long long *address, unsigned long long value) {
    unsigned long long old = sim::load(address);
    sim::store(address, old + value);
    return old;
}

inline unsigned long long atomicMax(unsigned long long *address, unsigned long long value) {
    unsigned long long old = sim::load(address);
    sim::store(address, old > value ? old : value);
    return old;
}

inline unsigned long long atomicCAS(unsigned long long *address, unsigned long long expected,
                                    unsigned long long value) {
    unsigned long long old = sim::load(address);
    sim::store(address, old == expected ? value : old);
    return old;
}

/* ---- On the host ---- */

enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorInvalidDevice = 101,
    cudaErrorIllegalAddress = 700,
    cudaErrorLaunchOutOfResources = 701,
    cudaErrorMisalignedAddress = 716,
    cudaErrorLaunchFailure = 719,
};

enum cudaMemcpyKind { cudaMemcpyHostToDevice = 1, cudaMemcpyDeviceToHost = 2 };

struct cudaDeviceProp {
    char name[256];
    int major, minor, multiProcessorCount;
    size_t totalGlobalMem;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
};

const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error); /* says what the simulator saw, and where */
/* That of the last refused call, which is then forgotten. A kernel's fault never is. */
cudaError_t cudaGetLastError();

cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaRuntimeGetVersion(int *version);
cudaError_t cudaDeviceSynchronize();

cudaError_t cudaMalloc(void **address, size_t bytes);
cudaError_t cudaFree(void *address);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemset(void *address, int byte, size_t bytes);

/* The pool keeps nothing, so its blocks are checked as all others are. There is one stream. */
using cudaMemPool_t = struct CUmemPoolHandle_st *;
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold = 4 };

inline cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device) {
    *pool = nullptr;
    return cudaSetDevice(device);
}
inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *) {
    return cudaDeviceSynchronize();
}
inline cudaError_t cudaMallocAsync(void **address, size_t bytes, std::nullptr_t) {
    return cudaMalloc(address, bytes);
}
inline cudaError_t cudaFreeAsync(void *address, std::nullptr_t) {
    return cudaFree(address);
}

namespace sim {
/* Runs thread(closure) as every thread of a grid. */
cudaError_t launch(const cudaLaunchConfig_t &config, void (*thread)(const void *),
                   const void *closure);
} // namespace sim

/* As on a GPU, a fault in the kernel is reported not by its launch but by every call after it. */
template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               const Arguments &...arguments) {
    static_assert(sizeof(std::tuple<Parameters...>) <= 4096, "a kernel's parameters are too large");
    auto thread = [&] { kernel(arguments...); };
    return sim::launch(
        *config, [](const void *closure) { (*static_cast<decltype(thread) const *>(closure))(); },
        &thread);
}

#endif
