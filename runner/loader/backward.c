/* A pass as ordinary calls, built from the catalogue's VJP rules. The `kernels` mode runs them. In
 * the other modes the reference carries its bounds through them. */
#include "loader/builder.h"

#include <tc/reference.h>
#include <tc/vjp.h>

typedef struct pass {
    tc_derivation derivation;
    tc_builder *builder;
    tc_backward *backward;
    tc_plan plan;
    const tc_model_node *node; /* that is being differentiated */
    tc_values outputs;         /* the gradients of leaves or inputs */
    tc_values seen;            /* by hooks */
} pass;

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
    tc_symbol_of(*constant)->lod_is_open = tc_may_have_lod(&like->tensor);
    return TC_OK;
}

static tc_step_note *last_note(const tc_builder *b) {
    return &b->loaded->notes[b->loaded->program.step_count - 1];
}

static tc_status accumulate(tc_builder *b, const tc_tensor **total, const tc_tensor *more) {
    if (*total) {
        tc_call *add = tc_call_new(b->arena, tc_op_find("add"));
        tc_call_set_tensor(add, b->arena, "x", *total);
        tc_call_set_tensor(add, b->arena, "y", more);
        tc_values sum;
        TC_TRY(tc_add_call(b, add, TC_NO_ERROR, &sum));
        last_note(b)->accumulates = true;
        int32_t producer = tc_symbol_of(*total)->producer;
        if (producer > b->whole && b->loaded->notes[producer].accumulates)
            b->loaded->notes[producer].continued = true;
        more = &sum.items[0]->tensor;
    }
    *total = more;
    return TC_OK;
}

static const tc_tensor **gradient_at(tc_model_edge edge) {
    return &edge.node->visit->gradients[edge.slot];
}

/* ---- One node ---- */

static tc_status emit(tc_derivation *derivation, tc_call *call, const tc_tensor **outputs) {
    const pass *p = (pass *)derivation;
    tc_values made;
    TC_TRY(tc_add_call(p->builder, call, TC_NO_ERROR, &made));
    last_note(p->builder)->forward = p->node->inner ? -1 : p->node->step;
    for (int32_t i = 0; i < made.count; i++)
        outputs[i] = &made.items[i]->tensor;
    return TC_OK;
}

static tc_status zeros(tc_derivation *derivation, const tc_tensor *like, const tc_tensor **made) {
    const pass *p = (pass *)derivation;
    p->builder->loaded->notes[p->node->step].unused_outputs = true;
    return add_constant(p->builder, "zeros", "0", tc_value_of(like), (tc_value **)made);
}

typedef struct recollection {
    tc_builder *builder;
    const tc_model_node *node;
    int32_t next; /* input */
    tc_status status;
} recollection;

/* A saved tensor as it was when the node was made, whatever has become of its handle since. */
static const tc_tensor *recall(recollection *r, const tc_tensor *tensor, tc_model_edge source) {
    tc_builder *b = r->builder;
    const tc_model_tensor *now = tc_symbol_of(tensor)->tensor;
    bool is_copy = r->node->copies && now == tc_symbol_of(r->node->outputs[0])->tensor &&
                   tensor != r->node->outputs[0];
    bool has_moved =
        now->stop_gradient != !source.node || (source.node && source.node != now->source.node);
    if (r->status != TC_OK || !(is_copy || (has_moved && !b->no_grad)))
        return tensor;
    tc_model_tensor *then = tc_model_new(&b->model, is_copy ? NULL : now->elements);
    then->stop_gradient = !source.node;
    if (source.node)
        tc_model_attach(&b->model, then, source);
    tc_value *recalled;
    r->status = tc_add_alias(b, tc_value_of(tensor)->name, tc_value_of(tensor), then, &recalled);
    if (r->status != TC_OK)
        return tensor;
    if (is_copy) {
        tc_symbol_of(recalled)->storage = tc_symbol_of(recalled);
        tc_symbol_of(recalled)->version = 0;
        b->loaded->program.tests_graph = true;
    }
    return &recalled->tensor;
}

static const tc_tensor *recall_input(void *context, const tc_tensor *tensor) {
    recollection *r = context;
    return r->next < r->node->edge_count ? recall(r, tensor, r->node->edges[r->next++]) : tensor;
}

