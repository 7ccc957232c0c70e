/* Running a call, and remembering it in a node. */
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
        tc_grad_node *node = tc_new_node(eager, 1, 2);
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
    const tc_op *op;
    tc_arena *arena;
    tc_error *error;
    const tc_argument *arguments;
    int32_t argument_count;
    bool recorded;
    tc_buffer *copy; /* of the input that is overwritten, if the node needs it */
} application;

/* ---- Running ---- */

static const tc_tensor *data_of(void *context, const tc_tensor *tensor) {
    (void)context;
    return tc_var_of(tensor)->buffer ? tc_var_of(tensor)->buffer->data : tensor;
}

static bool has_views(const tc_op *op) {
    const tc_port *port = op->outputs;
    while (port->name && !port->view)
        port++;
    return port->view;
}

static tc_buffer *viewed_input(const tc_call *call, const tc_tensor *output) {
    for (int32_t i = 0; i < call->input_count; i++) {
        for (int32_t j = 0; j < call->inputs[i].count; j++) {
            tc_buffer *buffer = tc_var_of(call->inputs[i].tensors[j])->buffer;
            if (buffer && buffer->data->memory == output->memory)
                return buffer;
        }
    }
    return NULL;
}

static tc_status run(application *a, const tc_tensor **outputs) {
    const tc_tensor **made = TC_NEW(a->arena, const tc_tensor *, a->call->output_count);
    TC_TRY(a->eager->dispatch(a->eager, tc_call_map(a->call, a->arena, data_of, NULL), made,
                              a->error));
    tc_status status = TC_OK;
    for (int32_t i = 0; i < a->call->output_count; i++) {
        const tc_tensor *target = a->call->inplace ? tc_inplace_target(a->call, i) : NULL;
        tc_var *var = NULL;
        if (target) {
            a->eager->release(a->eager, made[i]);
            ++*tc_version_of(tc_var_of(target)->buffer);
            var = tc_var_of(tc_sdk_retain(target));
        } else if (made[i]) {
            bool is_view = has_views(a->op) && tc_output_port(a->call, i)->view;
            tc_buffer *viewed = is_view ? viewed_input(a->call, made[i]) : NULL;
            if (tc_wrap(a->eager, made[i], viewed, &var, a->error) != TC_OK)
                status = TC_FAILED;
        }
        outputs[i] = (const tc_tensor *)var;
    }
    return status;
}

/* ---- Recording ---- */

/* An op with a gradient saves at most one of the inputs that it overwrites. */
static tc_status keep_copy(application *a, const tc_tensor *input) {
    tc_call *cast = tc_call_new(a->arena, tc_op_find("cast"));
    tc_call_set_tensor(cast, a->arena, "x", input);
    tc_attr_set_int(tc_call_edit_attr(cast, "dtype"), a->arena, TC_ATTR_DTYPE, input->type.dtype);
    tc_call_set_outputs(cast, a->arena, 1);
    const tc_tensor *copy = NULL;
    TC_TRY(tc_apply(a->eager, cast, TC_NO_GRAD_MODE, &copy, a->error));
    a->copy = tc_retain_buffer(tc_var_of(copy)->buffer);
    tc_release_var(a->eager, tc_var_of(copy));
    return TC_OK;
}

static void remember_input(const application *a, tc_argument argument, tc_memo *memo) {
    const tc_var *input = tc_var_of(argument.tensor);
    tc_buffer *buffer =
        a->copy && tc_overwrites(a->call, argument.port->name) ? a->copy : input->buffer;
    note(memo, &input->tensor.type, tc_op_saves(a->op, argument.port->name) ? buffer : NULL);
    /* The version that counts is the one before the call, which has run by now. */
    for (int32_t i = 0; a->call->inplace && i < a->call->output_count; i++) {
        const tc_var *target = tc_var_of(tc_inplace_target(a->call, i));
        memo->version -= target && memo->var.buffer == target->buffer;
    }
    if (input->buffer) {
        memo->var.tensor.lod = input->buffer->data->lod;
        memo->var.tensor.lod_count = input->buffer->data->lod_count;
    }
    if (argument.has_gradient && !input->stop_gradient)
        memo->var.source = tc_retain_edge(input->source);
}

static void remember_output(const application *a, int32_t slot, const tc_var *output,
                            tc_memo *memo) {
    static const tc_type none = {TC_UNDEFINED};
    note(memo, output ? &output->tensor.type : &none,
         output && tc_op_saves(a->op, tc_output_port(a->call, slot)->name) ? output->buffer : NULL);
}

