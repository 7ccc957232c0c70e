/* `backward` and `grad` (rules A9 to A14). The roots keep every node that a pass reaches. */
#include "pass.h"

/* ---- Calls on the way. What they make lasts until `sweep`. ---- */

static const tc_tensor *temporary(pass *p, tc_var *var) {
    if (var && p->temporary_count < p->most_temporaries)
        p->temporaries[p->temporary_count] = var;
    else if (var)
        TC_PUSH(&p->arena, p->temporaries, p->most_temporaries, var);
    p->temporary_count += var != NULL;
    return (const tc_tensor *)var;
}

static void sweep(pass *p) {
    for (size_t i = 0; i < p->temporary_count; i++)
        tc_retire_var(p->eager, p->temporaries[i], &p->spares);
    p->temporary_count = 0;
    if (p->scratch.next != p->room || p->scratch.blocks) {
        tc_arena_free(&p->scratch);
        tc_arena_start(&p->scratch, p->room, sizeof p->room);
    }
}

static tc_status apply(pass *p, const tc_form *form, const tc_call *call,
                       const tc_tensor **outputs) {
    TC_TRY(p->given->create_graph
               ? tc_apply(p->eager, form, call, TC_HIGHER_GRAD_MODE, outputs, p->error)
               : tc_run_call(p->eager, form, call, &p->spares, outputs, p->error));
    for (int32_t i = 0; i < call->output_count; i++)
        temporary(p, tc_var_of(outputs[i]));
    return TC_OK;
}

static tc_status emit(tc_derivation *derivation, tc_call *call, const tc_tensor **outputs) {
    return apply((pass *)derivation, tc_form_of(call->op), call, outputs);
}

static tc_status constant(pass *p, const tc_type *type, bool ones, const tc_tensor **made) {
    const tc_tensor *data;
    tc_var *var;
    TC_TRY(p->eager->constant(p->eager, type, ones, &data, p->error));
    TC_TRY(tc_wrap(p->eager, data, NULL, &var, p->error));
    *made = temporary(p, var);
    return TC_OK;
}

static tc_status zeros(tc_derivation *derivation, const tc_tensor *like, const tc_tensor **made) {
    return constant((pass *)derivation, &like->type, false, made);
}

static tc_status add(pass *p, const tc_tensor *x, const tc_tensor *y, const tc_tensor **sum) {
    const tc_op *op = p->add->op;
    const tc_input inputs[] = {{op->inputs[0].name, 1, &x}, {op->inputs[1].name, 1, &y}};
    const tc_call call = {sizeof call, op->name, 2, inputs, 0, NULL, 1, &(bool){true}};
    return apply(p, p->add, &call, sum);
}

/* One more reference. It is mostly that of a recent temporary, which saves counting up and down. */
static tc_var *keep(pass *p, const tc_tensor *tensor) {
    for (size_t back = 1; back <= p->temporary_count && back <= TC_MAX_PORTS; back++) {
        tc_var **held = &p->temporaries[p->temporary_count - back];
        if (*held == tc_var_of(tensor)) {
            *held = p->temporaries[--p->temporary_count];
            return tc_var_of(tensor);
        }
    }
    return tc_var_of(tc_sdk_retain(tensor));
}

/* The old gradient becomes a temporary, so whatever was one still lasts until `sweep`. */
static void replace(pass *p, slot *at, const tc_tensor *gradient) {
    tc_var *old = at->gradient;
    at->gradient = keep(p, gradient);
    temporary(p, old);
}

static tc_status deliver(pass *p, tc_edge to, const tc_tensor *gradient) {
    slot *at = slot_at(to);
    if (at->gradient)
        TC_TRY(add(p, &at->gradient->tensor, gradient, &gradient));
    replace(p, at, gradient);
    return TC_OK;
}