static tc_status differentiate(pass *p, tc_model_node *node) {
    tc_builder *b = p->builder;
    recollection r = {b, node};
    const tc_call *call = node->call;
    const tc_tensor *const *outputs = node->outputs;
    if (node->copies || !b->no_grad) {
        const tc_tensor **recalled = TC_NEW(b->arena, const tc_tensor *, node->output_count);
        for (int32_t i = 0; i < node->output_count; i++)
            recalled[i] = recall(&r, outputs[i], (tc_model_edge){node, i});
        outputs = recalled;
        call = tc_call_map(call, b->arena, recall_input, &r);
        TC_TRY(r.status);
    }
    bool *wanted = TC_NEW(b->arena, bool, node->edge_count);
    for (int32_t i = 0; i < node->edge_count; i++)
        wanted[i] = tc_plan_wants(node->edges[i]);
    p->derivation =
        (tc_derivation){b->arena, call, outputs, node->visit->gradients, wanted, emit, zeros};
    TC_TRY(tc_differentiate(&p->derivation));
    b->loaded->notes[node->step].differentiated = true;
    for (int32_t i = 0; i < node->edge_count; i++)
        if (p->derivation.found[i])
            TC_TRY(accumulate(b, gradient_at(node->edges[i]), p->derivation.found[i]));
    return TC_OK;
}

static tc_status call_hook(pass *p, const tc_symbol *hook, tc_model_edge edge) {
    tc_builder *b = p->builder;
    const tc_tensor **gradient = gradient_at(edge);
    if (!*gradient)
        TC_TRY(zeros(&p->derivation, edge.node->outputs[edge.slot], gradient));
    tc_value *seen;
    const char *name = tc_format(b->arena, "%s@SEEN", hook->value.name);
    TC_TRY(tc_add_alias(b, name, tc_value_of(*gradient), NULL, &seen));
    tc_rebind(b, name, seen);
    TC_PUSH(b->arena, p->seen.items, p->seen.count, seen);
    TC_PUSH(b->arena, p->backward->hooks.items, p->backward->hooks.count, (tc_value *)hook);
    if (!hook->reaction->call)
        return TC_OK;
    tc_call *call = tc_call_map(hook->reaction->call, b->arena, NULL, NULL);
    tc_call_set_tensor(call, b->arena, call->inputs[0].name, *gradient);
    tc_values replacement;
    TC_TRY(tc_add_call(b, call, TC_NO_ERROR, &replacement));
    *gradient = &replacement.items[0]->tensor;
    return TC_OK;
}

static tc_status visit(pass *p, const tc_visit *visit) {
    tc_model_node *node = visit->node;
    bool has_gradient = false;
    for (int32_t i = 0; i < node->output_count; i++)
        has_gradient |= visit->gradients[i] != NULL;
    p->node = node;
    for (const tc_model_hook *hook = node->hooks; hook; hook = hook->next) {
        tc_model_edge edge = {node, hook->slot};
        if (hook->wear == TC_SPENT || !tc_plan_wants(edge))
            continue;
        if (!has_gradient)
            return tc_fail(p->builder->error,
                           "the spec does not say if this pass calls the hook %s (rule A13)",
                           tc_value_of(hook->handle)->name);
        TC_TRY(call_hook(p, tc_symbol_of(hook->handle), edge));
    }
    return has_gradient && visit->runs && node->call ? differentiate(p, node) : TC_OK;
}

/* ---- The results ---- */

/* Rule T12 promises a gradient no LoD, even where it is a seed that has one. */
static tc_status add_result(tc_builder *b, const char *name, const tc_tensor *gradient,
                            const tc_tensor *of, tc_value **result) {
    TC_TRY(tc_add_alias(b, name, tc_value_of(gradient), NULL, result));
    tc_symbol_of(*result)->lod_is_open = tc_may_have_lod(gradient) || tc_may_have_lod(of);
    tc_hold_symbol(b, *result);
    return TC_OK;
}

static tc_status harvest_leaf(pass *p, tc_model_tensor *leaf, const tc_tensor *gradient) {
    tc_builder *b = p->builder;
    const tc_tensor *sum = leaf->gradient;
    const char *name = tc_gradient_name(b, tc_value_of(leaf->latest));
    tc_value *total;
    TC_TRY(accumulate(b, &sum, gradient));
    if (tc_value_of(sum)->name[0] == '%')
        tc_symbol_of(sum)->value.name = name;
    TC_TRY(add_result(b, name, sum, leaf->latest, &total));
    tc_rebind(b, name, total);
    tc_model_set_gradient(&b->model, leaf, &total->tensor);
    TC_PUSH(b->arena, p->backward->leaves.items, p->backward->leaves.count,
            (tc_value *)leaf->latest);
    TC_PUSH(b->arena, p->outputs.items, p->outputs.count, total);
    return TC_OK;
}

