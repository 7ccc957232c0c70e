/* An autograd engine with only the six required functions. It records calls of one or two tensors
 * that give one, and declines in-place calls and `grad`. */
#include "steps.h"

#include <tc/vjp.h>

#include <stdlib.h>

/* What a handle points to. */
typedef struct variable {
    tc_tensor outline; /* its type, without memory */
    const tc_tensor *data, *gradient;
    tc_grad_node *node;
    bool stop_gradient;
} variable;

struct tc_grad_node {
    int references;
    tc_arena arena;
    const tc_call *call;      /* on `kept`; NULL in an accumulation node, and once it is spent */
    const tc_tensor *kept[3]; /* the inputs, then the output: saved, or else outlines */
    tc_grad_node *next[2];
    bool accumulates;
    variable *leaf; /* no reference: a node does not keep its tensor (A16) */
    /* During a pass: */
    bool reached;
    int feeders;
    const tc_tensor *gradient;
    tc_grad_node *link; /* in a list, so that nothing recurses along a deep graph */
};

/* ---- Lifetime ---- */

static void drop(tc_eager *eager, const tc_tensor **tensor) {
    if (*tensor && (*tensor)->memory)
        eager->release(eager, *tensor);
    *tensor = NULL;
}

static void spend(tc_eager *eager, tc_grad_node *node) {
    for (size_t i = 0; i < TC_COUNT(node->kept); i++)
        drop(eager, &node->kept[i]);
    tc_arena_free(&node->arena);
    node->call = NULL;
}

static void push(tc_grad_node **list, tc_grad_node *node) {
    node->link = *list;
    *list = node;
}

static void release(tc_eager *eager, const tc_tensor *handle) {
    variable *v = (variable *)handle;
    tc_grad_node *dead = NULL;
    if (v->node)
        v->node->leaf = NULL;
    if (v->node && --v->node->references == 0)
        push(&dead, v->node);
    while (dead) {
        tc_grad_node *node = dead;
        dead = node->link;
        for (int i = 0; i < 2; i++)
            if (node->next[i] && --node->next[i]->references == 0)
                push(&dead, node->next[i]);
        spend(eager, node);
        eager->free_node(eager, node);
    }
    drop(eager, &v->data);
    drop(eager, &v->gradient);
    free(v);
}

/* Takes over `data`, even if it fails. */
static tc_status wrap(tc_eager *eager, const tc_tensor *data, bool with_node,
                      const tc_tensor **handle, tc_error *error) {
    variable *v = malloc(sizeof *v);
    tc_grad_node *node = v && with_node ? eager->allocate_node(eager, sizeof *node) : NULL;
    if (!v || (with_node && !node)) {
        free(v);
        drop(eager, &data);
        return tc_fail(error, "no memory for a tensor");
    }
    if (node)
        node->references = 1;
    *v = (variable){tc_outline_of(data), .data = data, .node = node, .stop_gradient = !node};
    *handle = &v->outline;
    return TC_OK;
}

/* ---- Recording ---- */

static tc_status make_leaf(tc_eager *eager, const tc_tensor *data, bool stop_gradient,
                           const tc_tensor **leaf, tc_error *error) {
    TC_TRY(wrap(eager, eager->share(eager, data), true, leaf, error));
    variable *v = (variable *)*leaf;
    v->stop_gradient = stop_gradient;
    v->node->accumulates = true;
    v->node->leaf = v;
    return TC_OK;
}

static const tc_tensor *data_of(void *context, const tc_tensor *handle) {
    (void)context;
    return ((const variable *)handle)->data;
}

/* A node saves only what the op's gradient reads (A8). */
static const tc_tensor *keep(tc_eager *eager, tc_grad_node *node, const variable *v, bool saved) {
    return saved ? eager->share(eager, v->data)
                 : tc_arena_copy(&node->arena, &v->outline, sizeof v->outline);
}