/* A handle again from what a node saved of a tensor, at its old place in the graph. */
static const tc_tensor *revive(void *context, const tc_tensor *tensor) {
    pass *p = context;
    const tc_var *memo = tc_var_of(tensor);
    tc_var *var = tc_new_var(&tensor->type, memo->buffer);
    if (!var) {
        p->derivation.status = tc_fail(p->error, "no memory for a tensor");
        return tensor;
    }
    var->tensor = *tensor; /* with its LoD */
    tc_attach(p->eager, var, tc_retain_edge(memo->source));
    var->stop_gradient = !memo->source.node;
    return temporary(p, var);
}

static const tc_call *call_on_memos(pass *p, const tc_grad_node *node) {
    const tc_op *op = node->form->op;
    tc_call *call = tc_call_new(&p->scratch, op);
    for (int32_t i = 0; i < node->input_count; i++)
        tc_call_set_tensor(call, &p->scratch, op->inputs[i].name, &node->memos[i].var.tensor);
    tc_call_set_outputs(call, &p->scratch, node->output_count);
    return call;
}

/* Only calls that are recorded need handles. No gradient is a memo itself, since it is linear in
 * those that are given. */
static const tc_call *call_of(pass *p, const tc_grad_node *node) {
    const tc_call *call = node->call ? node->call : call_on_memos(p, node);
    return p->given->create_graph ? tc_call_map(call, &p->scratch, revive, p) : call;
}

static const tc_tensor *output_of(pass *p, tc_edge place) {
    const tc_var *memo = &tc_output_memo(place.node, place.slot)->var;
    if (!p->given->create_graph)
        return &memo->tensor;
    const tc_var placed = {memo->tensor, .buffer = memo->buffer, .source = place};
    const tc_tensor *revived = revive(p, &placed.tensor);
    return revived == &placed.tensor ? &memo->tensor : revived;
}

/* ---- One node ---- */

static tc_status call_hook(pass *p, const tc_hook *hook, tc_edge edge) {
    slot *at = slot_at(edge);
    const tc_tensor *replacement = NULL;
    if (!at->gradient) {
        const tc_tensor *nothing;
        TC_TRY(zeros(&p->derivation, &tc_output_memo(edge.node, edge.slot)->var.tensor, &nothing));
        replace(p, at, nothing);
    }
    tc_status status = hook->call(hook, &at->gradient->tensor, &replacement, p->error);
    if (status != TC_OK)
        return status == TC_UNSUPPORTED ? status : tc_engine_cite(p->error, TC_EXTERNAL, "A11");
    if (!temporary(p, tc_var_of(replacement)))
        return TC_OK;
    if (!tc_type_equal(&replacement->type, &at->gradient->tensor.type))
        return tc_engine_refuse(p->error, TC_PERMISSION_DENIED, "A11",
                                "a hook changed the type of a gradient");
    replace(p, at, replacement);
    return TC_OK;
}

/* A hook may remove any other, so the next one is known only once it has returned. */
static tc_status call_hooks(pass *p, tc_grad_node *node) {
    tc_status status = TC_OK;
    for (tc_attached_hook *attached = TAILQ_FIRST(&node->hooks), *next; attached && status == TC_OK;
         attached = next) {
        attached->called = true;
        if (is_wanted(attached->place))
            status = call_hook(p, attached->hook, attached->place);
        attached->called = false;
        next = TAILQ_NEXT(attached, siblings);
        if (attached->removed)
            tc_drop_hook(attached);
    }
    return status;
}

/* Buffers are shared, so the sum never overwrites either term. */
static tc_status accumulate(pass *p, tc_grad_node *node) {
    tc_var *leaf = tc_var_of(temporary(p, tc_take_leaf(node)));
    const tc_tensor *total = &node->stop->slots[0].gradient->tensor;
    if (!leaf)
        return TC_OK;
    if (leaf->gradient) {
        tc_var so_far = {leaf->tensor, .buffer = leaf->gradient};
        const tc_tensor *old = revive(p, &so_far.tensor);
        TC_TRY(p->derivation.status);
        TC_TRY(add(p, old, total, &total));
    }
    tc_release_buffer(p->eager, leaf->gradient);
    leaf->gradient = tc_retain_buffer(tc_var_of(total)->buffer);
    return TC_OK;
}