static tc_status harvest_leaves(pass *p) {
    for (int32_t i = p->plan.count - 1; i >= 0; i--) {
        const tc_visit *visit = p->plan.visits[i];
        tc_model_tensor *leaf = visit->node->leaf;
        if (!leaf || leaf->released)
            continue;
        if (!visit->gradients[0])
            return tc_fail(p->builder->error,
                           "the spec does not say if this pass gives %s a gradient (rule A13)",
                           tc_value_of(leaf->latest)->name);
        TC_TRY(harvest_leaf(p, leaf, visit->gradients[0]));
    }
    return TC_OK;
}

static tc_status harvest_input(pass *p, const tc_value *input, tc_value **result) {
    tc_builder *b = p->builder;
    tc_model_edge source = tc_symbol_of(input)->tensor->source;
    *result = NULL;
    if (tc_symbol_of(input)->tensor->stop_gradient || !source.node->visit ||
        !source.node->visit->asked[source.slot])
        return TC_OK;
    const tc_tensor *gradient = *gradient_at(source);
    if (!gradient)
        return tc_fail(b->error, "the spec does not say if %s is unused here (rule A13)",
                       input->name);
    TC_TRY(add_result(b, NULL, gradient, &input->tensor, result));
    if (!b->model.recording)
        return TC_OK;
    tc_model_tensor *tensor = tc_symbol_of(*result)->tensor;
    if (!tc_symbol_of(gradient)->tensor->stop_gradient)
        tc_model_attach(&b->model, tensor, tc_symbol_of(gradient)->tensor->source);
    tc_model_set_stop(&b->model, &(*result)->tensor, false);
    tc_keep(&b->model.history, b->model.recording, &tensor->elements->life, TC_LOOSE);
    (*result)->needs_gradient = true;
    return TC_OK;
}

static tc_status run(pass *p, tc_action action) {
    const tc_backward *backward = p->backward;
    for (int32_t i = 0; i < backward->roots.count; i++) {
        const tc_model_tensor *root = tc_symbol_of(backward->roots.items[i])->tensor;
        if (!root->stop_gradient && tc_plan_wants(root->source))
            TC_TRY(accumulate(p->builder, gradient_at(root->source),
                              &backward->seeds.items[i]->tensor));
    }
    for (int32_t i = 0; i < p->plan.count; i++)
        TC_TRY(visit(p, p->plan.visits[i]));
    if (action == TC_DO_BACKWARD)
        return harvest_leaves(p);
    for (int32_t i = 0; i < backward->leaves.count; i++) {
        tc_value *result;
        TC_TRY(harvest_input(p, backward->leaves.items[i], &result));
        TC_PUSH(p->builder->arena, p->outputs.items, p->outputs.count, result);
    }
    return TC_OK;
}

static tc_status complete_seeds(tc_builder *b, tc_backward *backward) {
    tc_values *seeds = &backward->seeds;
    if (seeds->count && seeds->count != backward->roots.count)
        return tc_fail(b->error, "there are %d seeds for %d roots", seeds->count,
                       backward->roots.count);
    for (int32_t i = 0; i < seeds->count; i++)
        TC_TRY(tc_check_readable(b, seeds->items[i]));
    while (seeds->count < backward->roots.count) {
        tc_value *ones;
        TC_TRY(add_constant(b, "ones", "1", backward->roots.items[seeds->count], &ones));
        TC_PUSH(b->arena, seeds->items, seeds->count, ones);
    }
    return TC_OK;
}

/* The case can no longer tell what such a gradient holds. */
static void forget_open_gradients(tc_builder *b, const tc_plan *plan) {
    for (int32_t i = 0; i < plan->count; i++) {
        const tc_model_tensor *leaf = plan->visits[i]->node->leaf;
        if (leaf && leaf->gradient_is_open)
            tc_rebind(b, tc_gradient_name(b, tc_value_of(leaf->latest)), NULL);
    }
}

