/* The one call of CUB that the backend makes, under CUB's own names. */
#ifndef TC_SIM_DEVICE_RADIX_SORT_CUH
#define TC_SIM_DEVICE_RADIX_SORT_CUH

#include <cuda_runtime.h>

namespace cub {

struct DeviceRadixSort {
    /* Stable, by bits [begin_bit, end_bit) of the keys. Without storage it only sets its size. */
    static cudaError_t SortPairs(void *storage, size_t &storage_bytes, const uint64_t *keys_in,
                                 uint64_t *keys_out, const int64_t *values_in, int64_t *values_out,
                                 int64_t count, int begin_bit, int end_bit);
};

} // namespace cub

#endif
