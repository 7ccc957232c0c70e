/* Faults of the autograd engine. */
#include "autograd/engine.h"
#include "quirk.h"

#include <signal.h>
#include <string.h>

#define SDK tc_sdk_autograd

/* Defines the `install` function that sets up to three members of the engine. */
#define WITH(name, ...)                                                                            \
    static void name(tc_backend *backend, tc_autograd *engine, tc_tables *tables) {                \
        (void)backend, (void)tables;                                                               \
        __VA_ARGS__;                                                                               \
    }

/* ---- Handles to nodes ---- */

static tc_status borrowed_grad_fn(tc_eager *eager, const tc_tensor *tensor, tc_grad_node **node,
                                  tc_error *error) {
    TC_TRY(SDK.grad_fn(eager, tensor, node, error));
    SDK.release_node(eager, *node);
    return TC_OK;
}

static tc_status borrowed_next(tc_eager *eager, tc_grad_node *node, tc_grad_node **next,
                               tc_error *error) {
    TC_TRY(SDK.next_functions(eager, node, next, error));
    for (int32_t i = 0; i < node->input_count; i++)
        SDK.release_node(eager, next[i]);
    return TC_OK;
}

static void keep_node(tc_eager *eager, tc_grad_node *node) {
    (void)eager, (void)node;
}

WITH(grad_fn_dangles, engine->grad_fn = borrowed_grad_fn, engine->next_functions = borrowed_next,
     engine->release_node = keep_node)
WITH(grad_fn_leaks, engine->release_node = keep_node)

static void destroy_recursively(tc_eager *eager, tc_grad_node *node) {
    volatile char frames[160]; /* of the destructors that lie between one node and the next */
    for (int32_t i = 0; node && node->count == 1 && i < node->input_count; i++) {
        frames[i % sizeof frames] = 0;
        destroy_recursively(eager, node->memos[i].var.source.node);
        node->memos[i].var.source.node = NULL;
    }
    SDK.release_node(eager, node);
}

static void release_recursively(tc_eager *eager, const tc_tensor *tensor) {
    tc_grad_node *node = tensor ? tc_sdk_retain_node(tc_var_of(tensor)->source.node) : NULL;
    SDK.release(eager, tensor);
    destroy_recursively(eager, node);
}

WITH(destructors_recurse, engine->release = release_recursively)

/* ---- Recording ---- */

static tc_status apply_with_a_cycle(tc_eager *eager, const tc_call *call, bool no_grad,
                                    const tc_tensor **outputs, tc_error *error) {
    TC_TRY(SDK.apply(eager, call, no_grad, outputs, error));
    if (tc_op_saves(tc_op_find(call->op), "out") && !tc_var_of(outputs[0])->stop_gradient)
        tc_sdk_retain(outputs[0]); /* for its node, which it keeps alive in turn */
    return TC_OK;
}

WITH(node_keeps_its_output, engine->apply = apply_with_a_cycle)

static tc_status apply_without_a_version(tc_eager *eager, const tc_call *call, bool no_grad,
                                         const tc_tensor **outputs, tc_error *error) {
    TC_TRY(SDK.apply(eager, call, no_grad, outputs, error));
    if (call->inplace && no_grad)
        --*tc_version_of(tc_var_of(outputs[0])->buffer);
    return TC_OK;
}

WITH(update_keeps_the_version, engine->apply = apply_without_a_version)

/* ---- Hooks ---- */

static void drop_nothing(const tc_hook *hook) {
    (void)hook;
}

static tc_status remove_at_once(tc_eager *eager, void *token, tc_error *error) {
    static const tc_hook gone = {sizeof gone, .drop = drop_nothing};
    tc_attached_hook *attached = token;
    attached->hook->drop(attached->hook);
    attached->hook = &gone;
    return SDK.remove_hook(eager, token, error);
}

WITH(hook_is_freed_as_it_runs, engine->remove_hook = remove_at_once)

/* ---- Passes ---- */

static tc_eager runner;

static tc_status ones_alone(tc_eager *eager, const tc_type *type, bool ones, const tc_tensor **made,
                            tc_error *error) {
    if (!ones)
        raise(SIGSEGV);
    return runner.constant(eager, type, ones, made, error);
}

static tc_status pass_without_zeros(tc_eager *eager, const tc_pass *pass, const tc_tensor **results,
                                    tc_error *error) {
    runner = *eager;
    eager->constant = ones_alone;
    tc_status status = SDK.run_pass(eager, pass, results, error);
    eager->constant = runner.constant;
    return status;
}

