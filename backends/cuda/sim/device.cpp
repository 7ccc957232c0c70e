/* The simulated device's identity and errors. */
#include "device.h"

#include <cstdarg>
#include <cstdio>
#include <utility>

namespace {

cudaError_t failure = cudaSuccess; /* sticky */
cudaError_t last_refusal = cudaSuccess;
cudaError_t explained = cudaSuccess;
char reason[400];

void explain(cudaError_t error, const char *format, va_list arguments) {
    if (failure != cudaSuccess)
        return;
    explained = error;
    vsnprintf(reason, sizeof reason, format, arguments);
}

} // namespace

cudaError_t sim::refuse(cudaError_t error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    explain(error, format, arguments);
    va_end(arguments);
    return last_refusal = error;
}

void sim::fail_device(cudaError_t error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    explain(error, format, arguments);
    va_end(arguments);
    failure = explained;
}

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(code)                                                                                 \
    case code:                                                                                     \
        return #code
    switch (error) {
        NAME(cudaSuccess);
        NAME(cudaErrorInvalidValue);
        NAME(cudaErrorMemoryAllocation);
        NAME(cudaErrorInvalidConfiguration);
        NAME(cudaErrorInvalidDevice);
        NAME(cudaErrorIllegalAddress);
        NAME(cudaErrorLaunchOutOfResources);
        NAME(cudaErrorMisalignedAddress);
        NAME(cudaErrorLaunchFailure);
    }
    return "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error) {
    return error != cudaSuccess && error == explained ? reason : cudaGetErrorName(error);
}

cudaError_t cudaGetLastError() {
    return failure != cudaSuccess ? failure : std::exchange(last_refusal, cudaSuccess);
}

cudaError_t cudaDeviceSynchronize() {
    return failure;
}

cudaError_t cudaGetDeviceCount(int *count) {
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    return device == 0 ? cudaSuccess
                       : sim::refuse(cudaErrorInvalidDevice, "there is only device 0");
}

/* So few multiprocessors make small tensors take the paths that large ones take on a GPU. */
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    *properties = {"the simulator", 8, 0, 2, sim::CAPACITY};
    return cudaSetDevice(device);
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = 0;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version) {
    return cudaDriverGetVersion(version);
}
