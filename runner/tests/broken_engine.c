/* The SDK's engine on the openmp backend's kernels. `--option fault=NAME` breaks it in cases whose
 * tensors have 3 elements, so that a run can be seen to go on with other sizes. Some faults only
 * make it a different engine, and no wrong one. `--option observable=no` hides its lifetime. */
#include "autograd/engine.h"
#include "heap_device.h"
#include "worker/session.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SDK tc_sdk_autograd

static const char *fault = "";
static bool triggered;
static const tc_backend *kernels;
static tc_eager runner; /* its functions, before any is replaced */
static long freed_nodes;

static bool is(const char *name) {
    return triggered && strcmp(fault, name) == 0;
}

/* ---- Between the engine and the runner ---- */

static void free_node(tc_eager *eager, tc_grad_node *node) {
    runner.free_node(eager, node);
    if (is("read-after-free"))
        (void)*(volatile int32_t *)&node->input_count;
    if (is("write-after-free") || (is("write-after-first-free") && freed_nodes++ == 0))
        node->spent = true;
    if (is("node-freed-twice"))
        runner.free_node(eager, node);
}

static void release_data(tc_eager *eager, const tc_tensor *data) {
    bool is_last = ((const tc_held *)data)->storage->loans == 1;
    runner.release(eager, data);
    if (is_last && is("tensor-freed-twice"))
        runner.release(eager, data);
    if (is_last && is("tensor-used-after-free"))
        runner.share(eager, data);
}

static const tc_tensor *share(tc_eager *eager, const tc_tensor *data) {
    if (is("keeps-borrowed-data"))
        return data;
    if (!is("copies-leaves"))
        return runner.share(eager, data);
    tc_arena arena = {0};
    tc_call *cast = tc_call_new(&arena, tc_op_find("cast"));
    tc_call_set_tensor(cast, &arena, "x", data);
    tc_attr_set_int(tc_call_edit_attr(cast, "dtype"), &arena, TC_ATTR_DTYPE, data->type.dtype);
    tc_call_set_outputs(cast, &arena, 1);
    const tc_tensor *copy = NULL;
    runner.dispatch(eager, cast, &copy, &(tc_error){0});
    tc_arena_free(&arena);
    return copy;
}

/* ---- Tensors ---- */

static tc_status make_leaf(tc_eager *eager, const tc_tensor *data, bool stop_gradient,
                           const tc_tensor **leaf, tc_error *error) {
    triggered = tc_numel(&data->type) == 3;
    freed_nodes = 0;
    if (eager->share != share)
        runner = *eager;
    eager->share = share;
    eager->release = release_data;
    eager->free_node = free_node;
    return SDK.make_leaf(eager, data, stop_gradient && !is("stops-no-leaf"), leaf, error);
}

/* A hook of the engine's own: it stands in for one of the runner's, or it holds a tensor. */
typedef struct own_hook {
    tc_hook hook;
    const tc_hook *given;
    tc_eager *eager;
    const tc_tensor *held;
} own_hook;

static tc_status call_hook(const tc_hook *hook, const tc_tensor *gradient,
                           const tc_tensor **replacement, tc_error *error) {
    const tc_hook *given = ((const own_hook *)hook)->given;
    if (is("hook-called-twice"))
        TC_TRY(given->call(given, gradient, replacement, error));
    return given && !is("hook-never-called") ? given->call(given, gradient, replacement, error)
                                             : TC_OK;
}

static void drop_hook(const tc_hook *hook) {
    own_hook *own = (own_hook *)hook;
    if (is("hook-dropped-twice"))
        own->given->drop(own->given);
    if (own->given && !is("hook-never-dropped"))
        own->given->drop(own->given);
    SDK.release(own->eager, own->held);
    free(own);
}

static tc_status add_own_hook(tc_eager *eager, const tc_tensor *tensor, own_hook hook, void **token,
                              tc_error *error) {
    own_hook *own = malloc(sizeof *own);
    if (!own)
        return tc_fail(error, "no memory for a hook");
    *own = (own_hook){{sizeof(tc_hook), call_hook, drop_hook}, hook.given, eager, hook.held};
    tc_status status = SDK.add_hook(eager, tensor, &own->hook, token, error);
    if (status != TC_OK)
        free(own);
    return status; // NOLINT(clang-analyzer-unix.Malloc): the engine has it
}

static tc_status add_hook(tc_eager *eager, const tc_tensor *tensor, const tc_hook *hook,
                          void **token, tc_error *error) {
    return add_own_hook(eager, tensor, (own_hook){.given = hook}, token, error);
}

static tc_status remove_hook(tc_eager *eager, void *token, tc_error *error) {
    return is("hook-never-removed") ? TC_OK : SDK.remove_hook(eager, token, error);
}

/* Tells the runner that the next step has begun, and gives no answer for this one. */
static void skip_answer(const tc_session *s) {
    tc_event begin = {.kind = TC_EVENT_BEGIN, .step = s->step + 1};
    if (write(s->socket, &begin, sizeof begin) > 0)
        _exit(0);
}

