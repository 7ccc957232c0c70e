/* What the parts of the simulator share. */
#ifndef TC_SIM_DEVICE_H
#define TC_SIM_DEVICE_H

#include <cuda_runtime.h>

#define SIM_PRINTF __attribute__((format(printf, 2, 3)))

namespace sim {

constexpr size_t CAPACITY = size_t{32} << 30; /* of device memory */

/* Fails one call. cudaGetErrorString gives the reason. */
cudaError_t refuse(cudaError_t error, const char *format, ...) SIM_PRINTF;
/* Fails the device for good, as a fault in a kernel does. */
void fail_device(cudaError_t error, const char *format, ...) SIM_PRINTF;
/* Fails the device in the name of the running thread, and ends its kernel. */
[[noreturn]] void trap(cudaError_t error, const char *format, ...) SIM_PRINTF;

/* Device memory can be touched only while one of these lives. At other times that is a SIGSEGV,
 * but for allocations that are piled on top of 1,024 others. */
class Unlocked {
  public:
    Unlocked(); /* all of it */
    Unlocked(const void *address, size_t bytes);
    ~Unlocked();
    Unlocked(const Unlocked &) = delete;
    Unlocked &operator=(const Unlocked &) = delete;

  private:
    void protect(int protection) const;

    char *first;
    size_t length;
};

} // namespace sim

#endif
