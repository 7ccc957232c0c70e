/* All of version 1: calls, each service of the host, device memory and checks. */
#include "old.h"

#include <signal.h>
#include <unistd.h>

enum { WRONG = 13, CRASHES = 17, HANGS = 19, VARIES = 23, HEADER_BYTES = 64 };

bool old_faults;
static bool bad_exit;
static int own_context;

tc_status old_say(tc_error *error, tc_status status, const char *message) {
    snprintf(error->message, sizeof error->message, "%s", message);
    return status;
}

tc_status old_refuse(tc_error *error, tc_error_kind kind, const char *rule) {
    error->kind = kind;
    snprintf(error->rule, sizeof error->rule, "%s", rule);
    return old_say(error, TC_INVALID, "refused");
}

int64_t old_count(const tc_type *type) {
    int64_t count = 1;
    for (int d = 0; d < type->rank; d++)
        count *= type->shape[d];
    return count;
}

/* A handle is not the address of the data, so a runner that ignores tc_memory fails. */
void *old_data(const tc_tensor *tensor) {
    return (char *)tc_data(tensor) + HEADER_BYTES;
}

float *old_element(const tc_tensor *tensor, int64_t index) {
    float *element = old_data(tensor);
    for (int d = tensor->type.rank - 1; d >= 0; d--) {
        element += index % tensor->type.shape[d] * tensor->strides[d];
        index /= tensor->type.shape[d];
    }
    return element;
}

void *old_before_junk(const void *table, size_t size) {
    static max_align_t rooms[8][1024 / sizeof(max_align_t)];
    static int used;
    return memcpy(memset(rooms[used++], 0x5A, sizeof *rooms), table, size);
}

/* ---- Memory ---- */

static tc_status allocate(void *context, size_t bytes, void **memory, tc_error *error) {
    *memory = context == &own_context ? malloc(HEADER_BYTES + bytes) : NULL;
    return *memory ? TC_OK : old_say(error, TC_FAILED, "no memory, or another context");
}

static void release(void *context, void *memory) {
    free(memory);
}

static tc_status upload(void *context, void *memory, size_t offset, const void *from, size_t bytes,
                        tc_error *error) {
    memcpy((char *)memory + HEADER_BYTES + offset, from, bytes);
    return TC_OK;
}

static tc_status download(void *context, void *memory, size_t offset, void *to, size_t bytes,
                          tc_error *error) {
    memcpy(to, (char *)memory + HEADER_BYTES + offset, bytes);
    return TC_OK;
}

static tc_status wait_for_nothing(void *context, tc_error *error) {
    return TC_OK;
}

/* ---- Calls ---- */

static tc_status supports(void *context, const tc_call *call, tc_error *error) {
    static const char *const ops[] = {"scale", "reshape", "assign", "add", "add_grad"};
    for (size_t i = 0; i < sizeof ops / sizeof *ops; i++)
        if (IS(call->op, ops[i]) && call->inputs[0].tensors[0]->type.dtype == TC_FLOAT32)
            return TC_OK;
    if (IS(call->op, "relu") && old_faults) /* and no relu_grad */
        return TC_OK;
    return old_say(error, TC_UNSUPPORTED, "the old backend has no such kernel");
}

static tc_status infer(void *context, const tc_call *call, tc_type *outputs, tc_error *error) {
    for (int32_t i = 0; i < call->output_count; i++)
        outputs[i] = call->inputs[0].tensors[0]->type;
    if (IS(call->op, "reshape") && call->output_count) {
        const tc_attr *shape = call->attrs[0];
        outputs->rank = shape->count;
        for (int32_t d = 0; d < shape->count; d++)
            outputs->shape[d] =
                shape->entries && shape->entries[d] ? TC_UNKNOWN_DIM : shape->ints[d];
    }
    return TC_OK;
}

static float misbehave(int64_t count) {
    static int calls;
    if (count == CRASHES) {
        puts("last words");
        raise(SIGKILL);
    }
    if (count == HANGS)
        for (;;)
            pause();
    return count == WRONG || (count == VARIES && calls++ % 2) ? 1.0F : 0.0F;
}

