#include "shapes.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct listing {
    const tc_op *op;
    const char *family;
} listing;

/* Built once and kept for the life of the process. */
static struct {
    tc_arena arena;
    listing *in_order, *by_name;
    size_t count;
} catalogue;

static const tc_op *derive_gradient(const tc_op *forward) {
    tc_op *op = TC_NEW(&catalogue.arena, tc_op, 1);
    op->name = forward->vjp.op;
    op->forward = forward;
    op->dtypes = forward->dtypes & TC_INEXACT;
    op->traits = forward->traits &
                 ~(unsigned)(TC_PROMOTES | TC_PROMOTES_INTEGERS | TC_MANY_ANSWERS | TC_RANDOM);
    if (forward->traits & TC_SURROGATE_GRADIENT)
        op->traits &= ~(unsigned)(TC_ROUNDS | TC_SUMS);
    op->infer = tc_infer_gradient;
    memcpy(op->inputs, forward->vjp.inputs, sizeof op->inputs);
    memcpy(op->attrs, forward->attrs, sizeof op->attrs);
    tc_port *output = op->outputs;
    for (const tc_port *input = forward->inputs; input->name; input++) {
        if (input->flags & TC_NO_GRAD)
            continue;
        output->name = tc_format(&catalogue.arena, "%s_grad", input->name);
        output->flags = input->flags & ~(unsigned)(TC_GIVES_DTYPE | TC_READS_LOD);
        output->view = forward->outputs[0].view && !(forward->outputs[0].flags & TC_LIST)
                           ? tc_format(&catalogue.arena, "%s_grad", forward->outputs[0].name)
                           : NULL;
        if ((input->flags & (TC_LIST | TC_OPTIONAL)) && tc_port_index(op->inputs, input->name) >= 0)
            output->like = input->name;
        output++;
    }
    return op;
}

static void add_family(const char *family, const tc_op *entries) {
    for (const tc_op *op = entries; op->name; op++) {
        TC_PUSH(&catalogue.arena, catalogue.in_order, catalogue.count, ((listing){op, family}));
        const char *own = tc_format(&catalogue.arena, "%s_grad", op->name);
        if (op->vjp.op && strcmp(op->vjp.op, own) == 0)
            TC_PUSH(&catalogue.arena, catalogue.in_order, catalogue.count,
                    ((listing){derive_gradient(op), family}));
    }
}

static int compare_listings(const void *a, const void *b) {
    return strcmp(((const listing *)a)->op->name, ((const listing *)b)->op->name);
}

static int compare_with_name(const void *name, const void *item) {
    return strcmp(name, ((const listing *)item)->op->name);
}

static void build(void) {
#define ADD_FAMILY(name, entries) add_family(name, entries);
    TC_FAMILIES(ADD_FAMILY)
    catalogue.by_name =
        tc_arena_copy(&catalogue.arena, catalogue.in_order, catalogue.count * sizeof(listing));
    qsort(catalogue.by_name, catalogue.count, sizeof(listing), compare_listings);
}

/* A backend links its own copy of the catalogue, and may be unloaded. */
__attribute__((destructor)) static void free_catalogue(void) {
    tc_arena_free(&catalogue.arena);
}

size_t tc_op_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build);
    return catalogue.count;
}

const tc_op *tc_op_at(size_t index) {
    return index < tc_op_count() ? catalogue.in_order[index].op : NULL;
}

static const listing *find(const char *name) {
    size_t count = tc_op_count();
    return bsearch(name, catalogue.by_name, count, sizeof(listing), compare_with_name);
}

const tc_op *tc_op_find(const char *name) {
    const listing *found = find(name);
    return found ? found->op : NULL;
}

const char *tc_op_family(const tc_op *op) {
    return find(op->name)->family;
}

bool tc_op_has_gradient(const tc_op *op) {
    return op->vjp.rule > 0;
}

bool tc_op_has_inplace(const tc_op *op) {
    for (const tc_port *port = op->outputs; port->name; port++)
        if (port->inplace)
            return true;
    return false;
}

int tc_op_rule_count(const tc_op *op) {
    int count = 0;
    while (op->rules[count])
        count++;
    return count;
}

const char *tc_op_result_rule(const tc_op *op, tc_arena *arena) {
    return op->forward ? tc_format(arena, "%s.%d", op->forward->name, op->forward->vjp.rule)
                       : tc_format(arena, "%s.1", op->name);
}

int tc_port_index(const tc_port *ports, const char *name) {
    for (int i = 0; ports[i].name; i++)
        if (strcmp(ports[i].name, name) == 0)
            return i;
    return -1;
}

int tc_attr_index(const tc_op *op, const char *name) {
    for (int i = 0; op->attrs[i].name; i++)
        if (strcmp(op->attrs[i].name, name) == 0)
            return i;
    return -1;
}

const char *tc_attr_choice(const tc_attr_spec *spec, int index, tc_arena *arena) {
    const char *rest = spec->choices;
    for (; rest && index > 0; index--)
        rest = strchr(rest, ' ') ? strchr(rest, ' ') + 1 : NULL;
    return rest ? tc_format(arena, "%.*s", (int)strcspn(rest, " "), rest) : NULL;
}
