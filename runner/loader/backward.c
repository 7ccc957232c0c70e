/* The `kernels` mode: a backward pass as ordinary calls, built from the catalogue's VJP rules. */
#include "loader/builder.h"

#include <tc/reference.h>

#include <string.h>

static tc_status add_constant(tc_builder *b, const char *role, const char *element,
                              const tc_value *like, tc_value **constant) {
    tc_source *source = TC_NEW(b->arena, tc_source, 1);
    source->like = like;
    source->fill.kind = TC_FILL_CONSTANT;
    TC_TRY(tc_parse_element(like->tensor.type.dtype, element, source->fill.element, b->error));
    TC_TRY(tc_add_value(b, tc_format(b->arena, "%s(%s)", role, like->name), &like->tensor.type,
                        constant));
    (*constant)->source = source;
    (*constant)->declared = like->declared;
    return TC_OK;
}

/* A gradient is never differentiated again. */
static tc_status add_gradient_call(tc_builder *b, tc_call *call, tc_values *outputs) {
    TC_TRY(tc_add_call(b, call, TC_NO_ERROR, outputs));
    for (int32_t i = 0; i < outputs->count; i++)
        outputs->items[i]->needs_gradient = false;
    return TC_OK;
}

static tc_status accumulate(tc_builder *b, tc_value **total, tc_value *more) {
    if (*total) {
        tc_call *add = tc_call_new(b->arena, tc_op_find("add"));
        tc_call_set_tensor(add, b->arena, "x", &(*total)->tensor);
        tc_call_set_tensor(add, b->arena, "y", &more->tensor);
        tc_values sum;
        TC_TRY(add_gradient_call(b, add, &sum));
        b->loaded->notes[b->loaded->program.step_count - 1].accumulates = true;
        more = sum.items[0];
    }
    *total = more;
    return TC_OK;
}

/* The tensors that a VJP rule means by "x", "out" or "out_grad". */
static tc_status gather(tc_builder *b, int32_t index, const char *name, tc_input *found) {
    const tc_step step = b->loaded->program.steps[index];
    const tc_op *op = tc_op_find(step.call->op);
    if (tc_port_index(op->inputs, name) >= 0) {
        *found = *tc_call_list(step.call, name);
        return TC_OK;
    }
    const tc_tensor **tensors = NULL;
    *found = (tc_input){0};
    for (int32_t i = 0; i < step.outputs.count; i++) {
        const char *output = op->outputs[tc_output_port(op, step.outputs.count, i)].name;
        tc_value *value = step.outputs.items[i];
        if (strcmp(name, tc_format(b->arena, "%s_grad", output)) == 0) {
            b->loaded->notes[index].unused_outputs |= !tc_node_of(value)->gradient;
            if (!tc_node_of(value)->gradient)
                TC_TRY(add_constant(b, "zeros", "0", value, &tc_node_of(value)->gradient));
            value = tc_node_of(value)->gradient;
        } else if (strcmp(name, output) != 0) {
            continue;
        }
        TC_PUSH(b->arena, tensors, found->count, &value->tensor);
    }
    found->tensors = tensors;
    return TC_OK;
}

static tc_status vjp_call(tc_builder *b, int32_t index, tc_call **result) {
    const tc_call *forward = b->loaded->program.steps[index].call;
    const tc_op *op = tc_op_find(forward->op);
    tc_call *call = *result = tc_call_new(b->arena, tc_op_find(op->vjp.op));
    for (int32_t i = 0; i < call->input_count; i++) {
        tc_input found;
        TC_TRY(gather(b, index, op->vjp.inputs[i].name, &found));
        tc_call_set_list(call, b->arena, call->inputs[i].name, found.tensors, found.count);
    }
    for (int32_t i = 0; i < call->attr_count; i++) {
        const char *name = call->attrs[i]->name;
        if (tc_attr_index(op, name) >= 0)
            *tc_call_edit_attr(call, name) = *tc_call_attr(forward, name);
    }
    if (op->vjp.adjust)
        op->vjp.adjust(forward, call, b->arena);
    return TC_OK;
}

