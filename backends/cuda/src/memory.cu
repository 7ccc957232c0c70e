#include "memory.cuh"

#include "walk.cuh"

namespace tc {
namespace {

/* Workers share a card, so each keeps at most this part of it idle. */
constexpr size_t IDLE_SHARE = 16;

bool is_pooled;

/* What a launch's 4 KB of parameters can carry. */
struct Parcel {
    char bytes[3968];
};

__global__ void __launch_bounds__(BLOCK)
    deliver_kernel(const __grid_constant__ Parcel parcel, char *to, int64_t count) {
    for (int64_t i = first_item(); i < count; i += item_stride())
        store(to + i, parcel.bytes[i]);
}

} // namespace

bool open_pool(int device, size_t device_bytes) {
    cudaMemPool_t pool = nullptr;
    uint64_t idle = device_bytes / IDLE_SHARE;
    void *trial = nullptr;
    is_pooled =
        cudaDeviceGetDefaultMemPool(&pool, device) == cudaSuccess &&
        cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &idle) == cudaSuccess &&
        cudaMallocAsync(&trial, 1, nullptr) == cudaSuccess &&
        cudaFreeAsync(trial, nullptr) == cudaSuccess;
    (void)cudaGetLastError(); /* or CUB would take a refusal for its own */
    return is_pooled;
}

tc_status allocate_bytes(size_t bytes, void **address, const char *what, tc_error *error) {
    bytes = std::max<size_t>(bytes, 1);
    return checked(is_pooled ? cudaMallocAsync(address, bytes, nullptr)
                             : cudaMalloc(address, bytes),
                   what, error);
}

/* It fails only after a fault, which every later call reports. */
void release_bytes(void *address) {
    (void)(is_pooled ? cudaFreeAsync(address, nullptr) : cudaFree(address));
}

/* cudaMemcpy waits for all earlier kernels, so a few bytes travel with a launch instead. */
tc_status upload_bytes(tc_job *job, void *to, const void *from, size_t bytes) {
    if (bytes == 0)
        return TC_OK;
    if (bytes > sizeof(Parcel))
        return checked(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice), "copying to the device",
                       job->error);
    Parcel parcel = {};
    memcpy(parcel.bytes, from, bytes);
    auto count = static_cast<int64_t>(bytes);
    return launch(job, deliver_kernel, grid_for(job, divide_up(count, BLOCK)), parcel,
                  static_cast<char *>(to), count);
}

} // namespace tc
