/* Device memory. It comes from the driver's pool, in the order of the default stream, so neither
 * taking nor returning it waits for a kernel. compute-sanitizer knows each block's exact bounds. */
#ifndef TC_CUDA_MEMORY_CUH
#define TC_CUDA_MEMORY_CUH

#include "device.cuh"

namespace tc {

/* False if the device has no pool that works. cudaMalloc then serves each request. */
bool open_pool(int device, size_t device_bytes);

/* `what` goes into the message of a failure. */
tc_status allocate_bytes(size_t bytes, void **address, const char *what, tc_error *error);
/* Kernels that were launched before may still use the memory. */
void release_bytes(void *address);

} // namespace tc

#endif
