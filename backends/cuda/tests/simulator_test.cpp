/* Each fault that the simulator claims to catch, beside the correct code that it lets through. */
#include "access.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cublas_v2.h>

#include <algorithm>
#include <csignal>
#include <numeric>
#include <vector>

extern "C" {
#include <tc/test.h>
}

namespace {

using tc::load;
using tc::shared;
using tc::store;

constexpr int THREADS = 128;

template <class T>
T *allocate(size_t count) {
    void *address = nullptr;
    ck_assert_int_eq(cudaMalloc(&address, count * sizeof(T)), cudaSuccess);
    return static_cast<T *>(address);
}

std::vector<unsigned> download(const unsigned *array, size_t count) {
    std::vector<unsigned> values(count);
    ck_assert_int_eq(
        cudaMemcpy(values.data(), array, count * sizeof *array, cudaMemcpyDeviceToHost),
        cudaSuccess);
    return values;
}

/* The first error of a launch and the wait for it. */
template <class... Parameters, class... Arguments>
cudaError_t run(dim3 grid, dim3 block, void (*kernel)(Parameters...), Arguments... arguments) {
    cudaLaunchConfig_t config = {grid, block};
    cudaError_t error = cudaLaunchKernelEx(&config, kernel, arguments...);
    return error != cudaSuccess ? error : cudaDeviceSynchronize();
}

void expect(cudaError_t actual, cudaError_t error, const char *reason) {
    ck_assert_int_eq(actual, error);
    ck_assert_contains(cudaGetErrorString(actual), reason);
}

/* ---- Barriers and shuffles ---- */

enum Barriers { BOTH, NONE_AFTER_WRITING, NONE_AFTER_READING };

__global__ void reverse_twice(unsigned *out, Barriers barriers) {
    auto &values = shared<unsigned[THREADS]>();
    unsigned value = threadIdx.x;
    for (int round = 0; round < 2; round++) {
        values[threadIdx.x] = value;
        if (barriers != NONE_AFTER_WRITING)
            __syncthreads();
        value = values[THREADS - 1 - threadIdx.x] + 1;
        if (barriers != NONE_AFTER_READING)
            __syncthreads();
    }
    store(out + threadIdx.x, value);
}

START_TEST(a_missing_barrier_gives_wrong_values)
{
    std::vector<unsigned> right(THREADS);
    std::iota(right.begin(), right.end(), 2);
    auto *out = allocate<unsigned>(THREADS);
    ck_assert_int_eq(run(1, THREADS, reverse_twice, out, static_cast<Barriers>(_i)), cudaSuccess);
    ck_assert_int_eq(download(out, THREADS) == right, _i == BOTH);
}
END_TEST

__global__ void read_then_write_shared(unsigned *out) {
    store(out + blockIdx.x, shared<unsigned>());
    shared<unsigned>() = 0;
}

START_TEST(shared_memory_is_poisoned_for_every_block)
{
    auto *out = allocate<unsigned>(3);
    ck_assert_int_eq(run(3, 1, read_then_write_shared, out), cudaSuccess);
    ck_assert(download(out, 3) == std::vector<unsigned>(3, 0xffffffff));
}
END_TEST

__global__ void sum_warps(unsigned *out) {
    unsigned sum = threadIdx.x;
    for (int distance = 1; distance < 32; distance *= 2)
        sum += __shfl_xor_sync(0xffffffff, sum, distance);
    store(out + threadIdx.x, sum);
}

START_TEST(shuffles_stay_within_a_warp)
{
    std::vector<unsigned> right(32, 496); /* 0 + ... + 31 */
    right.resize(64, 1520);               /* 32 + ... + 63 */
    auto *out = allocate<unsigned>(64);
    ck_assert_int_eq(run(1, 64, sum_warps, out), cudaSuccess);
    ck_assert(download(out, 64) == right);
    expect(run(1, 40, sum_warps, out), cudaErrorLaunchFailure, "8 threads wait at");
}
END_TEST

__global__ void skip_barrier(bool take_another) {
    if (threadIdx.x != 5) {
        __syncthreads();
        return;
    }
    if (take_another)
        __syncthreads();
}

START_TEST(a_divergent_barrier_is_a_fault)
{
    expect(run(1, THREADS, skip_barrier, _i == 1), cudaErrorLaunchFailure,
           _i == 1 ? "and others at" : "127 threads wait at");
}
END_TEST

/* ---- Order ---- */

__global__ void take_turn(unsigned *next, unsigned *turns) {
    unsigned turn = load(next);
    store(next, turn + 1);
    store(turns + turn, blockIdx.x + threadIdx.x);
}

std::vector<unsigned> order_of(int seed, unsigned blocks, unsigned threads) {
    auto *next = allocate<unsigned>(1);
    auto *turns = allocate<unsigned>(THREADS);
    unsigned zero = 0;
    ck_assert_int_eq(cudaMemcpy(next, &zero, sizeof zero, cudaMemcpyHostToDevice), cudaSuccess);
    sim::set_seed(seed);
    ck_assert_int_eq(run(blocks, threads, take_turn, next, turns), cudaSuccess);
    return download(turns, THREADS);
}

START_TEST(the_seed_shuffles_blocks_and_threads)
{
    unsigned blocks = _i ? THREADS : 1;
    std::vector<unsigned> plain(THREADS);
    std::iota(plain.begin(), plain.end(), 0);
    std::vector<unsigned> order = order_of(1, blocks, THREADS / blocks);
    ck_assert(order != plain);
    ck_assert(std::is_permutation(order.begin(), order.end(), plain.begin()));
    ck_assert(order != order_of(2, blocks, THREADS / blocks));
    ck_assert(order == order_of(1, blocks, THREADS / blocks));
}
END_TEST

/* ---- Memory ---- */

__global__ void load_vector(const float *from) {
    load(reinterpret_cast<const uint4 *>(from));
}

START_TEST(a_misaligned_vector_load_fails_the_device_for_good)
{
    auto *array = allocate<float>(8);
    ck_assert_int_eq(run(1, 1, load_vector, array + 4), cudaSuccess);
    expect(run(1, 1, load_vector, array + 1), cudaErrorMisalignedAddress, "reads 16 bytes");
    expect(run(1, 1, load_vector, array + 4), cudaErrorMisalignedAddress, "reads 16 bytes");
}
END_TEST

START_TEST(a_kernel_reaches_only_live_allocations)
{
    alignas(16) float on_host[4] = {};
    auto *seven = allocate<float>(7);
    auto *freed = allocate<float>(4);
    ck_assert_int_eq(cudaFree(freed), cudaSuccess);
    const float *addresses[] = {seven + 4, seven - 4, freed, on_host};
    expect(run(1, 1, load_vector, addresses[_i]), cudaErrorIllegalAddress,
           "outside every allocation");
}
END_TEST

START_TEST(memory_is_locked_again_once_a_crowd_of_allocations_is_gone)
{
    std::vector<void *> crowd(3000);
    for (void *&memory : crowd)
        ck_assert_int_eq(cudaMalloc(&memory, 8), cudaSuccess);
    for (void *memory : crowd)
        ck_assert_int_eq(cudaFree(memory), cudaSuccess);
    void *large = nullptr;
    ck_assert_int_eq(cudaMalloc(&large, 1 << 22), cudaSuccess);
    signal(SIGSEGV, SIG_DFL);
    *static_cast<volatile char *>(crowd.back()) = 1; /* which now lies within `large` */
}
END_TEST

START_TEST(the_host_cannot_touch_device_memory)
{
    auto *array = allocate<unsigned>(32);
    if (_i > 0)
        ck_assert_int_eq(run(1, 32, sum_warps, array), cudaSuccess);
    if (_i > 1)
        download(array, 32);
    signal(SIGSEGV, SIG_DFL); /* a sanitizer would turn the signal into an exit */
    (void)*static_cast<volatile unsigned *>(array);
}
END_TEST

START_TEST(bad_copies_and_frees_are_refused)
{
    char host[9] = {};
    auto *array = allocate<char>(8);
    expect(cudaMemcpy(array, host, 9, cudaMemcpyHostToDevice), cudaErrorInvalidValue, "not within");
    expect(cudaMemcpy(array, array + 4, 4, cudaMemcpyDeviceToHost), cudaErrorInvalidValue,
           "host's side");
    expect(cudaMemset(array + 1, 0, 8), cudaErrorInvalidValue, "not within");
    ck_assert_int_eq(cudaFree(array), cudaSuccess);
    expect(cudaFree(array), cudaErrorInvalidValue, "not the start");
}
END_TEST

/* ---- Launches ---- */

__global__ void do_nothing() {}

__global__ void use_48_kib(bool and_more) {
    shared<char[48 << 10]>();
    if (and_more)
        shared<char>();
}

START_TEST(a_bad_launch_is_refused)
{
    for (dim3 grid : {dim3(0), dim3(1, 65536), dim3(1, 1, 65536), dim3(1U << 31)})
        expect(run(grid, 1, do_nothing), cudaErrorInvalidConfiguration, "a grid of");
    for (dim3 block : {dim3(0), dim3(1025), dim3(33, 32), dim3(1, 1, 65)})
        expect(run(1, block, do_nothing), cudaErrorInvalidConfiguration, "a block of");
    ck_assert_int_eq(run(dim3(1, 65535), 1, do_nothing), cudaSuccess);
    ck_assert_int_eq(run(1, dim3(32, 32), use_48_kib, false), cudaSuccess);
    expect(run(1, 1, use_48_kib, true), cudaErrorLaunchOutOfResources, "49153 bytes");
}
END_TEST

START_TEST(cublas_checks_its_arguments)
{
    cublasHandle_t handle = nullptr;
    ck_assert_int_eq(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
    const float scalars[] = {1, 0};
    auto *m = allocate<float>(4);
    auto gemm = [&](cudaDataType type, int leading, int batches) {
        return cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &scalars[0], m,
                                          type, leading, 0, m, type, 2, 0, &scalars[1],
                                          allocate<float>(4), type, 2, 4, batches,
                                          CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    };
    ck_assert_int_eq(gemm(CUDA_R_32F, 2, 1), CUBLAS_STATUS_SUCCESS);
    ck_assert_int_eq(gemm(CUDA_R_32F, 1, 1), CUBLAS_STATUS_INVALID_VALUE);
    ck_assert_int_eq(gemm(CUDA_R_32F, 2, 65536), CUBLAS_STATUS_NOT_SUPPORTED);
    ck_assert_int_eq(gemm(CUDA_R_64F, 2, 1), CUBLAS_STATUS_NOT_SUPPORTED);
    ck_assert_int_eq(gemm(CUDA_R_16F, 2, 1), CUBLAS_STATUS_NOT_SUPPORTED);
    ck_assert_int_eq(cudaDeviceSynchronize(), cudaSuccess);
    ck_assert_int_eq(gemm(CUDA_R_32F, 3, 1), CUBLAS_STATUS_SUCCESS);
    ck_assert_int_eq(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    cublasDestroy(handle);
}
END_TEST

START_TEST(cub_sorts_stably_by_the_given_bits_and_checks_its_arguments)
{
    const uint64_t given_keys[] = {0b0110, 0b1001, 0b0010, 0b0101};
    const int64_t given_values[] = {0, 1, 2, 3};
    auto *keys = allocate<uint64_t>(8);
    auto *values = allocate<int64_t>(8);
    cudaMemcpy(keys, given_keys, sizeof given_keys, cudaMemcpyHostToDevice);
    cudaMemcpy(values, given_values, sizeof given_values, cudaMemcpyHostToDevice);
    auto sort = [&](void *storage, size_t &bytes, int distance, int bits) {
        cudaGetLastError();
        return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, keys + distance, values,
                                               values + distance, 4, 0, bits);
    };
    size_t bytes = 0;
    ck_assert_int_eq(sort(nullptr, bytes, 4, 2), cudaSuccess);
    char *storage = allocate<char>(bytes);
    ck_assert_int_eq(sort(storage, bytes, 4, 2), cudaSuccess);
    std::vector<int64_t> sorted(4);
    cudaMemcpy(sorted.data(), values + 4, sizeof given_values, cudaMemcpyDeviceToHost);
    ck_assert(sorted == std::vector<int64_t>({1, 3, 0, 2}));

    size_t too_few = bytes - 1;
    expect(sort(storage, too_few, 4, 2), cudaErrorInvalidValue, "bytes of storage");
    expect(sort(storage + 1, bytes, 4, 2), cudaErrorInvalidValue, "not within");
    expect(sort(storage, bytes, 3, 2), cudaErrorInvalidValue, "overlaps");
    expect(sort(storage, bytes, 4, 65), cudaErrorInvalidValue, "bits 0 to 65");
}
END_TEST

} // namespace

void tc_add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_missing_barrier_gives_wrong_values, 0, 3);
    tcase_add_test(tests, shared_memory_is_poisoned_for_every_block);
    tcase_add_test(tests, shuffles_stay_within_a_warp);
    tcase_add_loop_test(tests, a_divergent_barrier_is_a_fault, 0, 2);
    tcase_add_loop_test(tests, the_seed_shuffles_blocks_and_threads, 0, 2);
    tcase_add_test(tests, a_misaligned_vector_load_fails_the_device_for_good);
    tcase_add_loop_test(tests, a_kernel_reaches_only_live_allocations, 0, 4);
    tcase_add_loop_test_raise_signal(tests, the_host_cannot_touch_device_memory, SIGSEGV, 0, 3);
    tcase_add_test_raise_signal(tests, memory_is_locked_again_once_a_crowd_of_allocations_is_gone,
                                SIGSEGV);
    tcase_add_test(tests, bad_copies_and_frees_are_refused);
    tcase_add_test(tests, a_bad_launch_is_refused);
    tcase_add_test(tests, cublas_checks_its_arguments);
    tcase_add_test(tests, cub_sorts_stably_by_the_given_bits_and_checks_its_arguments);
}