static tc_status check_node(const pass *p, const tc_grad_node *node) {
    const char *op = node->form->op->name;
    if (node->spent)
        return tc_engine_refuse(p->error, TC_FATAL, "A10",
                                "an earlier pass went through %s without retain_graph", op);
    for (int32_t i = 0; i < node->memo_count; i++) {
        const tc_memo *memo = &node->memos[i];
        if (memo->var.buffer && *tc_version_of(memo->var.buffer) != memo->version)
            return tc_engine_refuse(p->error, TC_PERMISSION_DENIED, "A8",
                                    "a tensor that %s saved was overwritten", op);
    }
    if (p->given->create_graph && !tc_op_has_second_derivative(node->form->op))
        return tc_engine_refuse(p->error, TC_UNAVAILABLE, "A13", "%s has no second derivative", op);
    return TC_OK;
}

/* By the catalogue's rule, which serves every node. */
static tc_status derive(pass *p, tc_grad_node *node) {
    const tc_tensor **outputs = TC_NEW(&p->scratch, const tc_tensor *, node->output_count);
    const tc_tensor **given = TC_NEW(&p->scratch, const tc_tensor *, node->output_count);
    bool *wanted = TC_NEW(&p->scratch, bool, node->input_count);
    for (int32_t i = 0; i < node->output_count; i++) {
        outputs[i] = output_of(p, (tc_edge){node, i});
        given[i] = (const tc_tensor *)node->stop->slots[i].gradient;
    }
    for (int32_t i = 0; i < node->input_count; i++)
        wanted[i] = is_wanted(node->memos[i].var.source);
    const tc_call *call = call_of(p, node);
    TC_TRY(p->derivation.status);
    p->derivation = (tc_derivation){&p->scratch, call, outputs, given, wanted, emit, zeros};
    TC_TRY(tc_differentiate(&p->derivation));
    for (int32_t i = 0; i < node->input_count; i++)
        if (p->derivation.found[i])
            TC_TRY(deliver(p, node->memos[i].var.source, p->derivation.found[i]));
    return TC_OK;
}

/* The same call as the rule's, for a node whose outputs all have gradients. It is not recorded. */
static tc_status follow_wiring(pass *p, const tc_grad_node *node) {
    const tc_wiring *wiring = &node->form->wiring;
    const tc_op *op = wiring->form->op;
    const int32_t memo_count = node->input_count + node->output_count;
    const tc_tensor *tensors[TC_MAX_PORTS], *gradients[TC_MAX_PORTS];
    tc_input inputs[TC_MAX_PORTS];
    bool wanted[TC_MAX_PORTS];
    for (int32_t i = 0; i < wiring->input_count; i++) {
        const int32_t source = wiring->sources[i];
        tensors[i] = source < memo_count ? &node->memos[source].var.tensor
                                         : &node->stop->slots[source - memo_count].gradient->tensor;
        inputs[i] = (tc_input){op->inputs[i].name, 1, &tensors[i]};
    }
    for (int32_t i = 0; i < wiring->output_count; i++)
        wanted[i] = is_wanted(node->memos[wiring->targets[i]].var.source);
    const tc_call call = {sizeof call,
                          op->name,
                          wiring->input_count,
                          inputs,
                          node->call ? node->call->attr_count : 0,
                          node->call ? node->call->attrs : NULL,
                          wiring->output_count,
                          wanted};
    TC_TRY(apply(p, wiring->form, &call, gradients));
    for (int32_t i = 0; i < wiring->output_count; i++)
        if (wanted[i] && gradients[i])
            TC_TRY(deliver(p, node->memos[wiring->targets[i]].var.source, gradients[i]));
    return TC_OK;
}

