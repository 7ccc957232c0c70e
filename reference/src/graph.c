#include <tc/graph.h>

#include <tc/vjp.h>

tc_model_tensor *tc_model_new(tc_model *model, tc_elements *elements) {
    tc_model_tensor *tensor = TC_NEW(model->history.arena, tc_model_tensor, 1);
    tensor->elements = elements ? elements : TC_NEW(model->history.arena, tc_elements, 1);
    tensor->stop_gradient = true;
    tc_keep(&model->history, &tensor->life, &tensor->elements->life, TC_FIRM);
    return tensor;
}

static tc_model_node *new_node(tc_model *model, const tc_tensor *const *outputs, int32_t count) {
    tc_arena *arena = model->history.arena;
    tc_model_node *node = TC_NEW(arena, tc_model_node, 1);
    node->number = model->node_count;
    node->step = model->history.now;
    node->outputs = tc_arena_copy(arena, outputs, (size_t)count * sizeof(tc_tensor *));
    node->output_count = count;
    node->inner = model->recording != NULL;
    if (node->inner)
        tc_keep(&model->history, &node->life, model->recording, TC_LOOSE);
    TC_PUSH(arena, model->nodes, model->node_count, node);
    return node;
}

static tc_link *keep(tc_model *model, tc_model_node *node, tc_life *kept) {
    return tc_keep(&model->history, &node->life, kept, node->inner ? TC_LOOSE : TC_FIRM);
}

bool tc_model_is_leaf(const tc_model_tensor *tensor) {
    return !tensor->source.node || tensor->source.node->leaf == tensor;
}

void tc_model_attach(tc_model *model, tc_model_tensor *tensor, tc_model_edge source) {
    if (tensor->source.node && tensor->source.node->leaf == tensor)
        tensor->source.node->leaf = NULL;
    tc_cut(&model->history, tensor->source_link);
    tensor->source = source;
    tensor->source_link = tc_keep(&model->history, &tensor->life, &source.node->life, TC_FIRM);
}

tc_model_node *tc_model_set_stop(tc_model *model, const tc_tensor *tensor, bool stop_gradient) {
    tc_model_tensor *leaf = model->find(tensor);
    leaf->stop_gradient = stop_gradient;
    if (leaf->source.node)
        return NULL;
    tc_model_node *node = new_node(model, &tensor, 1);
    node->edges = TC_NEW(model->history.arena, tc_model_edge, node->edge_count = 1);
    tc_model_attach(model, leaf, (tc_model_edge){node, 0});
    node->leaf = node->inner ? NULL : leaf;
    return node;
}

/* ---- Calls ---- */

static void save(tc_model *model, tc_model_node *node, tc_elements *elements) {
    tc_saved saved = {&elements->life, keep(model, node, &elements->life), elements,
                      elements->version};
    TC_PUSH(model->history.arena, node->saved, node->saved_count, saved);
}

static void save_loosely(tc_model *model, tc_model_node *node, tc_life *kept) {
    tc_saved saved = {kept, tc_keep(&model->history, &node->life, kept, TC_LOOSE)};
    TC_PUSH(model->history.arena, node->saved, node->saved_count, saved);
}

static void link_input(tc_model *model, tc_model_node *node, tc_argument argument,
                       tc_model_edge *edge) {
    tc_model_tensor *input = model->find(argument.tensor);
    if (argument.has_gradient && !input->stop_gradient) {
        *edge = input->source;
        keep(model, node, &edge->node->life);
    }
    const tc_op *op = tc_op_find(node->call->op);
    if (!tc_op_saves(op, argument.port->name))
        return;
    if (tc_overwrites(node->call, argument.port->name)) {
        node->copies = TC_NEW(model->history.arena, tc_life, 1);
        save_loosely(model, node, node->copies);
    } else {
        save(model, node, input->elements);
    }
}

/* An engine may keep an attribute's tensor, or only its value. */
static void link_attributes(tc_model *model, tc_model_node *node) {
    for (int32_t i = 0; i < node->call->attr_count; i++) {
        const tc_attr *attr = node->call->attrs[i];
        if (attr->tensor)
            save_loosely(model, node, &model->find(attr->tensor)->elements->life);
        for (int32_t j = 0; attr->entries && j < attr->count; j++)
            if (attr->entries[j])
                save_loosely(model, node, &model->find(attr->entries[j])->elements->life);
    }
}

static void link_output(tc_model *model, tc_model_node *node, int32_t slot) {
    const tc_op *op = tc_op_find(node->call->op);
    tc_model_tensor *output = model->find(node->outputs[slot]);
    if (tc_op_saves(op, tc_output_port(node->call, slot)->name))
        save(model, node, output->elements);
    if (!tc_output_has_gradient(node->call, slot, node->outputs[slot]->type.dtype))
        return;
    output->stop_gradient = false;
    tc_model_attach(model, output, (tc_model_edge){node, slot});
}

/* Rule A1. */
static bool is_recorded(tc_model *model, const tc_call *call, const tc_argument *arguments,
                        int32_t count, const tc_tensor *const *outputs) {
    const tc_op *op = tc_op_find(call->op);
    bool flows_in = op->traits & TC_ON_TABLE; /* rule S10 */
    bool flows_out = false;
    for (int32_t i = 0; i < count; i++)
        flows_in |= arguments[i].has_gradient && !model->find(arguments[i].tensor)->stop_gradient;
    for (int32_t i = 0; i < call->output_count; i++)
        flows_out |= tc_output_has_gradient(call, i, outputs[i]->type.dtype);
    return flows_in && flows_out && tc_op_is_differentiable(op) &&
           (!op->forward || model->recording);
}

tc_model_node *tc_model_call(tc_model *model, const tc_call *call, const tc_tensor *const *outputs,
                             bool no_grad) {
    tc_arena scratch = {0};
    int32_t count;
    const tc_argument *arguments = tc_arguments(call, &scratch, &count);
    tc_model_node *node = NULL;
    if (!no_grad && is_recorded(model, call, arguments, count, outputs)) {
        node = new_node(model, outputs, call->output_count);
        node->call = call;
        node->edges = TC_NEW(model->history.arena, tc_model_edge, node->edge_count = count);
        for (int32_t i = 0; i < count; i++)
            link_input(model, node, arguments[i], &node->edges[i]);
        link_attributes(model, node);
    }
    for (int32_t i = 0; i < call->output_count; i++) {
        model->find(outputs[i])->elements->version += tc_inplace_target(call, i) != NULL;
        if (node)
            link_output(model, node, i);
    }
    tc_arena_free(&scratch);
    return node;
}

/* ---- Hooks and gradients ---- */

void tc_model_add_hook(tc_model *model, const tc_tensor *tensor, tc_model_hook *hook) {
    tc_model_edge source = model->find(tensor)->source;
    *(source.node->last_hook ? &source.node->last_hook->next : &source.node->hooks) = hook;
    source.node->last_hook = hook;
    hook->node = source.node;
    hook->slot = source.slot;
    hook->link = keep(model, source.node, &hook->life);
}

void tc_model_remove_hook(tc_model *model, tc_model_hook *hook) {
    hook->wear = TC_SPENT;
    tc_cut(&model->history, hook->link);
}

void tc_model_set_gradient(tc_model *model, tc_model_tensor *leaf, const tc_tensor *gradient) {
    tc_cut(&model->history, leaf->gradient_link);
    leaf->gradient = gradient;
    leaf->gradient_is_open = false;
    leaf->gradient_link = gradient ? tc_keep(&model->history, &leaf->life,
                                             &model->find(gradient)->elements->life, TC_FIRM)
                                   : NULL;
}