static void record(tc_eager *eager, const tc_call *call, const variable *out) {
    const tc_op *op = tc_op_find(call->op);
    tc_grad_node *node = out->node;
    tc_call *kept = tc_call_keep(call, &node->arena);
    for (int32_t i = 0; i < call->input_count; i++) {
        const char *name = call->inputs[i].name;
        const variable *v = (const variable *)call->inputs[i].tensors[0];
        node->kept[i] = keep(eager, node, v, tc_op_saves(op, name));
        tc_call_set_tensor(kept, &node->arena, name, node->kept[i]);
        node->next[i] = v->stop_gradient ? NULL : v->node;
        if (node->next[i])
            node->next[i]->references++;
    }
    node->kept[2] = keep(eager, node, out, tc_op_saves(op, op->outputs[0].name));
    node->call = kept;
}

static bool is_simple(const tc_call *call) {
    bool simple = !call->inplace && call->input_count <= 2 && call->output_count == 1;
    for (int32_t i = 0; i < call->input_count; i++)
        simple = simple && call->inputs[i].count == 1;
    for (int32_t i = 0; i < call->attr_count; i++)
        simple = simple && tc_attr_is_known(call->attrs[i]);
    return simple;
}

static tc_status apply(tc_eager *eager, const tc_call *call, bool no_grad,
                       const tc_tensor **outputs, tc_error *error) {
    if (!is_simple(call))
        return tc_unsupported(error, "the engine cannot record this form of %s", call->op);
    bool needed = false;
    for (int32_t i = 0; i < call->input_count; i++)
        needed = needed || !((const variable *)call->inputs[i].tensors[0])->stop_gradient;
    const tc_op *op = tc_op_find(call->op);
    bool recorded = needed && !no_grad && !op->forward && tc_op_is_differentiable(op);

    tc_arena arena = {0};
    const tc_tensor *data = NULL;
    tc_status status =
        eager->dispatch(eager, tc_call_map(call, &arena, data_of, NULL), &data, error);
    tc_arena_free(&arena);
    TC_TRY(status);
    TC_TRY(wrap(eager, data, recorded, outputs, error));
    if (recorded)
        record(eager, call, (const variable *)outputs[0]);
    return TC_OK;
}

static tc_status read_tensor(tc_eager *eager, const tc_tensor *handle, const tc_tensor **data,
                             bool *stop_gradient, tc_error *error) {
    (void)eager, (void)error;
    *data = ((const variable *)handle)->data;
    *stop_gradient = ((const variable *)handle)->stop_gradient;
    return TC_OK;
}

static tc_status gradient(tc_eager *eager, const tc_tensor *leaf, const tc_tensor **handle,
                          tc_error *error) {
    const tc_tensor *sum = ((const variable *)leaf)->gradient;
    *handle = NULL;
    return sum ? wrap(eager, eager->share(eager, sum), false, handle, error) : TC_OK;
}

/* ---- The backward pass ---- */

typedef struct pass {
    tc_derivation derivation; /* first, so that `emit` finds the pass */
    tc_eager *eager;
    tc_error *error;
    tc_arena arena;
    tc_grad_node **nodes; /* all that the roots reach */
    const tc_tensor **made;
    size_t node_count, made_count;
} pass;

static tc_status refuse(tc_error *error, tc_error_kind kind, const char *why) {
    tc_error_printf(error, "%s", why);
    error->kind = kind;
    return TC_INVALID;
}

/* What it makes lasts until the pass ends. */
static tc_status emit(tc_derivation *derivation, tc_call *call, const tc_tensor **outputs) {
    pass *p = (pass *)derivation;
    TC_TRY(p->eager->dispatch(p->eager, call, outputs, p->error));
    for (int32_t i = 0; i < call->output_count; i++)
        if (call->wanted[i])
            TC_PUSH(&p->arena, p->made, p->made_count, outputs[i]);
    return TC_OK;
}

static tc_status add_to(pass *p, const tc_tensor **sum, const tc_tensor *term) {
    if (*sum) {
        tc_call *add = tc_call_new(&p->arena, tc_op_find("add"));
        tc_call_set_tensor(add, &p->arena, "x", *sum);
        tc_call_set_tensor(add, &p->arena, "y", term);
        tc_call_set_outputs(add, &p->arena, 1);
        TC_TRY(emit(&p->derivation, add, &term));
    }
    drop(p->eager, sum);
    *sum = p->eager->share(p->eager, term);
    return TC_OK;
}