WITH(absent_gradients_are_read, engine->run_pass = pass_without_zeros)

static tc_status pass_over_spent_nodes(tc_eager *eager, const tc_pass *pass,
                                       const tc_tensor **results, tc_error *error) {
    tc_status status = SDK.run_pass(eager, pass, results, error);
    if (status == TC_INVALID && strcmp(error->rule, "A10") == 0)
        raise(SIGSEGV);
    return status;
}

WITH(second_pass_reads_freed_tensors, engine->run_pass = pass_over_spent_nodes)

static tc_status pass_seeded_twice(tc_eager *eager, const tc_pass *pass, const tc_tensor **results,
                                   tc_error *error) {
    if (pass->root_count != 1 || pass->input_count ||
        *tc_version_of(tc_var_of(pass->roots[0])->buffer) == 0)
        return SDK.run_pass(eager, pass, results, error);
    tc_pass twice = *pass;
    twice.root_count = 2;
    twice.roots = (const tc_tensor *[]){pass->roots[0], pass->roots[0]};
    twice.seeds = (const tc_tensor *[]){pass->seeds[0], pass->seeds[0]};
    return SDK.run_pass(eager, &twice, results, error);
}

WITH(in_place_root_is_seeded_twice, engine->run_pass = pass_seeded_twice)

static bool has_built_a_pass;

static tc_status make_leaf(tc_eager *eager, const tc_tensor *data, bool stop_gradient,
                           const tc_tensor **leaf, tc_error *error) {
    has_built_a_pass = false;
    return SDK.make_leaf(eager, data, stop_gradient, leaf, error);
}

static tc_status build_a_pass(tc_eager *eager, const tc_pass *pass, const tc_tensor **results,
                              tc_error *error) {
    has_built_a_pass = true;
    return SDK.run_pass(eager, pass, results, error);
}

static tc_status read_a_lost_flag(tc_eager *eager, const tc_tensor *tensor, const tc_tensor **data,
                                  bool *stop_gradient, tc_error *error) {
    TC_TRY(SDK.read(eager, tensor, data, stop_gradient, error));
    *stop_gradient &= !(has_built_a_pass && tc_var_of(tensor)->source.node);
    return TC_OK;
}

WITH(stop_gradient_is_lost, engine->make_leaf = make_leaf, engine->run_pass = build_a_pass,
     engine->read = read_a_lost_flag)

const tc_quirk tc_graph_faults[] = {
    {"grad-fn-dangles", "hands out nodes as raw pointers", "graph/lifetime*",
     .install = grad_fn_dangles},
    {"grad-fn-leaks", "leaks a reference on every read of a node", "graph/lifetime*",
     .install = grad_fn_leaks},
    {"destructors-recurse", "frees a graph by recursion", "graph/large/*release",
     "https://github.com/pytorch/pytorch/issues/5534", .install = destructors_recurse,
     .tier = "full"},
    {"node-keeps-its-output", "a node keeps the output that keeps it", "graph/saved*",
     "https://github.com/pytorch/pytorch/issues/25340", .install = node_keeps_its_output},
    {"update-keeps-the-version", "an in-place update in no-grad mode raises no version",
     "graph/versions/*", "https://github.com/pytorch/pytorch/pull/197502",
     .install = update_keeps_the_version},
    {"hook-is-freed-as-it-runs", "frees a hook that removes itself at once", "graph/hook*",
     "https://github.com/pytorch/pytorch/issues/58354", .install = hook_is_freed_as_it_runs},
    {"absent-gradients-are-read", "crashes on the gradient of an unused output", "unstack/*",
     "https://github.com/PaddlePaddle/Paddle/pull/79343", .install = absent_gradients_are_read},
    {"second-pass-reads-freed-tensors", "crashes in a second pass", "graph/saved/*",
     "https://github.com/pytorch/pytorch/issues/1288", .install = second_pass_reads_freed_tensors},
    {"in-place-root-is-seeded-twice", "adds the seed twice to a root that was made in place",
     "*in-place*", "https://github.com/PaddlePaddle/Paddle/pull/37420",
     .install = in_place_root_is_seeded_twice},
    {"stop-gradient-is-lost", "building a pass clears stop_gradient", "graph/stop/*",
     .install = stop_gradient_is_lost},
    {0},
};
