/* The template's ops as kernels of the SDK, which has verified the call and made its outputs. */
#include "steps.h"

#include <string.h>

/* ---- What runs on the device ---- */

float *element(const tc_tensor *x, const tc_type *to, int64_t index) {
    tc_tensor wide = {.type = *to}; /* with a stride of 0 where x is broadcast */
    for (int d = 0, lacks = to->rank - x->type.rank; d < x->type.rank; d++)
        wide.strides[lacks + d] = x->type.shape[d] == 1 ? 0 : x->strides[d];
    return (float *)tc_data(x) + tc_position(&wide, index);
}

static void copy(const arguments *a) {
    size_t size = tc_dtype_size(a->out.type.dtype);
    for (int64_t i = 0; i < tc_numel(&a->out.type); i++)
        memcpy((char *)tc_data(&a->out) + (size_t)tc_position(&a->out, i) * size,
               (char *)tc_data(&a->x) + (size_t)tc_position(&a->x, i) * size, size);
}

static void relu(const arguments *a) {
    const float *x = tc_data(&a->x);
    for (int64_t i = 0; i < tc_numel(&a->out.type); i++)
        ((float *)tc_data(&a->out))[i] = x[i] < 0 ? 0 : x[i];
}

static void add(const arguments *a) {
    const tc_type *type = &a->out.type;
    for (int64_t i = 0; i < tc_numel(type); i++)
        *element(&a->out, type, i) = *element(&a->x, type, i) + *element(&a->y, type, i);
}

static void multiply(const arguments *a) {
    const tc_type *type = &a->out.type;
    for (int64_t i = 0; i < tc_numel(type); i++)
        *element(&a->out, type, i) = *element(&a->x, type, i) * *element(&a->y, type, i);
}

static void scale(const arguments *a) {
    const float *x = tc_data(&a->x);
    for (int64_t i = 0; i < tc_numel(&a->out.type); i++)
        ((float *)tc_data(&a->out))[i] = (x[i] + a->before) * a->scale + a->after;
}

static float *entry(const tc_tensor *matrix, int64_t row, int64_t column) {
    return (float *)tc_data(matrix) + row * matrix->strides[0] + column * matrix->strides[1];
}

static void product(const arguments *a) {
    for (int64_t i = 0; i < a->out.type.shape[0]; i++) {
        for (int64_t j = 0; j < a->out.type.shape[1]; j++) {
            float sum = 0;
            for (int64_t k = 0; k < a->x.type.shape[1]; k++)
                sum += *entry(&a->x, i, k) * *entry(&a->y, k, j);
            *entry(&a->out, i, j) = sum;
        }
    }
}

/* ---- What runs on the host, and starts those ---- */

tc_status copy_strided(tc_job *job, const tc_tensor *to, const tc_tensor *from) {
    return launch(job, copy, (arguments){.out = *to, .x = *from});
}

static tc_status start_relu(tc_job *job) {
    return launch(job, relu,
                  (arguments){.out = *job->outputs[0], .x = *tc_call_tensor(job->call, "x")});
}

static tc_status start_binary(tc_job *job) {
    arguments a = {.out = *job->outputs[0],
                   .x = *tc_call_tensor(job->call, "x"),
                   .y = *tc_call_tensor(job->call, "y")};
    return launch(job, strcmp(job->call->op, "add") == 0 ? add : multiply, a);
}

static tc_status start_scale(tc_job *job) {
    float bias = (float)tc_call_real(job->call, "bias");
    bool after = tc_call_int(job->call, "bias_after_scale");
    arguments a = {.out = *job->outputs[0],
                   .x = *tc_call_tensor(job->call, "x"),
                   .scale = (float)tc_call_real(job->call, "scale"),
                   .before = after ? -0.0F : bias, /* adding -0 changes nothing */
                   .after = after ? bias : -0.0F};
    return launch(job, scale, a);
}

tc_tensor transposed(tc_tensor matrix, bool swap) {
    tc_tensor view = matrix;
    for (int d = 0; swap && d < 2; d++) {
        view.type.shape[d] = matrix.type.shape[!d];
        view.strides[d] = matrix.strides[!d];
    }
    return view;
}

tc_status launch_product(tc_job *job, tc_tensor out, tc_tensor x, tc_tensor y) {
    if (out.type.rank != 2 || x.type.rank != 2 || y.type.rank != 2)
        return tc_unsupported(job->error, "takes only matrices: %s", job->call->op);
    return launch(job, product, (arguments){.out = out, .x = x, .y = y});
}

static tc_status start_matmul(tc_job *job) {
    const tc_call *call = job->call;
    return launch_product(job, *job->outputs[0],
                          transposed(*tc_call_tensor(call, "x"), tc_call_int(call, "transpose_x")),
                          transposed(*tc_call_tensor(call, "y"), tc_call_int(call, "transpose_y")));
}

const tc_kernel forward_kernels[] = {
    {.op = "relu", .dtypes = TC_ONLY(TC_FLOAT32), .run = start_relu},
    {.op = "add", .dtypes = TC_ONLY(TC_FLOAT32), .run = start_binary},
    {.op = "multiply", .dtypes = TC_ONLY(TC_FLOAT32), .run = start_binary},
    {.op = "scale", .dtypes = TC_ONLY(TC_FLOAT32), .run = start_scale},
    {.op = "matmul", .dtypes = TC_ONLY(TC_FLOAT32), .run = start_matmul},
    {0},
};
