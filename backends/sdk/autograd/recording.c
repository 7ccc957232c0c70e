/* Remembering a call in a node. */
#include "engine.h"

#include <stdio.h>

tc_status tc_engine_cite(tc_error *error, tc_error_kind kind, const char *rule) {
    error->kind = kind;
    snprintf(error->rule, sizeof error->rule, "%s", rule);
    return TC_INVALID;
}

static void note(tc_memo *memo, const tc_type *type, tc_buffer *saved) {
    tc_tensor_init(&memo->var.tensor, type, NULL);
    memo->var.buffer = tc_retain_buffer(saved);
    memo->version = saved ? *tc_version_of(saved) : 0;
}

tc_status tc_set_stop(tc_eager *eager, tc_var *var, bool stop_gradient, tc_error *error) {
    if (!var->source.node) {
        tc_grad_node *node = tc_new_node(eager, 1, 2, false);
        if (!node)
            return tc_fail(error, "no memory for a node");
        note(&node->memos[0], &var->tensor.type, NULL);
        note(&node->memos[1], &var->tensor.type, NULL);
        node->input_count = node->output_count = 1;
        atomic_store_explicit(&var->may_be_taken, true, memory_order_relaxed);
        node->leaf = var;
        var->source.node = node;
    }
    var->stop_gradient = stop_gradient;
    return TC_OK;
}

/* One call on its way. */
typedef struct application {
    tc_eager *eager;
    const tc_call *call;
    const tc_form *form;
    tc_error *error;
    bool recorded;
    tc_buffer *copy; /* of the input that is overwritten, if the node needs it */
} application;

static bool needs_gradient(const tc_port *port, const tc_tensor *input) {
    return !tc_var_of(input)->stop_gradient && tc_input_has_gradient(port, input->type.dtype);
}

/* An op with a gradient saves at most one of the inputs that it overwrites. */
static tc_status keep_copy(application *a, const tc_tensor *input) {
    const tc_form *form = tc_form_of("cast");
    tc_arena arena = {0};
    tc_call *cast = tc_call_new(&arena, form->op);
    tc_call_set_tensor(cast, &arena, "x", input);
    tc_attr_set_int(tc_call_edit_attr(cast, "dtype"), &arena, TC_ATTR_DTYPE, input->type.dtype);
    tc_call_set_outputs(cast, &arena, 1);
    const tc_tensor *copy = NULL;
    tc_status status = tc_run_call(a->eager, form, cast, NULL, &copy, a->error);
    tc_arena_free(&arena);
    TC_TRY(status);
    a->copy = tc_retain_buffer(tc_var_of(copy)->buffer);
    tc_release_var(a->eager, tc_var_of(copy));
    return TC_OK;
}

static void remember_input(const application *a, int32_t index, const tc_var *input,
                           tc_memo *memo) {
    const tc_port *port = &a->form->op->inputs[index];
    tc_buffer *buffer = a->copy && tc_overwrites(a->call, port->name) ? a->copy : input->buffer;
    note(memo, &input->tensor.type, a->form->saves_input[index] ? buffer : NULL);
    /* The version that counts is the one before the call, which has run by now. */
    for (int32_t i = 0; a->call->inplace && i < a->call->output_count; i++) {
        const tc_var *target = tc_var_of(tc_inplace_target(a->call, i));
        memo->version -= target && memo->var.buffer == target->buffer;
    }
    if (input->buffer) {
        memo->var.tensor.lod = input->buffer->data->lod;
        memo->var.tensor.lod_count = input->buffer->data->lod_count;
    }
    if (needs_gradient(port, &input->tensor))
        memo->var.source = tc_retain_edge(input->source);
}

static const tc_port *output_port(const application *a, int32_t slot) {
    return a->form->has_fixed_outputs ? &a->form->op->outputs[slot] : tc_output_port(a->call, slot);
}

static void remember_output(const application *a, int32_t slot, const tc_var *output,
                            tc_memo *memo) {
    static const tc_type none = {TC_UNDEFINED};
    note(memo, output ? &output->tensor.type : &none,
         output && a->form->saves_output[output_port(a, slot) - a->form->op->outputs]
             ? output->buffer
             : NULL);
}

/* The tensor of an attribute that the gradient lacks may be overwritten freely. */
static bool gradient_reads(const application *a, const tc_tensor *tensor) {
    for (int32_t i = 0; i < a->call->attr_count; i++) {
        const tc_attr *attr = a->call->attrs[i];
        bool holds = attr->tensor == tensor;
        for (int32_t j = 0; attr->entries && j < attr->count; j++)
            holds = holds || attr->entries[j] == tensor;
        if (holds && tc_op_saves_attribute(a->form->op, a->form->op->attrs[i].name))
            return true;
    }
    return false;
}

/* Replaces a tensor of an attribute by the next memo. */
static void remember_attribute(const application *a, const tc_tensor **tensor, tc_memo **next) {
    if (!*tensor)
        return;
    note(*next, &(*tensor)->type, gradient_reads(a, *tensor) ? tc_var_of(*tensor)->buffer : NULL);
    *tensor = &(*next)++->var.tensor;
}