/* The tensor of an attribute that the gradient lacks may be overwritten freely. */
static bool gradient_reads(const application *a, const tc_tensor *tensor) {
    for (int32_t i = 0; i < a->call->attr_count; i++) {
        const tc_attr *attr = a->call->attrs[i];
        bool holds = attr->tensor == tensor;
        for (int32_t j = 0; attr->entries && j < attr->count; j++)
            holds = holds || attr->entries[j] == tensor;
        if (holds && tc_op_saves_attribute(a->op, a->op->attrs[i].name))
            return true;
    }
    return false;
}

static int32_t count_attribute_tensors(const tc_call *call) {
    int32_t count = 0;
    for (int32_t i = 0; i < call->attr_count; i++) {
        const tc_attr *attr = call->attrs[i];
        count += attr->tensor != NULL;
        for (int32_t j = 0; attr->entries && j < attr->count; j++)
            count += attr->entries[j] != NULL;
    }
    return count;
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

static tc_status record(application *a, const tc_tensor **outputs) {
    bool *flows = TC_NEW(a->arena, bool, a->call->output_count);
    int holders = 0;
    for (int32_t i = 0; i < a->call->output_count; i++) {
        flows[i] = outputs[i] && tc_output_has_gradient(a->call, i, outputs[i]->type.dtype);
        holders += flows[i];
    }
    if (!holders)
        return TC_OK;
    int32_t memo_count =
        a->argument_count + a->call->output_count + count_attribute_tensors(a->call);
    tc_grad_node *node = tc_new_node(a->eager, holders, memo_count);
    if (!node)
        return tc_fail(a->error, "no memory for a node");
    node->input_count = a->argument_count;
    node->output_count = a->call->output_count;
    for (int32_t i = 0; i < node->input_count; i++)
        remember_input(a, a->arguments[i], &node->memos[i]);
    for (int32_t i = 0; i < node->output_count; i++)
        remember_output(a, i, tc_var_of(outputs[i]), tc_output_memo(node, i));
    remember_call(a, node);
    for (int32_t i = 0; i < node->output_count; i++) {
        if (flows[i]) {
            tc_attach(a->eager, tc_var_of(outputs[i]), (tc_edge){node, i});
            tc_var_of(outputs[i])->stop_gradient = false;
        }
    }
    return TC_OK;
}

static tc_status prepare_to_overwrite(application *a, tc_argument argument) {
    const tc_var *target = tc_var_of(argument.tensor);
    if (!target->stop_gradient && target->source.node->leaf == target)
        return tc_engine_refuse(a->error, TC_INVALID_ARGUMENT, "A8",
                                "a leaf that needs a gradient cannot be overwritten");
    return a->recorded && tc_op_saves(a->op, argument.port->name) ? keep_copy(a, argument.tensor)
                                                                  : TC_OK;
}

static tc_status apply(application *a, tc_grad_mode mode, const tc_tensor **outputs) {
    if (mode == TC_NO_GRAD_MODE)
        return run(a, outputs);
    a->arguments = tc_arguments(a->call, a->arena, &a->argument_count);
    a->recorded = a->op->traits & TC_ON_TABLE; /* rule S10 */
    for (int32_t i = 0; i < a->argument_count; i++)
        a->recorded |=
            a->arguments[i].has_gradient && !tc_var_of(a->arguments[i].tensor)->stop_gradient;
    a->recorded &= tc_op_is_differentiable(a->op) &&
                   mode >= (a->op->forward ? TC_HIGHER_GRAD_MODE : TC_GRAD_MODE);
    for (int32_t i = 0; a->call->inplace && i < a->argument_count; i++)
        if (tc_overwrites(a->call, a->arguments[i].port->name))
            TC_TRY(prepare_to_overwrite(a, a->arguments[i]));
    TC_TRY(run(a, outputs));
    return a->recorded ? record(a, outputs) : TC_OK;
}

tc_status tc_apply(tc_eager *eager, const tc_call *call, tc_grad_mode mode,
                   const tc_tensor **outputs, tc_error *error) {
    const tc_op *op = tc_op_find(call->op);
    if (!op)
        return tc_unsupported(error, "the catalogue has no op %s", call->op);
    tc_call named;
    if (call->op != op->name) { /* the catalogue finds its own string fastest */
        named = *call;
        named.op = op->name;
        call = &named;
    }
    alignas(max_align_t) char room[384];
    tc_arena arena;
    tc_arena_start(&arena, room, sizeof room);
    application a = {eager, call, op, &arena, error};
    for (int32_t i = 0; i < call->output_count; i++)
        outputs[i] = NULL;
    tc_status status = apply(&a, mode, outputs);
    for (int32_t i = 0; i < call->output_count && status != TC_OK; i++) {
        tc_release_var(eager, tc_var_of(outputs[i]));
        outputs[i] = NULL;
    }
    tc_release_buffer(eager, a.copy);
    tc_arena_free(&arena);
    return status;
}