static tc_status differentiate(pass *p, tc_grad_node *node) {
    TC_TRY(check_node(p, node));
    bool is_wired = node->form->wiring.form && !p->given->create_graph;
    for (int32_t i = 0; i < node->output_count; i++)
        is_wired &= node->stop->slots[i].gradient != NULL;
    TC_TRY(is_wired ? follow_wiring(p, node) : derive(p, node));
    if (!p->given->retain_graph) {
        node->spent = true;
        tc_release_saved(p->eager, node);
    }
    return TC_OK;
}

static tc_status visit(pass *p, tc_grad_node *node) {
    bool has_gradient = false;
    for (int32_t i = 0; i < node->output_count; i++)
        has_gradient |= node->stop->slots[i].gradient != NULL;
    if (!has_gradient)
        return TC_OK;
    TC_TRY(call_hooks(p, node));
    if (node->stop->runs)
        TC_TRY(node->form ? differentiate(p, node) : accumulate(p, node));
    for (slot *at = node->stop->slots; at < node->stop->slots + node->output_count; at++) {
        if (!at->asked) {
            temporary(p, at->gradient);
            at->gradient = NULL;
        }
    }
    return TC_OK;
}

/* ---- The pass ---- */

/* A tensor of its own, since the gradient may be a seed or another result as well. */
static tc_status take_result(pass *p, int32_t index, const tc_tensor **result) {
    tc_edge entry = entry_of(p->given->inputs[index]);
    const tc_var *gradient =
        entry.node && entry.node->stop && slot_at(entry)->asked ? slot_at(entry)->gradient : NULL;
    if (!gradient)
        return tc_refuse_unused(p, index);
    tc_var *var = tc_new_var(&gradient->tensor.type, gradient->buffer);
    *result = (const tc_tensor *)var;
    if (!var)
        return tc_fail(p->error, "no memory for a tensor");
    if (!p->given->create_graph)
        return TC_OK;
    tc_attach(p->eager, var, tc_retain_edge(entry_of(&gradient->tensor)));
    TC_TRY(tc_set_stop(p->eager, var, false, p->error));
    if (gradient->stop_gradient)
        var->source.node->leaf = NULL; /* a constant is no leaf: what reaches its node ends there */
    return TC_OK;
}

static tc_status run(pass *p, const tc_tensor **results) {
    TC_TRY(tc_plan_pass(p));
    for (int32_t i = 0; i < p->given->root_count; i++) {
        const tc_tensor *seed = p->given->seeds[i];
        tc_edge entry = entry_of(p->given->roots[i]);
        if (is_wanted(entry) && !seed)
            TC_TRY(constant(p, &p->given->roots[i]->type, true, &seed));
        if (is_wanted(entry))
            TC_TRY(deliver(p, entry, seed));
    }
    for (size_t i = 0; i < p->node_count; i++) {
        TC_TRY(visit(p, p->nodes[i]));
        sweep(p);
    }
    for (int32_t i = 0; i < p->given->input_count; i++)
        TC_TRY(take_result(p, i, &results[i]));
    return TC_OK;
}

tc_status tc_run_pass(tc_eager *eager, const tc_pass *given, const tc_tensor **results,
                      tc_error *error) {
    pass p = {.eager = eager, .given = given, .error = error, .add = tc_form_of("add")};
    for (int32_t i = 0; i < given->input_count; i++)
        results[i] = NULL;
    tc_status status = run(&p, results);
    sweep(&p);
    for (size_t i = 0; i < p.node_count; i++) {
        for (int32_t j = 0; j < p.nodes[i]->output_count; j++)
            tc_release_var(eager, p.nodes[i]->stop->slots[j].gradient);
        p.nodes[i]->stop = NULL;
    }
    for (int32_t i = 0; i < given->input_count && status != TC_OK; i++) {
        tc_release_var(eager, tc_var_of(results[i]));
        results[i] = NULL;
    }
    tc_free_spares(&p.spares);
    tc_arena_free(&p.arena);
    return status;
}
