/* CUB's radix sort, done on the host. It reaches device memory by checked copies. */
#include "device.h"

#include <cub/device/device_radix_sort.cuh>

#include <algorithm>
#include <numeric>
#include <vector>

namespace {

template <class T>
cudaError_t permute(T *to, const T *from, const std::vector<size_t> &order) {
    size_t bytes = order.size() * sizeof(T);
    if (to < from + order.size() && from < to + order.size())
        return sim::refuse(cudaErrorInvalidValue, "a sort's output overlaps its input");
    std::vector<T> given(order.size()), sorted(order.size());
    if (cudaError_t error = cudaMemcpy(given.data(), from, bytes, cudaMemcpyDeviceToHost))
        return error;
    for (size_t i = 0; i < order.size(); i++)
        sorted[i] = given[order[i]];
    return cudaMemcpy(to, sorted.data(), bytes, cudaMemcpyHostToDevice);
}

} // namespace

cudaError_t cub::DeviceRadixSort::SortPairs(void *storage, size_t &storage_bytes,
                                            const uint64_t *keys_in, uint64_t *keys_out,
                                            const int64_t *values_in, int64_t *values_out,
                                            int64_t count, int begin_bit, int end_bit) {
    if (cudaError_t error = cudaGetLastError()) /* as CUB does, whoever left it */
        return error;
    if (count < 0 || begin_bit < 0 || begin_bit >= end_bit || end_bit > 64)
        return sim::refuse(cudaErrorInvalidValue, "cannot sort %lld keys by bits %d to %d",
                           static_cast<long long>(count), begin_bit, end_bit);
    size_t needed = count * (sizeof *keys_in + sizeof *values_in) + 1;
    if (!storage) {
        storage_bytes = needed;
        return cudaSuccess;
    }
    if (storage_bytes < needed)
        return sim::refuse(cudaErrorInvalidValue, "the sort needs %zu bytes of storage, not %zu",
                           needed, storage_bytes);
    if (cudaError_t error = cudaMemset(storage, 0xff, needed))
        return error;

    std::vector<uint64_t> digits(count);
    if (cudaError_t error =
            cudaMemcpy(digits.data(), keys_in, count * sizeof *keys_in, cudaMemcpyDeviceToHost))
        return error;
    for (uint64_t &key : digits)
        key = key << (64 - end_bit) >> (64 - end_bit + begin_bit);
    std::vector<size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](size_t a, size_t b) { return digits[a] < digits[b]; });
    if (cudaError_t error = permute(keys_out, keys_in, order))
        return error;
    return permute(values_out, values_in, order);
}