/* Not inside a `repeat`, where the list would cost as much as rounds times tensors. */
static void list_bystanders(tc_builder *b, tc_backward *backward) {
    const tc_values *values = &b->loaded->program.values;
    for (int32_t id = 0; b->round < 0 && id < values->count && values->items[id]->source; id++) {
        const tc_model_tensor *tensor = tc_symbol_of(values->items[id])->tensor;
        if (tensor->latest && !tensor->released && !tensor->gradient && !tensor->gradient_is_open)
            TC_PUSH(b->arena, backward->bystanders.items, backward->bystanders.count,
                    (tc_value *)tensor->latest);
    }
}

/* A refused pass has no calls whose inputs would be checked. Yet an engine may see that a saved
 * tensor was overwritten through a view (rule T10), and refuse the pass for that. */
static tc_status check_saved(tc_builder *b, const tc_model_node *node) {
    const tc_call *call = node->call;
    const tc_op *op = tc_op_find(call->op);
    for (int32_t i = 0; i < call->input_count; i++) {
        const char *name = op->inputs[i].name;
        bool is_read = tc_op_saves(op, name) && !tc_overwrites(call, name); /* else a copy is */
        for (int32_t j = 0; j < call->inputs[i].count && is_read; j++)
            TC_TRY(tc_check_readable(b, tc_value_of(call->inputs[i].tensors[j])));
    }
    for (int32_t i = 0; i < node->output_count; i++)
        if (tc_op_saves(op, tc_output_port(call, i)->name))
            TC_TRY(tc_check_readable(b, tc_value_of(node->outputs[i])));
    for (int32_t i = 0; i < call->attr_count; i++)
        if (tc_op_saves_attribute(op, op->attrs[i].name))
            TC_TRY(tc_check_attr_readable(b, call->attrs[i]));
    return TC_OK;
}

static tc_status check_refusal_is_certain(tc_builder *b, const tc_plan *plan, tc_error_kind error) {
    for (int32_t i = 0; i < plan->count && error && error != TC_PERMISSION_DENIED; i++) {
        const tc_visit *visit = plan->visits[i];
        if (visit->runs && !visit->blocked && visit->node->call && visit->node->wear != TC_SPENT)
            TC_TRY(check_saved(b, visit->node));
    }
    return TC_OK;
}

tc_status tc_add_pass(tc_builder *b, tc_action action, tc_backward *backward, tc_error_kind error,
                      tc_values *outputs) {
    tc_program *program = &b->loaded->program;
    int32_t index;
    TC_TRY(complete_seeds(b, backward));
    TC_TRY(
        tc_add_step(b, (tc_step){.action = action, .backward = backward, .error = error}, &index));
    const tc_pass request = {.root_count = backward->roots.count,
                             .roots = (const tc_tensor *const *)backward->roots.items,
                             .seeds = (const tc_tensor *const *)backward->seeds.items,
                             .input_count = backward->leaves.count,
                             .inputs = (const tc_tensor *const *)backward->leaves.items,
                             .retain_graph = backward->retain_graph,
                             .create_graph = backward->create_graph,
                             .allow_unused = backward->allow_unused};
    pass p = {.builder = b, .backward = backward};
    tc_error refusal;
    tc_status planned = tc_plan_pass(&b->model, &request, &p.plan, &refusal);
    for (int32_t i = 0; i < p.plan.count && error; i++) {
        const tc_visit *visit = p.plan.visits[i];
        if (visit->runs && !visit->blocked && !visit->refuses && visit->node->call &&
            visit->node->call->table)
            return tc_fail(b->error, "a pass that may push cannot expect an error, since the spec "
                                     "does not say what it leaves in the table (rule A14)");
    }
    if (p.plan.repeats_root && action == TC_DO_BACKWARD)
        tc_rule_out_eager(b, "a root that is given twice (rule A9)");
    TC_TRY(tc_expect_refusal(b, index, planned, &refusal));
    TC_TRY(check_refusal_is_certain(b, &p.plan, error));
    b->whole = index;
    b->in_pass = true;
    b->no_grad = !backward->create_graph;
    if (!error)
        TC_TRY(run(&p, action));
    b->whole = -1;
    b->in_pass = false;
    b->loaded->notes[index].spare = tc_finish_pass(&b->model, &p.plan, error);
    forget_open_gradients(b, &p.plan);
    if (!error)
        list_bystanders(b, backward);

    *outputs = p.outputs;
    for (int32_t i = 0; i < p.seen.count; i++)
        TC_PUSH(b->arena, p.outputs.items, p.outputs.count, p.seen.items[i]);
    program->steps[index].outputs = p.outputs;
    program->steps[index].parts = program->step_count - index - 1;
    return TC_OK;
}