static void reach(pass *p, tc_grad_node *node) {
    if (!node->reached)
        TC_PUSH(&p->arena, p->nodes, p->node_count, node);
    node->reached = true;
}

static tc_status seed(pass *p, const variable *root, const variable *given) {
    if (given && !tc_type_equal(&given->outline.type, &root->outline.type))
        return refuse(p->error, TC_INVALID_ARGUMENT, "a seed differs from its root in shape");
    if (root->stop_gradient)
        return TC_OK;
    reach(p, root->node);
    if (given)
        return add_to(p, &root->node->gradient, given->data);
    return p->eager->constant(p->eager, &root->outline.type, true, &root->node->gradient, p->error);
}

static tc_status run_node(pass *p, tc_grad_node *node) {
    if (node->accumulates)
        return node->leaf ? add_to(p, &node->leaf->gradient, node->gradient) : TC_OK;
    if (!node->call)
        return refuse(p->error, TC_FATAL, "an earlier pass has spent this graph");
    bool *wanted = TC_NEW(&p->arena, bool, 2);
    for (int i = 0; i < 2; i++)
        wanted[i] = node->next[i];
    p->derivation = (tc_derivation){.arena = &p->arena,
                                    .call = node->call,
                                    .outputs = &node->kept[2],
                                    .given = &node->gradient,
                                    .wanted = wanted,
                                    .emit = emit};
    TC_TRY(tc_differentiate(&p->derivation)); /* the catalogue's rule, as calls of `emit` */
    for (int i = 0; i < 2; i++)
        if (node->next[i])
            TC_TRY(add_to(p, &node->next[i]->gradient, p->derivation.found[i]));
    return TC_OK;
}

/* A node runs once all that feed it have (A9). */
static tc_status run_nodes(pass *p, bool retain_graph) {
    for (size_t n = 0; n < p->node_count; n++) {
        for (int i = 0; i < 2; i++) {
            if (p->nodes[n]->next[i]) {
                p->nodes[n]->next[i]->feeders++;
                reach(p, p->nodes[n]->next[i]);
            }
        }
    }
    tc_grad_node *ready = NULL;
    for (size_t n = 0; n < p->node_count; n++)
        if (p->nodes[n]->feeders == 0)
            push(&ready, p->nodes[n]);
    while (ready) {
        tc_grad_node *node = ready;
        ready = node->link;
        TC_TRY(run_node(p, node));
        if (!retain_graph)
            spend(p->eager, node);
        for (int i = 0; i < 2; i++)
            if (node->next[i] && --node->next[i]->feeders == 0)
                push(&ready, node->next[i]);
    }
    return TC_OK;
}

static tc_status run_pass(tc_eager *eager, const tc_pass *given, const tc_tensor **results,
                          tc_error *error) {
    (void)results;
    if (given->input_count > 0 || given->create_graph)
        return tc_unsupported(error, "the engine has `backward`, and no `grad`");
    pass p = {.eager = eager, .error = error};
    tc_status status = TC_OK;
    for (int32_t i = 0; i < given->root_count && status == TC_OK; i++)
        status = seed(&p, (const variable *)given->roots[i], (const variable *)given->seeds[i]);
    if (status == TC_OK)
        status = run_nodes(&p, given->retain_graph);
    for (size_t n = 0; n < p.node_count; n++) { /* even a refused pass leaves nothing (A14) */
        drop(eager, &p.nodes[n]->gradient);
        p.nodes[n]->reached = false;
        p.nodes[n]->feeders = 0;
    }
    for (size_t i = 0; i < p.made_count; i++)
        drop(eager, &p.made[i]);
    tc_arena_free(&p.arena);
    return status;
}

const tc_autograd own_engine = {
    .size = sizeof own_engine,
    .observable = true,
    .make_leaf = make_leaf,
    .apply = apply,
    .read = read_tensor,
    .release = release,
    .run_pass = run_pass,
    .gradient = gradient,
};
