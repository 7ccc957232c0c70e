/* Gradient kernels, which are ops like any other. That of `scale` is `scale` itself. */
#include "steps.h"

#include <string.h>

static void relu_grad(const arguments *a) {
    const float *out = tc_data(&a->x), *out_grad = tc_data(&a->y);
    for (int64_t i = 0; i < tc_numel(&a->out.type); i++)
        ((float *)tc_data(&a->out))[i] = out[i] > 0 ? out_grad[i] : 0;
}

static tc_status start_relu_grad(tc_job *job) {
    arguments a = {.out = *job->outputs[0],
                   .x = *tc_call_tensor(job->call, "out"),
                   .y = *tc_call_tensor(job->call, "out_grad")};
    return launch(job, relu_grad, a);
}

/* Sums x, or x·y if there is a y, over the axes along which `out` broadcasts to x. */
static void sum_to_shape(const arguments *a) {
    const tc_type *type = &a->x.type;
    memset(tc_data(&a->out), 0, tc_bytes(&a->out.type));
    for (int64_t i = 0; i < tc_numel(type); i++)
        *element(&a->out, type, i) +=
            *element(&a->x, type, i) * (a->y.memory ? *element(&a->y, type, i) : 1);
}

static tc_status start_binary_grad(tc_job *job) {
    for (int32_t i = 0; i < 2; i++) {
        if (!job->outputs[i]) /* it is not wanted */
            continue;
        /* The other input. Those of add_grad are `meta`: they have a type, and no memory. */
        const tc_tensor *factor = tc_call_tensor(job->call, i == 0 ? "y" : "x");
        const tc_tensor *out_grad = tc_call_tensor(job->call, "out_grad");
        arguments a = {.out = *job->outputs[i], .x = *out_grad, .y = *factor};
        TC_TRY(launch(job, sum_to_shape, a));
    }
    return TC_OK;
}

static tc_status start_matmul_grad(tc_job *job) {
    const tc_call *call = job->call;
    bool tx = tc_call_int(call, "transpose_x"), ty = tc_call_int(call, "transpose_y");
    tc_tensor g = *tc_call_tensor(call, "out_grad");
    if (job->outputs[0])
        TC_TRY(launch_product(job, transposed(*job->outputs[0], tx), g,
                              transposed(*tc_call_tensor(call, "y"), !ty)));
    if (job->outputs[1])
        TC_TRY(launch_product(job, transposed(*job->outputs[1], ty),
                              transposed(*tc_call_tensor(call, "x"), !tx), g));
    return TC_OK;
}

const tc_kernel gradient_kernels[] = {
    {.op = "relu_grad", .dtypes = TC_ONLY(TC_FLOAT32), .run = start_relu_grad},
    {.op = "add_grad", .dtypes = TC_ONLY(TC_FLOAT32), .run = start_binary_grad},
    {.op = "multiply_grad", .dtypes = TC_ONLY(TC_FLOAT32), .run = start_binary_grad},
    {.op = "matmul_grad", .dtypes = TC_ONLY(TC_FLOAT32), .run = start_matmul_grad},
    {0},
};
