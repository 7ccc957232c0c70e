/* An observable engine with every function of tc_autograd, for chains of `scale`. A node has at
 * most one hook, and a pass one root. */
#include "old.h"

enum { LEAKS = 7 }; /* with faults, a node of this factor is never freed */

typedef struct variable {
    tc_tensor handle;
    const tc_tensor *data, *gradient;
    tc_grad_node *node;
    bool stops;
} variable;

struct tc_grad_node {
    int references;
    tc_type type;
    double factor;
    tc_grad_node *next; /* NULL in an accumulation node */
    variable *leaf;
    const tc_hook *hook;
};

#define VARIABLE(handle) ((variable *)(handle))

static tc_grad_node *retain(tc_grad_node *node) {
    if (node)
        node->references++;
    return node;
}

static tc_status remove_hook(tc_eager *eager, void *token, tc_error *error) {
    tc_grad_node *node = token;
    if (node->hook)
        node->hook->drop(node->hook);
    node->hook = NULL;
    return TC_OK;
}

static void release_node(tc_eager *eager, tc_grad_node *node) {
    while (node && --node->references == 0 && !(old_faults && node->factor == LEAKS)) {
        tc_grad_node *next = node->next;
        remove_hook(eager, node, NULL);
        eager->free_node(eager, node);
        node = next;
    }
}

static tc_status clear_gradient(tc_eager *eager, const tc_tensor *leaf, tc_error *error) {
    if (VARIABLE(leaf)->gradient)
        eager->release(eager, VARIABLE(leaf)->gradient);
    VARIABLE(leaf)->gradient = NULL;
    return TC_OK;
}

static void release(tc_eager *eager, const tc_tensor *tensor) {
    variable *v = VARIABLE(tensor);
    if (v->node)
        v->node->leaf = NULL;
    release_node(eager, v->node);
    clear_gradient(eager, tensor, NULL);
    eager->release(eager, v->data);
    free(v);
}

/* Takes over `data`. */
static const tc_tensor *wrap(const tc_tensor *data) {
    variable *v = malloc(sizeof *v);
    if (!v)
        abort();
    *v = (variable){.handle = {sizeof v->handle, data->type}, .data = data, .stops = true};
    return &v->handle;
}

static tc_status set_stop_gradient(tc_eager *eager, const tc_tensor *tensor, bool stops,
                                   tc_error *error) {
    variable *v = VARIABLE(tensor);
    if (!v->node) {
        v->node = eager->allocate_node(eager, sizeof *v->node);
        *v->node = (tc_grad_node){.references = 1, .type = tensor->type, .leaf = v};
    }
    v->stops = stops;
    return TC_OK;
}

static tc_status make_leaf(tc_eager *eager, const tc_tensor *data, bool stops,
                           const tc_tensor **leaf, tc_error *error) {
    *leaf = wrap(eager->share(eager, data));
    return set_stop_gradient(eager, *leaf, stops, error);
}

/* The call and its attributes have the sizes of version 2, with junk behind them. */
static tc_status scaled(tc_eager *eager, const tc_tensor *x, double factor, const tc_tensor **out,
                        tc_error *error) {
    struct {
        tc_attr attr;
        char junk[64];
    } a[3];
    struct {
        tc_call call;
        char junk[64];
    } c;
    memset(a, 0x5A, sizeof a);
    memset(&c, 0x5A, sizeof c);
    a[0].attr = (tc_attr){sizeof(tc_attr), "scale", TC_ATTR_FLOAT, .real = factor};
    a[1].attr = (tc_attr){sizeof(tc_attr), "bias", TC_ATTR_FLOAT};
    a[2].attr = (tc_attr){sizeof(tc_attr), "bias_after_scale", TC_ATTR_BOOL, 1, (int64_t[]){1}, 1};
    const tc_attr *attrs[] = {&a[0].attr, &a[1].attr, &a[2].attr};
    c.call = (tc_call){sizeof(tc_call), "scale", 1, &(tc_input){"x", 1, &x}, 3, attrs, 1,
                       (bool[]){true}};
    return eager->dispatch(eager, &c.call, out, error);
}

static tc_status apply(tc_eager *eager, const tc_call *call, bool no_grad,
                       const tc_tensor **outputs, tc_error *error) {
    if (!IS(call->op, "scale") || call->inplace || call->attrs[0]->tensor ||
        call->attrs[1]->real != 0)
        return old_say(error, TC_UNSUPPORTED, "the old engine has no such call");
    variable *x = VARIABLE(call->inputs[0].tensors[0]);
    const tc_tensor *data;
    tc_status status = scaled(eager, x->data, call->attrs[0]->real, &data, error);
    if (status != TC_OK)
        return status;
    variable *out = VARIABLE(outputs[0] = wrap(data));
    if (!no_grad && !x->stops) {
        out->node = eager->allocate_node(eager, sizeof *out->node);
        *out->node = (tc_grad_node){1, data->type, call->attrs[0]->real, retain(x->node)};
        out->stops = false;
    }
    return TC_OK;
}

