#include "host.h"

#include <tc/test.h>

tc_arena test_arena;
static const tc_tensor *result;

tc_status test_open(const char *key, const char *value, const tc_backend **backend,
                    tc_error *error) {
    tc_setup setup = {sizeof setup, TC_ABI_VERSION, 1, &(tc_option){key, value}};
    return tc_backend_open(tc_arena_copy(&test_arena, &setup, sizeof setup), backend, error);
}

tc_tensor *test_tensor(tc_type type) {
    tc_tensor tensor = tc_tensor_of(&type, tc_arena_alloc(&test_arena, tc_bytes(&type)));
    return tc_arena_copy(&test_arena, &tensor, sizeof tensor);
}

tc_call *test_call(const char *op, const tc_tensor *x, const tc_tensor *y) {
    tc_call *call = tc_call_new(&test_arena, tc_op_find(op));
    tc_call_set_tensor(call, &test_arena, "x", x);
    if (y)
        tc_call_set_tensor(call, &test_arena, "y", y);
    tc_call_set_outputs(call, &test_arena, 1);
    return call;
}

static const tc_tensor *allocate(const tc_call *call, const tc_type *type) {
    (void)call;
    return test_tensor(*type);
}

static void release(const tc_call *call, const tc_tensor *scratch) {
    (void)call, (void)scratch;
}

static const tc_tensor *output(const tc_call *call, int32_t index, const tc_type *type) {
    (void)index;
    return result = allocate(call, type);
}

static const tc_tensor *view(const tc_call *call, int32_t index, const tc_tensor *base,
                             const tc_type *type, const int64_t *strides, int64_t first) {
    (void)call, (void)index;
    tc_tensor tensor = tc_tensor_of(type, base->memory);
    tensor.offset = base->offset + first * tc_dtype_size(type->dtype);
    memcpy(tensor.strides, strides, type->rank * sizeof *strides);
    return result = tc_arena_copy(&test_arena, &tensor, sizeof tensor);
}

const tc_tensor *test_run(const char *key, const char *value, tc_call *call) {
    static const tc_host host = {sizeof host, output, view, NULL, allocate, release};
    const tc_backend *backend;
    tc_error error = {0};
    ck_assert_msg(test_open(key, value, &backend, &error) == TC_OK, "%s", error.message);
    call->host = &host;
    ck_assert_msg(backend->run(backend->context, call, &error) == TC_OK, "%s", error.message);
    backend->close(backend->context);
    return result;
}