static void remember_call(const application *a, tc_grad_node *node) {
    const tc_call *call = node->call = tc_call_keep(a->call, &node->arena);
    tc_memo *next = node->memos;
    for (int32_t i = 0; i < call->input_count; i++)
        for (int32_t j = 0; j < call->inputs[i].count; j++)
            ((const tc_tensor **)call->inputs[i].tensors)[j] = &next++->var.tensor;
    next += node->output_count;
    for (int32_t i = 0; i < call->attr_count; i++) {
        tc_attr *attr = (tc_attr *)call->attrs[i];
        remember_attribute(a, &attr->tensor, &next);
        for (int32_t j = 0; attr->entries && j < attr->count; j++)
            remember_attribute(a, (const tc_tensor **)&attr->entries[j], &next);
    }
}

static bool flows(const application *a, int32_t slot, const tc_tensor *output) {
    return output && tc_output_port_has_gradient(output_port(a, slot), output->type.dtype);
}

static tc_status record(const application *a, int32_t input_count, const tc_tensor **outputs) {
    const tc_call *call = a->call;
    int holders = 0;
    for (int32_t i = 0; i < call->output_count; i++)
        holders += flows(a, i, outputs[i]);
    if (!holders)
        return TC_OK;
    const bool keeps_call = call->attr_count || !a->form->wiring.form;
    const int32_t memo_count =
        input_count + call->output_count + (keeps_call ? tc_count_attribute_tensors(call) : 0);
    tc_grad_node *node = tc_new_node(a->eager, holders, memo_count, keeps_call);
    if (!node)
        return tc_fail(a->error, "no memory for a node");
    node->form = a->form;
    node->input_count = input_count;
    node->output_count = call->output_count;
    tc_memo *next = node->memos;
    for (int32_t i = 0; i < call->input_count; i++)
        for (int32_t j = 0; j < call->inputs[i].count; j++)
            remember_input(a, i, tc_var_of(call->inputs[i].tensors[j]), next++);
    for (int32_t i = 0; i < node->output_count; i++)
        remember_output(a, i, tc_var_of(outputs[i]), next++);
    if (keeps_call)
        remember_call(a, node);
    for (int32_t i = 0; i < node->output_count; i++) {
        if (flows(a, i, outputs[i])) {
            tc_attach(a->eager, tc_var_of(outputs[i]), (tc_edge){node, i});
            tc_var_of(outputs[i])->stop_gradient = false;
        }
    }
    return TC_OK;
}

static tc_status prepare_to_overwrite(application *a, int32_t index) {
    const tc_input *input = &a->call->inputs[index];
    for (int32_t i = 0; i < input->count; i++) {
        const tc_var *target = tc_var_of(input->tensors[i]);
        if (!target->stop_gradient && target->source.node->leaf == target)
            return tc_engine_refuse(a->error, TC_INVALID_ARGUMENT, "A8",
                                    "a leaf that needs a gradient cannot be overwritten");
        if (a->recorded && a->form->saves_input[index])
            TC_TRY(keep_copy(a, input->tensors[i]));
    }
    return TC_OK;
}

static tc_status apply(application *a, tc_grad_mode mode, const tc_tensor **outputs) {
    const tc_call *call = a->call;
    const tc_op *op = a->form->op;
    int32_t input_count = 0;
    bool is_needed = op->traits & TC_ON_TABLE; /* rule S10 */
    for (int32_t i = 0; i < call->input_count; input_count += call->inputs[i++].count)
        for (int32_t j = 0; j < call->inputs[i].count && !is_needed; j++)
            is_needed = needs_gradient(&op->inputs[i], call->inputs[i].tensors[j]);
    a->recorded = is_needed && a->form->is_differentiable &&
                  mode >= (op->forward ? TC_HIGHER_GRAD_MODE : TC_GRAD_MODE);
    for (int32_t i = 0; call->inplace && i < call->input_count; i++)
        if (tc_overwrites(call, op->inputs[i].name))
            TC_TRY(prepare_to_overwrite(a, i));
    TC_TRY(tc_run_call(a->eager, a->form, call, NULL, outputs, a->error));
    return a->recorded ? record(a, input_count, outputs) : TC_OK;
}

tc_status tc_apply(tc_eager *eager, const tc_form *form, const tc_call *call, tc_grad_mode mode,
                   const tc_tensor **outputs, tc_error *error) {
    for (int32_t i = 0; i < call->output_count; i++)
        outputs[i] = NULL;
    if (mode == TC_NO_GRAD_MODE)
        return tc_run_call(eager, form, call, NULL, outputs, error);
    application a = {eager, call, form, error};
    tc_status status = apply(&a, mode, outputs);
    if (status != TC_OK)
        tc_release_outputs(eager, call->output_count, outputs);
    if (a.copy)
        tc_release_buffer(eager, a.copy);
    return status;
}
