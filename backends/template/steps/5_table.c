/* Step 5: with a sparse table. It is back on the SDK's engine, which can record a pull. */
#include "steps.h"

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static const tc_kernel *const kernels[] = {forward_kernels, gradient_kernels, table_kernels,
                                               NULL};
    static tc_sdk sdk = {
        .backend = {.name = "mine",
                    .device = "toy",
                    .flags = TC_SIMULATED,
                    .memory = &device_memory,
                    .tables = &sparse_tables},
        .kernels = kernels,
        .copy = copy_strided,
    };
    return offer(&sdk, setup, backend, error);
}
