#include "names.h"
#include "shapes.h"

#include <ctype.h>

bool tc_op_is_differentiable(const tc_op *op) {
    return op->forward ? op->forward->vjp.second != NULL : op->vjp.op != NULL;
}

bool tc_op_has_second_derivative(const tc_op *op) {
    if (op->vjp.op)
        return tc_op_is_differentiable(tc_op_find(op->vjp.op));
    return op->forward ? tc_op_is_differentiable(op) : tc_op_has_gradient(op);
}

bool tc_op_saves(const tc_op *op, const char *port) {
    const tc_port *read = op->forward ? op->inputs : op->vjp.inputs;
    int index = tc_port_index(read, port);
    return index >= 0 && !(read[index].flags & TC_META) &&
           !(op->forward && op->forward->vjp.second == tc_second_of_linear);
}

bool tc_op_saves_attribute(const tc_op *op, const char *name) {
    return tc_attr_index(op->vjp.op ? tc_op_find(op->vjp.op) : op, name) >= 0;
}

static int32_t count_arguments(const tc_call *call) {
    int32_t count = 0;
    for (int32_t i = 0; i < call->input_count; i++)
        count += call->inputs[i].count;
    return count;
}

tc_argument *tc_arguments(const tc_call *call, tc_arena *arena, int32_t *count) {
    const tc_op *op = tc_op_find(call->op);
    *count = count_arguments(call);
    tc_argument *arguments = TC_NEW(arena, tc_argument, *count), *next = arguments;
    for (int32_t i = 0; i < call->input_count; i++) {
        for (int32_t j = 0; j < call->inputs[i].count; j++) {
            const tc_tensor *tensor = call->inputs[i].tensors[j];
            *next++ = (tc_argument){tensor, &op->inputs[i],
                                    tc_input_has_gradient(&op->inputs[i], tensor->type.dtype)};
        }
    }
    return arguments;
}

const char *tc_node_name(const tc_op *op, tc_arena *arena) {
    if (!op)
        return "GradNodeAccumulation";
    tc_text name = {arena};
    for (const char *at = op->name; *at; at++)
        if (*at != '_')
            tc_text_printf(&name, "%c",
                           at == op->name || at[-1] == '_' ? toupper((unsigned char)*at) : *at);
    tc_text_printf(&name, "GradNode");
    return name.data;
}

/* After a failure the rule goes on, and any tensor will do for it. */
const tc_tensor **tc_derive_all(tc_derivation *d, tc_call *call) {
    const tc_tensor **outputs = TC_NEW(d->arena, const tc_tensor *, call->output_count);
    if (d->status == TC_OK)
        d->status = d->emit(d, call, outputs);
    for (int32_t i = 0; i < call->output_count && d->status != TC_OK; i++)
        outputs[i] = d->inputs[0];
    return outputs;
}

static const tc_tensor *given_or_zeros(tc_derivation *d, int32_t output, const tc_tensor *like) {
    const tc_tensor *gradient = d->given[output];
    if (!gradient && d->status == TC_OK)
        d->status = d->zeros(d, like, &gradient);
    return gradient ? gradient : like;
}

/* A call of `op` with those attributes of the differentiated call that it has too. */
static tc_call *call_like(tc_derivation *d, const tc_op *op) {
    tc_call *call = tc_call_new(d->arena, op);
    call->table = op->traits & TC_ON_TABLE ? d->call->table : NULL;
    for (int32_t i = 0; i < call->attr_count; i++) {
        const char *name = call->attrs[i]->name;
        if (tc_attr_index(tc_op_find(d->call->op), name) >= 0)
            *tc_call_edit_attr(call, name) = *tc_call_attr(d->call, name);
    }
    return call;
}

/* ---- First derivatives ---- */

/* Gives an input the tensors that a VJP rule means by "x", "out" or "out_grad". */
static void gather(tc_derivation *d, const tc_op *op, const char *name, tc_input *to) {
    int index = tc_port_index(op->inputs, name);
    if (index >= 0) {
        to->count = d->call->inputs[index].count;
        to->tensors = d->call->inputs[index].tensors;
        return;
    }
    const tc_tensor **tensors = TC_NEW(d->arena, const tc_tensor *, d->call->output_count);
    to->tensors = tensors;
    for (int32_t i = 0; i < d->call->output_count; i++) {
        const char *output = tc_output_port(d->call, i)->name;
        if (tc_names_gradient_of(name, output))
            tensors[to->count++] = given_or_zeros(d, i, d->outputs[i]);
        else if (tc_same_name(name, output))
            tensors[to->count++] = d->outputs[i];
    }
}

tc_call *tc_vjp_call(tc_derivation *d) {
    const tc_op *op = tc_op_find(d->call->op);
    tc_call *call = call_like(d, tc_op_find(op->vjp.op));
    for (int32_t i = 0; i < call->input_count; i++)
        gather(d, op, op->vjp.inputs[i].name, (tc_input *)&call->inputs[i]);
    if (op->vjp.adjust)
        op->vjp.adjust(d->call, call, d->arena);
    return call;
}

