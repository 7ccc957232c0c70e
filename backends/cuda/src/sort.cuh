/* The only use of CUB, which is slow to compile. The simulator replaces it. */
#ifndef TC_CUDA_SORT_CUH
#define TC_CUDA_SORT_CUH

#include "device.cuh"

namespace tc {

/* A stable sort by the lowest `bits` bits of the keys, from 1 to 64. No two arrays may overlap. */
tc_status sort_pairs(tc_job *job, int64_t count, int bits, const uint64_t *keys,
                     const int64_t *values, uint64_t *sorted_keys, int64_t *sorted_values);

} // namespace tc

#endif
