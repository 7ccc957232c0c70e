/* A complete backend for the conformance suite: five ops in float32, in host memory.
 * Copy it, and put calls of your own library in place of the loops. */
#include <tc/backend.h>

#include <stdio.h>
#include <string.h>

static tc_status answer(tc_error *error, tc_status status, const char *why, const char *what) {
    snprintf(error->message, sizeof error->message, "%s: %s", why, what);
    return status;
}

/* Inputs and attributes come complete, in the order that `conformance-runner ops` prints. */
static const tc_tensor *input(const tc_call *call, int32_t position) {
    return call->inputs[position].tensors[0];
}

/* The element of x that broadcasts to element `index` of a tensor of the type `to`. */
static float broadcast(const tc_tensor *x, const tc_type *to, int64_t index) {
    int64_t position = 0;
    for (int d = x->type.rank - 1, e = to->rank - 1; d >= 0; d--, e--) {
        position += x->type.shape[d] == 1 ? 0 : index % to->shape[e] * x->strides[d];
        index /= to->shape[e];
    }
    return ((const float *)tc_data(x))[position];
}

typedef float formula(const tc_call *call, float x, float y);

static tc_status elementwise(const tc_call *call, formula *f, tc_error *error) {
    const tc_tensor *x = input(call, 0), *y = input(call, call->input_count - 1);
    const tc_type *lower = x->type.rank < y->type.rank ? &x->type : &y->type;
    tc_type type = lower == &x->type ? y->type : x->type;
    int64_t count = 1;
    for (int d = type.rank - 1, e = lower->rank - 1; d >= 0; d--, e--) {
        type.shape[d] = e >= 0 && type.shape[d] == 1 ? lower->shape[e] : type.shape[d];
        count *= type.shape[d];
    }
    /* The runner makes every output. In place, this is x itself. */
    const tc_tensor *out = call->host->output(call, 0, &type);
    if (!out)
        return answer(error, TC_FAILED, "got no output", call->op);
    float *to = tc_data(out);
    for (int64_t i = 0; i < count; i++)
        to[i] = f(call, broadcast(x, &type, i), broadcast(y, &type, i));
    return TC_OK;
}

static float relu(const tc_call *call, float x, float y) {
    (void)call, (void)y;
    return x < 0 ? 0 : x; /* in this order, NaN stays NaN */
}

static float add(const tc_call *call, float x, float y) {
    (void)call;
    return x + y;
}

static float multiply(const tc_call *call, float x, float y) {
    (void)call;
    return x * y;
}

static float scale(const tc_call *call, float x, float y) {
    (void)y;
    float factor = (float)call->attrs[0]->real, bias = (float)call->attrs[1]->real;
    return call->attrs[2]->ints[0] ? x * factor + bias : (x + bias) * factor;
}

static tc_status matmul(const tc_call *call, formula *f, tc_error *error) {
    (void)f;
    const tc_tensor *x = input(call, 0), *y = input(call, 1);
    bool tx = call->attrs[0]->ints[0], ty = call->attrs[1]->ints[0]; /* the transpose flags */
    int64_t rows = x->type.shape[tx], terms = x->type.shape[!tx], columns = y->type.shape[!ty];
    const tc_tensor *out = call->host->output(call, 0, &(tc_type){TC_FLOAT32, 2, {rows, columns}});
    if (!out)
        return answer(error, TC_FAILED, "got no output", call->op);
    const float *a = tc_data(x), *b = tc_data(y);
    float *to = tc_data(out);
    for (int64_t i = 0; i < rows * columns; i++) {
        to[i] = 0; /* outputs start as poison */
        for (int64_t k = 0; k < terms; k++)
            to[i] += a[i / columns * x->strides[tx] + k * x->strides[!tx]] *
                     b[k * y->strides[ty] + i % columns * y->strides[!ty]];
    }
    return TC_OK;
}

static const struct kernel {
    const char *op;
    tc_status (*run)(const tc_call *call, formula *f, tc_error *error);
    formula *f;
} kernels[] = {
    {"relu", elementwise, relu},   {"add", elementwise, add}, {"multiply", elementwise, multiply},
    {"scale", elementwise, scale}, {"matmul", matmul, NULL},
};

static const struct kernel *find(const char *op) {
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        if (strcmp(kernels[i].op, op) == 0)
            return &kernels[i];
    return NULL;
}

/* Asked before every call. What it declines is unsupported, and the report gives the reason. */
static tc_status supports(void *context, const tc_call *call, tc_error *error) {
    (void)context;
    const struct kernel *kernel = find(call->op);
    if (!kernel)
        return answer(error, TC_UNSUPPORTED, "has no kernel", call->op);
    for (int32_t i = 0; i < call->input_count; i++) {
        if (input(call, i)->type.dtype != TC_FLOAT32)
            return answer(error, TC_UNSUPPORTED, "takes only float32", call->op);
        if (kernel->run == matmul && input(call, i)->type.rank != 2)
            return answer(error, TC_UNSUPPORTED, "takes only matrices", call->op);
    }
    for (int32_t i = 0; i < call->attr_count; i++)
        if (call->attrs[i]->tensor || call->attrs[i]->entries)
            return answer(error, TC_UNSUPPORTED, "takes no tensor for", call->attrs[i]->name);
    return TC_OK;
}

/* Gets only calls that are valid, and that `supports` has accepted. */
static tc_status run(void *context, const tc_call *call, tc_error *error) {
    (void)context;
    const struct kernel *kernel = find(call->op);
    return kernel->run(call, kernel->f, error);
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static const tc_backend mine = {
        .size = sizeof mine,
        .abi_version = TC_ABI_VERSION,
        .name = "mine",
        .version = "0.1",
        .device = "host",
        .supports = supports,
        .run = run,
    };
    if (setup->option_count > 0)
        return answer(error, TC_FAILED, "has no such option", setup->options[0].key);
    *backend = &mine;
    return TC_OK;
}