/* The gradient op has an output for each input that is not marked TC_NO_GRAD. */
static void first_derivative(tc_derivation *d, const tc_op *op, int32_t count) {
    tc_call *call = tc_vjp_call(d);
    bool *wanted = TC_NEW(d->arena, bool, count);
    call->wanted = wanted;
    const tc_input *inputs = d->call->inputs;
    for (int32_t i = 0, at = 0; i < d->call->input_count; at += inputs[i++].count)
        for (int32_t j = 0; j < inputs[i].count && !(op->inputs[i].flags & TC_NO_GRAD); j++)
            wanted[call->output_count++] = d->wanted[at + j];
    const tc_tensor **gradients = tc_derive_all(d, call);
    for (int32_t i = 0, at = 0; i < d->call->input_count; at += inputs[i++].count)
        for (int32_t j = 0; j < inputs[i].count && !(op->inputs[i].flags & TC_NO_GRAD); j++)
            d->found[at + j] = *gradients++;
}

/* ---- Second derivatives ---- */

static const tc_tensor *only_output(tc_derivation *d, tc_call *call, int32_t index,
                                    const tc_tensor *const *inputs) {
    const tc_op *op = tc_op_find(call->op);
    int32_t count = 0;
    for (int32_t i = 0; i < call->input_count; i++)
        tc_call_set_tensor(call, d->arena, call->inputs[i].name, inputs[i]);
    while (op->outputs[count].name)
        count++;
    bool *wanted = tc_call_set_outputs(call, d->arena, count);
    for (int32_t i = 0; i < count; i++)
        wanted[i] = i == index;
    return tc_derive_all(d, call)[index];
}

const tc_tensor *tc_derive(tc_derivation *d, const char *op, const tc_tensor *const *inputs) {
    return only_output(d, tc_call_new(d->arena, tc_op_find(op)), 0, inputs);
}

const tc_tensor *tc_derive_again(tc_derivation *d, int32_t index, const tc_tensor *const *inputs) {
    return only_output(d, call_like(d, tc_op_find(d->call->op)), index, inputs);
}

const tc_tensor *tc_derive_scaled(tc_derivation *d, const tc_tensor *x, double scale, double bias) {
    tc_call *call = tc_call_new(d->arena, tc_op_find("scale"));
    tc_attr_set_real(tc_call_edit_attr(call, "scale"), scale);
    tc_attr_set_real(tc_call_edit_attr(call, "bias"), bias);
    return only_output(d, call, 0, &x);
}

const tc_tensor *tc_derive_sum(tc_derivation *d, const tc_tensor *a, const tc_tensor *b) {
    if (a && b)
        return TC_DERIVE(d, "add", a, b);
    return a ? a : b;
}

/* The adjoint of a linear op's adjoint is the op itself. */
void tc_second_of_linear(tc_derivation *d) {
    const tc_op *forward = tc_op_find(d->call->op)->forward;
    const tc_input *g = &d->call->inputs[d->call->input_count - 1];
    tc_call *call = call_like(d, forward);
    int32_t next = 0;
    for (int32_t i = 0; i < call->input_count; i++) {
        bool is_list = forward->inputs[i].flags & TC_LIST;
        int32_t count = is_list ? d->call->output_count : 1;
        const tc_tensor **tensors = TC_NEW(d->arena, const tc_tensor *, count);
        for (int32_t j = 0; j < count; j++, next++)
            tensors[j] = given_or_zeros(d, next, d->inputs[next]);
        tc_call_set_list(call, d->arena, call->inputs[i].name, tensors, count);
    }
    tc_call_set_outputs(call, d->arena, g->count);
    const tc_tensor **results = tc_derive_all(d, call);
    int32_t first = d->call->input_count > 1 ? next : 0;
    for (int32_t j = 0; j < g->count; j++)
        d->found[first + j] = results[j];
}

void tc_second_of_bilinear(tc_derivation *d) {
    enum { X, Y, G };
    const tc_op *forward = tc_op_find(d->call->op)->forward;
    for (int side = X; side <= Y; side++) {
        const tc_tensor *inputs[TC_MAX_PORTS] = {d->inputs[X], d->inputs[Y], d->inputs[G]};
        int other = side == X ? Y : X;
        inputs[side] = d->given[side];
        if (inputs[side] && d->wanted[other])
            d->found[other] = tc_derive_again(d, other, inputs);
        if (inputs[side] && d->wanted[G])
            d->found[G] =
                tc_derive_sum(d, d->found[G], only_output(d, call_like(d, forward), 0, inputs));
    }
}

tc_status tc_differentiate(tc_derivation *d) {
    const tc_op *op = tc_op_find(d->call->op);
    const int32_t count = count_arguments(d->call);
    const tc_tensor **inputs = TC_NEW(d->arena, const tc_tensor *, 2 * (size_t)count);
    d->inputs = inputs;
    d->found = inputs + count;
    for (int32_t i = 0; i < d->call->input_count; i++)
        for (int32_t j = 0; j < d->call->inputs[i].count; j++)
            *inputs++ = d->call->inputs[i].tensors[j];
    d->status = TC_OK;
    if (op->forward)
        op->forward->vjp.second(d);
    else if (op->vjp.first)
        op->vjp.first(d);
    else
        first_derivative(d, op, count);
    for (int32_t i = 0; i < count; i++)
        d->found[i] = d->wanted[i] ? d->found[i] : NULL;
    return d->status;
}
