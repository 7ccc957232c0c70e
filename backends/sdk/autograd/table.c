/* The engine behind the ABI's table. */
#include "engine.h"

#include <stdio.h>

static tc_status make_leaf(tc_eager *eager, const tc_tensor *data, bool stop_gradient,
                           const tc_tensor **leaf, tc_error *error) {
    tc_var *var;
    TC_TRY(tc_wrap(eager, eager->share(eager, data), NULL, &var, error));
    tc_status status = tc_set_stop(eager, var, stop_gradient, error);
    if (status == TC_OK)
        *leaf = &var->tensor;
    else
        tc_release_var(eager, var);
    return status;
}

static tc_status apply(tc_eager *eager, const tc_call *call, bool no_grad,
                       const tc_tensor **outputs, tc_error *error) {
    const tc_form *form = tc_form_of(call->op);
    if (!form)
        return tc_unsupported(error, "the catalogue has no op %s", call->op);
    return tc_apply(eager, form, call, no_grad ? TC_NO_GRAD_MODE : TC_GRAD_MODE, outputs, error);
}

static tc_status read_tensor(tc_eager *eager, const tc_tensor *tensor, const tc_tensor **data,
                             bool *stop_gradient, tc_error *error) {
    (void)eager, (void)error;
    *data = tc_var_of(tensor)->buffer->data;
    *stop_gradient = tc_var_of(tensor)->stop_gradient;
    return TC_OK;
}

static void release(tc_eager *eager, const tc_tensor *tensor) {
    tc_release_var(eager, tc_var_of(tensor));
}

static tc_status detached(tc_buffer *buffer, const tc_tensor **made, tc_error *error) {
    *made = buffer ? (const tc_tensor *)tc_new_var(&buffer->data->type, buffer) : NULL;
    return *made || !buffer ? TC_OK : tc_fail(error, "no memory for a tensor");
}

static tc_status gradient(tc_eager *eager, const tc_tensor *leaf, const tc_tensor **made,
                          tc_error *error) {
    (void)eager;
    return detached(tc_var_of(leaf)->gradient, made, error);
}

static tc_status clear_gradient(tc_eager *eager, const tc_tensor *leaf, tc_error *error) {
    (void)error;
    tc_release_buffer(eager, tc_var_of(leaf)->gradient);
    tc_var_of(leaf)->gradient = NULL;
    return TC_OK;
}

static tc_status detach(tc_eager *eager, const tc_tensor *tensor, const tc_tensor **made,
                        tc_error *error) {
    (void)eager;
    return detached(tc_var_of(tensor)->buffer, made, error);
}

static tc_status set_stop_gradient(tc_eager *eager, const tc_tensor *tensor, bool stop_gradient,
                                   tc_error *error) {
    return tc_set_stop(eager, tc_var_of(tensor), stop_gradient, error);
}

/* ---- Hooks ---- */

static tc_status add_hook(tc_eager *eager, const tc_tensor *tensor, const tc_hook *hook,
                          void **token, tc_error *error) {
    (void)eager;
    const tc_var *var = tc_var_of(tensor);
    if (var->stop_gradient)
        return tc_engine_refuse(error, TC_PRECONDITION_NOT_MET, "A11",
                                "a tensor that stops the gradient takes no hook");
    *token = tc_attach_hook(var->source, hook);
    return *token ? TC_OK : tc_fail(error, "no memory for a hook");
}

static tc_status remove_hook(tc_eager *eager, void *token, tc_error *error) {
    (void)eager, (void)error;
    tc_attached_hook *attached = token;
    if (attached->called)
        attached->removed = true;
    else
        tc_drop_hook(attached);
    return TC_OK;
}

/* ---- Nodes ---- */

static tc_status grad_fn(tc_eager *eager, const tc_tensor *tensor, tc_grad_node **node,
                         tc_error *error) {
    (void)eager, (void)error;
    *node = tc_sdk_retain_node(tc_var_of(tensor)->source.node);
    return TC_OK;
}

static tc_status describe(tc_eager *eager, tc_grad_node *node, tc_node_info *info,
                          tc_error *error) {
    (void)eager, (void)error;
    tc_arena arena = {0};
    snprintf(info->name, sizeof info->name, "%s",
             tc_node_name(node->form ? node->form->op : NULL, &arena));
    info->identity = (uintptr_t)node;
    info->next_count = node->input_count;
    tc_arena_free(&arena);
    return TC_OK;
}

static tc_status next_functions(tc_eager *eager, tc_grad_node *node, tc_grad_node **next,
                                tc_error *error) {
    (void)eager, (void)error;
    for (int32_t i = 0; i < node->input_count; i++)
        next[i] = tc_sdk_retain_node(node->memos[i].var.source.node);
    return TC_OK;
}

static tc_status meta(tc_eager *eager, tc_grad_node *node, bool input_meta, int32_t room,
                      tc_meta *entries, int32_t *count, tc_error *error) {
    (void)eager, (void)error;
    *count = input_meta ? node->output_count : node->input_count;
    for (int32_t i = 0; i < *count && i < room; i++) {
        const tc_var *memo = input_meta ? &tc_output_memo(node, i)->var : &node->memos[i].var;
        bool flows = input_meta ? !node->form || tc_dtype_is_inexact(memo->tensor.type.dtype)
                                : memo->source.node != NULL;
        entries[i] = (tc_meta){memo->tensor.type, !flows};
    }
    return TC_OK;
}

const tc_autograd tc_sdk_autograd = {
    .size = sizeof(tc_autograd),
    .by_sdk = true,
    .observable = true,
    .make_leaf = make_leaf,
    .apply = apply,
    .read = read_tensor,
    .release = release,
    .run_pass = tc_run_pass,
    .gradient = gradient,
    .clear_gradient = clear_gradient,
    .detach = detach,
    .set_stop_gradient = set_stop_gradient,
    .add_hook = add_hook,
    .remove_hook = remove_hook,
    .grad_fn = grad_fn,
    .describe = describe,
    .next_functions = next_functions,
    .meta = meta,
    .release_node = tc_release_node,
};
