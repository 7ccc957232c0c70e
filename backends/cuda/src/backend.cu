/* The entry point: options, choosing the GPU, and device memory. */
#include "gemm.cuh"
#include "kernels.cuh"
#include "memory.cuh"

#include <charconv>
#include <cstdio>
#include <cstring>

namespace tc {
namespace {

#ifdef TC_SIMULATOR
constexpr bool SIMULATED = true;
#else
constexpr bool SIMULATED = false;
#endif

struct {
    tc_sdk sdk;
    Device device;
    char device_name[320], driver[80];
} state;

/* ---- Memory ---- */

tc_status allocate(void *, size_t bytes, void **memory, tc_error *error) {
    return allocate_bytes(bytes, memory, "allocating device memory", error);
}

void release(void *, void *memory) {
    release_bytes(memory);
}

tc_status wait(void *, tc_error *error) {
    return checked(cudaDeviceSynchronize(), "waiting for the device", error);
}

tc_status upload(void *context, void *memory, size_t offset, const void *from, size_t bytes,
                 tc_error *error) {
    TC_TRY(checked(
        cudaMemcpy(static_cast<char *>(memory) + offset, from, bytes, cudaMemcpyHostToDevice),
        "copying to the device", error));
    return wait(context, error); /* cudaMemcpy returns once pageable memory is staged */
}

tc_status download(void *, void *memory, size_t offset, void *to, size_t bytes, tc_error *error) {
    return checked(
        cudaMemcpy(to, static_cast<char *>(memory) + offset, bytes, cudaMemcpyDeviceToHost),
        "copying from the device", error);
}

/* ---- Opening ---- */

struct Options {
    int device = 0;
    int seed = 0; /* of the simulator's order of blocks and threads */
};

tc_status read_option(const tc_option &option, Options *options, tc_error *error) {
    int *value = nullptr;
    if (strcmp(option.key, "device") == 0)
        value = &options->device;
    else if (SIMULATED && strcmp(option.key, "seed") == 0)
        value = &options->seed;
    else
        return tc_fail(error, "there is no option \"%s\"; this backend takes device=N%s",
                       option.key, SIMULATED ? " and seed=N" : "");
    const char *end = option.value + strlen(option.value);
    std::from_chars_result read = std::from_chars(option.value, end, *value);
    if (read.ec != std::errc() || read.ptr != end || *value < 0)
        return tc_fail(error, "option %s is \"%s\", not a whole number from 0 to %d", option.key,
                       option.value, INT32_MAX);
    return TC_OK;
}

tc_status select_device(int index, tc_error *error) {
    int count = 0;
    if (checked(cudaGetDeviceCount(&count), "no GPU can be used", error) != TC_OK)
        return tc_fail(error, "%s. `--backend cuda-sim` runs the same kernels on the host",
                       error->message);
    if (index >= count)
        return tc_fail(error, "option device is %d, but this machine has %d, numbered from 0",
                       index, count);
    return checked(cudaSetDevice(index), "cudaSetDevice", error);
}

tc_status prepare_device(int index, tc_error *error) {
    cudaDeviceProp properties;
    int driver = 0;
    int runtime = 0;
    TC_TRY(checked(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties", error));
    TC_TRY(checked(cudaDriverGetVersion(&driver), "cudaDriverGetVersion", error));
    TC_TRY(checked(cudaRuntimeGetVersion(&runtime), "cudaRuntimeGetVersion", error));
    state.device.multiprocessors = properties.multiProcessorCount;
    bool is_pooled = open_pool(index, properties.totalGlobalMem);
    snprintf(state.device_name, sizeof state.device_name, "%s (sm_%d%d)", properties.name,
             properties.major, properties.minor);
    snprintf(state.driver, sizeof state.driver, "CUDA driver %d.%d, runtime %d.%d%s", driver / 1000,
             driver % 1000 / 10, runtime / 1000, runtime % 1000 / 10,
             is_pooled ? "" : ", no memory pool");
    return TC_OK;
}

__global__ void probe_kernel() {}

/* A build for another architecture should fail here once, and not in every case. */
tc_status probe(tc_error *error) {
    tc_job job = {};
    job.error = error;
    if (launch(&job, probe_kernel, 1) == TC_OK && wait(nullptr, error) == TC_OK)
        return TC_OK;
    return tc_fail(error, "%s cannot run this build; check CMAKE_CUDA_ARCHITECTURES: %s",
                   state.device_name, error->message);
}

const tc_backend *assemble() {
    static const tc_memory memory = {sizeof memory, allocate, release, upload, download, wait};
    static const tc_kernel *const kernels[] = {activation_kernels,  arithmetic_kernels,
                                               cast_kernels,        cvm_kernels,
                                               embedding_kernels,   matmul_kernels,
                                               movement_kernels,    nonzero_kernels,
                                               pieces_kernels,      sparse_kernels,
                                               sum_kernels,         unary_kernels,
                                               binary_kernels,      compare_kernels,
                                               rearrange_kernels,   slice_kernels,
                                               gather_kernels,      scatter_kernels,
                                               scan_kernels,        conv_kernels,
                                               pool_kernels,        einsum_kernels,
                                               norm_kernels,        loss_kernels,
                                               optimizer_kernels,   amp_kernels,
                                               attention_kernels,   rnn_kernels,
                                               interpolate_kernels, vision_kernels,
                                               random_kernels,      creation_kernels,
                                               reduce_kernels,      nullptr};
    tc_backend &backend = state.sdk.backend;
    backend.name = SIMULATED ? "cuda-sim" : "cuda";
    backend.flags = SIMULATED ? TC_SIMULATED : 0;
    backend.profile = TC_PROFILE_PRECISE;
    backend.version = TC_VERSION;
    backend.device = SIMULATED ? "a GPU simulated on the host" : state.device_name;
    backend.driver = SIMULATED ? "none" : state.driver;
    backend.memory = &memory;
    backend.tables = &sparse_tables;
    backend.close = [](void *) { close_blas(state.device); };
    state.sdk.kernels = kernels;
    state.sdk.copy = copy;
    state.sdk.context = &state.device;
    return tc_sdk_backend(&state.sdk);
}

} // namespace
} // namespace tc

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    tc::Options options;
    for (int32_t i = 0; i < setup->option_count; i++)
        TC_TRY(tc::read_option(setup->options[i], &options, error));
#ifdef TC_SIMULATOR
    sim::set_seed(options.seed);
#endif
    TC_TRY(tc::select_device(options.device, error));
    TC_TRY(tc::prepare_device(options.device, error));
    TC_TRY(tc::probe(error));
    *backend = tc::assemble();
    return TC_OK;
}