static tc_status differentiate(tc_builder *b, int32_t index, bool retain_graph) {
    tc_case *loaded = b->loaded;
    const tc_call *forward = loaded->program.steps[index].call;
    if (loaded->notes[index].freed)
        return tc_fail(b->error,
                       "an earlier backward went through step %d (%s) without "
                       "\"retain_graph\"",
                       index + 1, forward->op);
    tc_call *call;
    tc_values gradients;
    TC_TRY(vjp_call(b, index, &call));
    TC_TRY(add_gradient_call(b, call, &gradients));
    loaded->notes[loaded->program.step_count - 1].forward = index;
    loaded->notes[index].differentiated = true;
    loaded->notes[index].freed = !retain_graph;

    const tc_op *op = tc_op_find(forward->op);
    int32_t next = 0;
    for (int32_t i = 0; i < forward->input_count; i++) {
        for (int32_t j = 0; j < forward->inputs[i].count && !(op->inputs[i].flags & TC_NO_GRAD);
             j++) {
            tc_node *input = tc_node_of(forward->inputs[i].tensors[j]);
            ((bool *)call->wanted)[next] = input->value.needs_gradient;
            if (input->value.needs_gradient)
                TC_TRY(accumulate(b, &input->gradient, gradients.items[next]));
            next++;
        }
    }
    return TC_OK;
}

static bool has_gradient_to_pass_on(const tc_step *step) {
    for (int32_t i = 0; step->call && !step->parts && i < step->outputs.count; i++)
        if (tc_node_of(step->outputs.items[i])->gradient)
            return true;
    return false;
}

static tc_status plant_seeds(tc_builder *b, tc_backward *backward, tc_values given) {
    if (given.count && given.count != backward->roots.count)
        return tc_fail(b->error, "there are %d seeds for %d roots", given.count,
                       backward->roots.count);
    for (int32_t i = 0; i < backward->roots.count; i++) {
        tc_value *root = backward->roots.items[i];
        tc_value *seed = given.count ? given.items[i] : NULL;
        if (!seed)
            TC_TRY(add_constant(b, "ones", "1", root, &seed));
        if (!tc_type_compatible(&seed->tensor.type, &root->tensor.type))
            return tc_fail(b->error, "the seed %s is %s, but its root %s is %s", seed->name,
                           tc_type_text(b->arena, &seed->tensor.type), root->name,
                           tc_type_text(b->arena, &root->tensor.type));
        TC_PUSH(b->arena, backward->seeds.items, backward->seeds.count, seed);
        if (root->needs_gradient)
            TC_TRY(accumulate(b, &tc_node_of(root)->gradient, seed));
    }
    return TC_OK;
}

/* Adds each leaf's gradient to its total, and clears what the pass left on the other values. */
static tc_status harvest(tc_builder *b, tc_backward *backward, tc_values *totals) {
    const tc_values *values = &b->loaded->program.values;
    for (int32_t id = 0; id < values->count; id++) {
        tc_node *node = tc_node_of(values->items[id]);
        tc_value *gradient = node->gradient;
        node->gradient = NULL;
        if (!gradient || node->producer >= 0)
            continue;
        TC_TRY(accumulate(b, &node->total, gradient));
        const char *name = tc_format(b->arena, "%s@GRAD", node->value.name);
        if (node->total->name[0] == '%')
            node->total->name = name;
        tc_names_put(&b->names, name, node->total);
        TC_PUSH(b->arena, backward->leaves.items, backward->leaves.count, &node->value);
        TC_PUSH(b->arena, totals->items, totals->count, node->total);
    }
    return TC_OK;
}

tc_status tc_add_backward(tc_builder *b, tc_values roots, tc_values seeds, bool retain_graph) {
    tc_program *program = &b->loaded->program;
    tc_backward *backward = TC_NEW(b->arena, tc_backward, 1);
    *backward = (tc_backward){.roots = roots, .retain_graph = retain_graph};
    int32_t index;
    TC_TRY(tc_add_step(b, (tc_step){.backward = backward}, &index));
    b->whole = index;
    TC_TRY(plant_seeds(b, backward, seeds));
    for (int32_t i = index - 1; i >= 0; i--)
        if (has_gradient_to_pass_on(&program->steps[i]))
            TC_TRY(differentiate(b, i, retain_graph));
    tc_values totals = {0};
    TC_TRY(harvest(b, backward, &totals));
    b->whole = -1;
    program->steps[index].outputs = totals;
    program->steps[index].parts = program->step_count - index - 1;
    return TC_OK;
}