/* By way of scratch. */
static tc_status scale(const tc_call *call, const tc_tensor *x, tc_error *error) {
    const tc_attr *factor = call->attrs[0], *bias = call->attrs[1], *after = call->attrs[2];
    if (!IS(call->inputs[0].name, "x") || !IS(factor->name, "scale") || after->kind != TC_ATTR_BOOL)
        return old_say(error, TC_FAILED, "scale has other arguments than it had");
    float s = factor->tensor ? *old_element(factor->tensor, 0) : (float)factor->real;
    float b = (float)bias->real;
    const tc_tensor *scratch = call->host->allocate(call, &x->type);
    const tc_tensor *out = call->host->output(call, 0, &x->type);
    if (call->inplace != (out->memory == x->memory))
        return old_say(error, TC_FAILED, "`inplace` is wrong");
    int64_t count = old_count(&x->type);
    for (int64_t i = 0; i < count; i++) {
        float v = *old_element(x, i);
        *old_element(scratch, i) = after->ints[0] ? v * s + b : (v + b) * s;
    }
    for (int64_t i = 0; i < count; i++)
        *old_element(out, i) = *old_element(scratch, i);
    call->host->release(call, scratch);
    if (old_faults && count)
        *old_element(out, 0) += misbehave(count);
    return TC_OK;
}

/* As a view, of a row-major x, with rank 2. */
static tc_status reshape(const tc_call *call, const tc_tensor *x, tc_error *error) {
    const tc_attr *shape = call->attrs[0];
    tc_type type = {x->type.dtype, shape->count, {0}};
    for (int32_t d = 0; d < shape->count; d++)
        type.shape[d] = shape->entries && shape->entries[d]
                            ? *(const int64_t *)old_data(shape->entries[d])
                            : shape->ints[d];
    if (old_count(&type) != old_count(&x->type))
        return old_refuse(error, TC_INVALID_ARGUMENT, "");
    call->host->view(call, 0, x, &type, (int64_t[]){type.shape[1], 1}, 0);
    return TC_OK;
}

static tc_status run(void *context, const tc_call *call, tc_error *error) {
    const tc_tensor *x = call->inputs[0].tensors[0];
    const tc_tensor *last = call->inputs[call->input_count - 1].tensors[0];
    if (IS(call->op, "scale"))
        return scale(call, x, error);
    if (IS(call->op, "reshape"))
        return reshape(call, x, error);
    int64_t count = old_count(&x->type);
    for (int32_t k = 0; k < call->output_count; k++) {
        if (!call->wanted[k])
            continue;
        const tc_tensor *out =
            IS(call->op, "assign")
                ? call->host->adopt(call, k, &x->type,
                                    malloc(HEADER_BYTES + (size_t)count * sizeof(float)))
                : call->host->output(call, k, &x->type);
        for (int64_t i = 0; i < count; i++) {
            float v = *old_element(last, i);
            v = IS(call->op, "relu") && v < 0 ? 0 : v;
            *old_element(out, i) = IS(call->op, "add") ? v + *old_element(x, i) : v;
        }
    }
    return TC_OK;
}

static void close_backend(void *context) {
    if (bad_exit)
        _exit(9);
}

tc_status old_open(const tc_setup *setup, tc_backend *backend, tc_error *error) {
    const tc_memory memory = {sizeof memory, allocate, release, upload, download, wait_for_nothing};
    const tc_checks checks = {sizeof checks, false, infer};
    if (!TC_HAS(tc_setup, setup, option_count) || setup->abi_version < TC_ABI_VERSION)
        return old_say(error, TC_FAILED, "the runner is older than the backend");
    for (int32_t i = 0; i < setup->option_count; i++) {
        const tc_option *option = &setup->options[i];
        if (IS(option->key, "faults"))
            old_faults = IS(option->value, "on");
        else if (IS(option->key, "exit"))
            bad_exit = IS(option->value, "bad");
        else
            return old_say(error, TC_FAILED, "unknown option");
    }
    *backend = (tc_backend){.size = sizeof *backend,
                            .abi_version = TC_ABI_VERSION,
                            .flags = TC_STRIDED_INPUTS | TC_SIMULATED,
                            .profile = TC_PROFILE_PRECISE,
                            .name = "old",
                            .version = "1.0",
                            .device = "a device",
                            .driver = "a driver",
                            .context = &own_context,
                            .supports = supports,
                            .run = run,
                            .close = close_backend,
                            .memory = old_before_junk(&memory, sizeof memory),
                            .checks = old_before_junk(&checks, sizeof checks)};
    return TC_OK;
}
