#include "names.h"
#include "shapes.h"

static tc_status check_dtype(tc_inference *inference) {
    tc_dtype dtype;
    TC_TRY(tc_promoted_dtype(inference, &dtype));
    if (!(inference->op->dtypes & TC_ONLY(dtype)))
        return tc_unsupported(inference->error, "the spec does not define %s for %s",
                              inference->op->name, tc_dtype_name(dtype));
    return TC_OK;
}

static tc_status check_inplace(tc_inference *inference) {
    tc_call sized = *inference->call;
    sized.output_count = inference->outputs.count;
    for (int32_t i = 0; i < sized.output_count; i++) {
        const tc_tensor *target = tc_inplace_target(&sized, i);
        const tc_type *result = &inference->outputs.items[i];
        if (!target || tc_type_compatible(&target->type, result))
            continue;
        if (target->type.dtype != result->dtype)
            return tc_unsupported(inference->error,
                                  "the spec does not define an in-place call that turns %s into %s",
                                  tc_dtype_name(target->type.dtype), tc_dtype_name(result->dtype));
        return tc_refuse_as(inference, TC_INVALID_ARGUMENT, "T9", "%s cannot hold the result %s",
                            tc_show(inference, &target->type), tc_show(inference, result));
    }
    return TC_OK;
}

tc_status tc_infer(const tc_call *call, tc_arena *arena, tc_types *outputs, tc_error *error) {
    tc_inference inference = {
        .op = tc_op_find(call->op), .call = call, .arena = arena, .error = error};
    *outputs = (tc_types){0};
    if (!inference.op)
        return tc_unsupported(error, "the catalogue has no op %s", call->op);
    TC_TRY(check_dtype(&inference));
    TC_TRY(inference.op->infer(&inference));
    if (call->inplace)
        TC_TRY(check_inplace(&inference));
    *outputs = inference.outputs;
    return TC_OK;
}

/* ---- Gradient ops: valid where they could have come from a valid forward call (rule G4) ---- */

/* An input that was not saved has the type of the last input, which is an output's gradient.
 * An optional one is left out. */
static const tc_call *forward_call(const tc_inference *inference) {
    const tc_call *call = inference->call;
    const tc_op *op = inference->op->forward;
    tc_call *forward = tc_call_new(inference->arena, op);
    forward->attrs = call->attrs;
    for (const tc_port *port = op->inputs; port->name; port++) {
        int saved = tc_port_index(inference->op->inputs, port->name);
        if (saved < 0 && (port->flags & TC_OPTIONAL))
            continue;
        const tc_input *from = &call->inputs[saved >= 0 ? saved : call->input_count - 1];
        ((tc_input *)forward->inputs)[port - op->inputs] =
            (tc_input){port->name, from->count, from->tensors};
    }
    return forward;
}

/* Compares "out" or "out_grad" with the results of that port, of which there are `count`. */
static tc_status check_saved(tc_inference *inference, const tc_input *list, const tc_type *results,
                             int32_t count) {
    const char *name = list->name;
    if (list->count && list->count != count)
        return tc_fail(inference->error, "%s has %d tensors where the forward call gives %d", name,
                       list->count, count);
    for (int32_t i = 0; i < list->count; i++)
        if (!tc_type_compatible(&list->tensors[i]->type, &results[i]))
            return tc_fail(inference->error, "%s is %s where the forward call gives %s", name,
                           tc_show(inference, &list->tensors[i]->type),
                           tc_show(inference, &results[i]));
    return TC_OK;
}

static tc_status check_saved_outputs(tc_inference *inference, tc_call forward,
                                     const tc_types *results) {
    forward.output_count = results->count;
    for (int32_t first = 0, end = 0; first < results->count; first = end) {
        const tc_port *port = tc_output_port(&forward, first);
        while (end < results->count && tc_output_port(&forward, end) == port)
            end++;
        if (port->flags & TC_OPAQUE)
            continue;
        const tc_input *inputs = inference->call->inputs;
        int saved = tc_port_index(inference->op->inputs, port->name);
        if (saved >= 0)
            TC_TRY(check_saved(inference, &inputs[saved], &results->items[first], end - first));
        for (int32_t i = 0; i < inference->call->input_count; i++)
            if (tc_names_gradient_of(inputs[i].name, port->name))
                TC_TRY(check_saved(inference, &inputs[i], &results->items[first], end - first));
    }
    return TC_OK;
}

static tc_status infer_from_forward(tc_inference *inference) {
    const tc_op *op = inference->op->forward;
    const tc_call *forward = forward_call(inference);
    tc_types results;
    TC_TRY(tc_infer(forward, inference->arena, &results, inference->error));
    if (tc_needs_promotion(forward))
        return tc_fail(inference->error, "its inputs differ in dtype");
    TC_TRY(check_saved_outputs(inference, *forward, &results));
    for (int32_t i = 0; i < forward->input_count; i++)
        for (int32_t j = 0; j < forward->inputs[i].count; j++)
            if (!(op->inputs[i].flags & TC_NO_GRAD))
                TC_TRY(tc_yield(inference, &forward->inputs[i].tensors[j]->type));
    return TC_OK;
}

tc_status tc_infer_gradient(tc_inference *inference) {
    const tc_op *op = inference->op->forward;
    if ((op->vjp.infer ? op->vjp.infer(inference) : infer_from_forward(inference)) == TC_OK)
        return TC_OK;
    return tc_unsupported(inference->error, "no valid call of %s has this gradient call: %s",
                          op->name, inference->error->message);
}