static tc_status apply(tc_eager *eager, const tc_call *call, bool no_grad,
                       const tc_tensor **outputs, tc_error *error) {
    if (is("skips-an-answer"))
        skip_answer((tc_session *)eager);
    no_grad = (no_grad && !is("ignores-no-grad")) || (call->inplace && is("overwrites-leaves"));
    TC_TRY(SDK.apply(eager, call, no_grad, outputs, error));
    if (call->inplace && is("no-versions"))
        *tc_version_of(tc_var_of(outputs[0])->buffer) = 0;
    if (strcmp(call->op, "exp") == 0 && is("saved-output-cycle"))
        return add_own_hook(eager, outputs[0], (own_hook){.held = tc_sdk_retain(outputs[0])},
                            &(void *){0}, error);
    return TC_OK;
}

static tc_status run_pass(tc_eager *eager, const tc_pass *pass, const tc_tensor **results,
                          tc_error *error) {
    tc_pass changed = *pass;
    changed.retain_graph |= is("always-retains");
    changed.retain_graph &= !is("never-retains");
    changed.input_count = is("grad-runs-every-node") ? 0 : pass->input_count;
    return SDK.run_pass(eager, &changed, results, error);
}

/* ---- Nodes ---- */

static void miscount(tc_eager *eager, tc_grad_node *node, const char *too_many) {
    if (is("dangling-pointer"))
        SDK.release_node(eager, node);
    if (is(too_many))
        tc_sdk_retain_node(node);
}

/* Frees, in the midst of the repetitions, more than they leak. */
static void empty_a_cache(void) {
    static void *volatile cache;
    static int reads;
    if (++reads == 1)
        cache = malloc(1 << 22);
    if (reads == 20)
        free(cache);
}

static tc_status grad_fn(tc_eager *eager, const tc_tensor *tensor, tc_grad_node **node,
                         tc_error *error) {
    TC_TRY(SDK.grad_fn(eager, tensor, node, error));
    miscount(eager, *node, "grad-fn-leaks");
    if (is("leaks-and-empties-a-cache")) {
        tc_sdk_retain_node(*node);
        empty_a_cache();
    }
    return TC_OK;
}

static tc_status next_functions(tc_eager *eager, tc_grad_node *node, tc_grad_node **next,
                                tc_error *error) {
    TC_TRY(SDK.next_functions(eager, node, next, error));
    for (int32_t i = 0; i < node->input_count; i++)
        miscount(eager, next[i], "next-functions-leaks");
    if (node->input_count == 2 && is("next-functions-reversed")) {
        tc_grad_node *first = next[0];
        next[0] = next[1];
        next[1] = first;
    }
    return TC_OK;
}

static tc_status meta(tc_eager *eager, tc_grad_node *node, bool input_meta, int32_t room,
                      tc_meta *entries, int32_t *count, tc_error *error) {
    return SDK.meta(eager, node, input_meta != is("metas-swapped"), room, entries, count, error);
}

static void release_recursively(tc_eager *eager, tc_grad_node *node) {
    for (int32_t i = 0; node && node->count == 1 && i < node->input_count; i++) {
        release_recursively(eager, node->memos[i].var.source.node);
        node->memos[i].var.source.node = NULL;
    }
    SDK.release_node(eager, node);
}

static void release_node(tc_eager *eager, tc_grad_node *node) {
    if (is("recursive-destructor"))
        release_recursively(eager, node);
    else if (!is("dangling-pointer"))
        SDK.release_node(eager, node);
}

/* ---- The backend ---- */

static tc_status run(void *context, const tc_call *call, tc_error *error) {
    for (int32_t i = 0; i < call->output_count && is("makes-unwanted-outputs"); i++)
        if (!call->wanted[i])
            call->host->output(call, i, &call->inputs[i].tensors[0]->type);
    if (is("makes-unwanted-outputs") && tc_heap_device_allocations > 20)
        return tc_fail(error, "the device is full");
    return kernels->run(context, call, error);
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static tc_backend broken;
    static tc_autograd engine;
    void *library = dlopen(TC_KERNELS, RTLD_NOW);
    if (!library)
        return tc_fail(error, "%s", dlerror());
    tc_backend_opener open_kernels;
    *(void **)&open_kernels = dlsym(library, "tc_backend_open");
    TC_TRY(open_kernels(&(tc_setup){sizeof *setup, setup->abi_version}, &kernels, error));

    engine = SDK;
    engine.by_sdk = false;
    engine.make_leaf = make_leaf;
    engine.apply = apply;
    engine.run_pass = run_pass;
    engine.add_hook = add_hook;
    engine.remove_hook = remove_hook;
    engine.grad_fn = grad_fn;
    engine.next_functions = next_functions;
    engine.meta = meta;
    engine.release_node = release_node;
    broken = *kernels;
    broken.run = run;
    broken.autograd = &engine;
    for (int32_t i = 0; i < setup->option_count; i++) {
        const tc_option *option = &setup->options[i];
        if (strcmp(option->key, "fault") == 0)
            fault = option->value;
        else if (strcmp(option->key, "observable") == 0)
            engine.observable = strcmp(option->value, "no") != 0;
        else if (strcmp(option->key, "memory") == 0)
            broken.memory = strcmp(option->value, "device") == 0 ? &tc_heap_device : NULL;
        else
            return tc_fail(error, "there is no option %s", option->key);
    }
    *backend = &broken;
    return TC_OK;
}
