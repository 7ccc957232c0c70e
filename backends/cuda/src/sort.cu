#include "sort.cuh"

#include <cub/device/device_radix_sort.cuh>

tc_status tc::sort_pairs(tc_job *job, int64_t count, int bits, const uint64_t *keys,
                         const int64_t *values, uint64_t *sorted_keys, int64_t *sorted_values) {
    void *storage = nullptr;
    size_t bytes = 0;
    auto sort = [&] {
        return checked(cub::DeviceRadixSort::SortPairs(storage, bytes, keys, sorted_keys, values,
                                                       sorted_values, count, 0, bits),
                       "sorting keys", job->error);
    };
    TC_TRY(sort()); /* without storage, it only says how much it needs */
    TC_TRY(tc_job_scratch_bytes(job, bytes, &storage));
    return sort();
}