static tc_status read_tensor(tc_eager *eager, const tc_tensor *tensor, const tc_tensor **data,
                             bool *stops, tc_error *error) {
    *data = VARIABLE(tensor)->data;
    *stops = VARIABLE(tensor)->stops;
    return TC_OK;
}

static tc_status call_hook(tc_eager *eager, const tc_hook *hook, const tc_tensor **gradient,
                           tc_error *error) {
    const tc_tensor *replacement = NULL;
    tc_status status = hook ? hook->call(hook, *gradient, &replacement, error) : TC_OK;
    if (replacement) {
        release(eager, *gradient);
        *gradient = replacement;
    }
    return status;
}

/* A leaf has no gradient yet, and `grad` has one input, which is the chain's leaf. */
static tc_status run_pass(tc_eager *eager, const tc_pass *pass, const tc_tensor **results,
                          tc_error *error) {
    if (pass->root_count != 1 || pass->input_count > 1 || pass->create_graph || pass->allow_unused)
        return old_say(error, TC_UNSUPPORTED, "the old engine has no such pass");
    const tc_tensor *data =
        pass->seeds[0] ? eager->share(eager, VARIABLE(pass->seeds[0])->data) : NULL;
    tc_status status =
        data ? TC_OK : eager->constant(eager, &pass->roots[0]->type, true, &data, error);
    for (tc_grad_node *node = VARIABLE(pass->roots[0])->node; node && status == TC_OK;
         node = node->next) {
        const tc_tensor *g = wrap(data);
        status = call_hook(eager, node->hook, &g, error);
        if (status == TC_OK && node->next)
            status = scaled(eager, VARIABLE(g)->data, node->factor, &data, error);
        else if (status == TC_OK && pass->input_count)
            results[0] = wrap(eager->share(eager, VARIABLE(g)->data));
        else if (status == TC_OK && node->leaf)
            node->leaf->gradient = eager->share(eager, VARIABLE(g)->data);
        release(eager, g);
    }
    return status;
}

static tc_status gradient(tc_eager *eager, const tc_tensor *leaf, const tc_tensor **handle,
                          tc_error *error) {
    const tc_tensor *data = VARIABLE(leaf)->gradient;
    *handle = data ? wrap(eager->share(eager, data)) : NULL;
    return TC_OK;
}

static tc_status detach(tc_eager *eager, const tc_tensor *tensor, const tc_tensor **detached,
                        tc_error *error) {
    *detached = wrap(eager->share(eager, VARIABLE(tensor)->data));
    return TC_OK;
}

static tc_status add_hook(tc_eager *eager, const tc_tensor *tensor, const tc_hook *hook,
                          void **token, tc_error *error) {
    if (VARIABLE(tensor)->stops)
        return old_refuse(error, TC_PRECONDITION_NOT_MET, "A11");
    VARIABLE(tensor)->node->hook = hook;
    *token = VARIABLE(tensor)->node;
    return TC_OK;
}

static tc_status grad_fn(tc_eager *eager, const tc_tensor *tensor, tc_grad_node **node,
                         tc_error *error) {
    *node = retain(VARIABLE(tensor)->node);
    return TC_OK;
}

static tc_status describe(tc_eager *eager, tc_grad_node *node, tc_node_info *info,
                          tc_error *error) {
    snprintf(info->name, sizeof info->name, node->next ? "ScaleGradNode" : "GradNodeAccumulation");
    info->identity = (uintptr_t)node;
    info->next_count = 1;
    return TC_OK;
}

static tc_status next_functions(tc_eager *eager, tc_grad_node *node, tc_grad_node **next,
                                tc_error *error) {
    *next = retain(node->next);
    return TC_OK;
}

static tc_status meta(tc_eager *eager, tc_grad_node *node, bool input_meta, int32_t room,
                      tc_meta *entries, int32_t *count, tc_error *error) {
    *count = 1;
    if (room > 0)
        *entries = (tc_meta){node->type, !input_meta && !node->next};
    return TC_OK;
}

const tc_autograd old_engine = {
    sizeof old_engine, false,       true,     make_leaf,      apply,          read_tensor,
    release,           run_pass,    gradient, clear_gradient, detach,         set_stop_gradient,
    add_hook,          remove_hook, grad_fn,  describe,       next_functions, meta,
    release_node};
