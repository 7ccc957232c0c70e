/* A backend that is a parallel memcpy, so that the limit of a copy rests on no contestant. */
#include <tc/backend.h>

#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { LEAST_SHARED_BYTES = 1 << 16 };

static tc_status supports(void *context, const tc_call *call, tc_error *error) {
    (void)context;
    if (strcmp(call->op, "assign") == 0 && call->inputs[0].tensors[0]->type.dtype == TC_FLOAT32)
        return TC_OK;
    snprintf(error->message, sizeof error->message, "it only copies float32");
    return TC_UNSUPPORTED;
}

static tc_status run(void *context, const tc_call *call, tc_error *error) {
    (void)context;
    const tc_tensor *x = call->inputs[0].tensors[0];
    const tc_tensor *out = call->host->output(call, 0, &x->type);
    if (!out) {
        snprintf(error->message, sizeof error->message, "there is no memory for the copy");
        return TC_FAILED;
    }
    size_t bytes = sizeof(float);
    for (int d = 0; d < x->type.rank; d++)
        bytes *= (size_t)x->type.shape[d];
#pragma omp parallel if (bytes >= LEAST_SHARED_BYTES)
    {
        size_t threads = (size_t)omp_get_num_threads();
        size_t first = bytes * (size_t)omp_get_thread_num() / threads;
        size_t end = bytes * ((size_t)omp_get_thread_num() + 1) / threads;
        memcpy((char *)tc_data(out) + first, (const char *)tc_data(x) + first, end - first);
    }
    return TC_OK;
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static const tc_backend copier = {sizeof copier, TC_ABI_VERSION, .name = "memcpy",
                                      .supports = supports, .run = run};
    (void)setup, (void)error;
    *backend = &copier;
    return TC_OK;
}
