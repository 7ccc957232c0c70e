#include "scalars.h"

#include <tc/catalogue.h>

#include <stdatomic.h>
#include <stdlib.h>

/* Check's own assertions write to a pipe even when they hold, and so order the threads. */
#define MUST(call) ((call) == TC_OK ? (void)0 : ck_abort_msg("%s", error.message))

typedef struct scalar {
    tc_tensor tensor;
    double value;
} scalar;

static atomic_long tensors, nodes;

/* Relaxed, or this would order the threads, and hide the engine's races from ThreadSanitizer. */
static void count(atomic_long *live, long change) {
    atomic_fetch_add_explicit(live, change, memory_order_relaxed);
}

long tc_live_tensors(void) {
    return tensors;
}

long tc_live_nodes(void) {
    return nodes;
}

static const tc_tensor *new_scalar(double value) {
    scalar *made = malloc(sizeof *made);
    if (!made)
        abort();
    *made = (scalar){tc_tensor_of(&(tc_type){TC_FLOAT64}, &made->value), value};
    count(&tensors, 1);
    return &made->tensor;
}

static double value_of(const tc_tensor *data) {
    return ((const scalar *)data)->value;
}

static double input(const tc_call *call, const char *name) {
    return value_of(tc_call_tensor(call, name));
}

static double compute(const tc_call *call, int32_t output) {
    if (strcmp(call->op, "add") == 0)
        return input(call, "x") + input(call, "y");
    if (strcmp(call->op, "multiply") == 0)
        return input(call, "x") * input(call, "y");
    return input(call, "out_grad") *
           (strcmp(call->op, "add_grad") == 0 ? 1 : input(call, output ? "x" : "y"));
}

static tc_status dispatch(tc_eager *eager, const tc_call *call, const tc_tensor **outputs,
                          tc_error *error) {
    (void)eager, (void)error;
    for (int32_t i = 0; i < call->output_count; i++)
        outputs[i] = call->wanted[i] ? new_scalar(compute(call, i)) : NULL;
    return TC_OK;
}

static tc_status constant(tc_eager *eager, const tc_type *type, bool ones, const tc_tensor **made,
                          tc_error *error) {
    (void)eager, (void)type, (void)error;
    *made = new_scalar(ones);
    return TC_OK;
}

static const tc_tensor *share(tc_eager *eager, const tc_tensor *tensor) {
    (void)eager;
    return new_scalar(value_of(tensor));
}

static void release(tc_eager *eager, const tc_tensor *tensor) {
    (void)eager;
    count(&tensors, -1);
    free((void *)tensor);
}

static tc_grad_node *allocate_node(tc_eager *eager, size_t bytes) {
    (void)eager;
    count(&nodes, 1);
    return calloc(1, bytes);
}

static void free_node(tc_eager *eager, tc_grad_node *node) {
    (void)eager;
    count(&nodes, -1);
    free(node);
}

tc_eager tc_scalars = {.size = sizeof(tc_eager),
                       .dispatch = dispatch,
                       .constant = constant,
                       .share = share,
                       .release = release,
                       .allocate_node = allocate_node,
                       .free_node = free_node};

/* ---- Short forms ---- */

const tc_tensor *tc_leaf(double value, bool stop_gradient) {
    const tc_tensor *data = new_scalar(value);
    const tc_tensor *leaf = NULL;
    tc_error error;
    MUST(tc_sdk_autograd.make_leaf(&tc_scalars, data, stop_gradient, &leaf, &error));
    release(&tc_scalars, data);
    return leaf;
}

const tc_tensor *tc_binary(const char *op, const tc_tensor *x, const tc_tensor *y) {
    tc_arena arena = {0};
    tc_call *call = tc_call_new(&arena, tc_op_find(op));
    tc_call_set_tensor(call, &arena, "x", x);
    tc_call_set_tensor(call, &arena, "y", y);
    tc_call_set_outputs(call, &arena, 1);
    const tc_tensor *out = NULL;
    tc_error error;
    MUST(tc_sdk_autograd.apply(&tc_scalars, call, false, &out, &error));
    tc_arena_free(&arena);
    return out;
}

void tc_backward_from(const tc_tensor *root, bool retain_graph) {
    const tc_tensor *ones = NULL;
    tc_pass pass = {sizeof pass, 1, &root, &ones, .retain_graph = retain_graph};
    tc_error error;
    MUST(tc_sdk_autograd.run_pass(&tc_scalars, &pass, NULL, &error));
}

double tc_scalar_of(const tc_tensor *tensor) {
    const tc_tensor *data = NULL;
    bool stop_gradient;
    tc_error error;
    MUST(tc_sdk_autograd.read(&tc_scalars, tensor, &data, &stop_gradient, &error));
    return value_of(data);
}

double tc_gradient_of(const tc_tensor *leaf) {
    const tc_tensor *gradient = NULL;
    tc_error error;
    MUST(tc_sdk_autograd.gradient(&tc_scalars, leaf, &gradient, &error));
    ck_assert_ptr_nonnull(gradient);
    double value = tc_scalar_of(gradient);
    tc_let_go(gradient);
    return value;
}

void tc_let_go(const tc_tensor *tensor) {
    tc_sdk_autograd.release(&tc_scalars, tensor);
}
