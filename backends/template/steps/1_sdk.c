/* Step 1: a table of kernels on the SDK, in host memory. */
#include "steps.h"

tc_status launch(tc_job *job, kernel *k, arguments a) {
    (void)job;
    k(&a);
    return TC_OK;
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static const tc_kernel *const kernels[] = {forward_kernels, NULL};
    static tc_sdk sdk = {
        .backend = {.name = "mine", .device = "host"},
        .kernels = kernels,
        .copy = copy_strided,
    };
    return offer(&sdk, setup, backend, error);
}
