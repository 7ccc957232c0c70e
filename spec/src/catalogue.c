#include "names.h"
#include "shapes.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

typedef struct listing {
    const tc_op *op;
    const char *family;
} listing;

/* A slot of a hash table with linear probing. A free one has no name. */
typedef struct slot {
    const char *name;
    listing listing;
} slot;

/* Built once and kept for the life of the process. */
static struct {
    tc_arena arena;
    listing *in_order;
    size_t count;
    /* Most calls name their op by the catalogue's own string, whose address is quicker to hash. */
    slot *by_name, *by_address;
    size_t mask;
    atomic_bool is_built;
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

static size_t first_slot(uint64_t bits) {
    return (size_t)(bits * UINT64_C(0x9E3779B97F4A7C15) >> 32) & catalogue.mask;
}

/* Each gives the slot of a name, or else the free one where it belongs. */
static slot *slot_by_address(const char *name) {
    size_t at = first_slot((uintptr_t)name);
    while (catalogue.by_address[at].name != name && catalogue.by_address[at].name)
        at = (at + 1) & catalogue.mask;
    return &catalogue.by_address[at];
}

static slot *slot_by_name(const char *name) {
    uint64_t bits = 0;
    for (const char *letter = name; *letter; letter++)
        bits = 31 * bits + (unsigned char)*letter;
    size_t at = first_slot(bits);
    while (catalogue.by_name[at].name && strcmp(catalogue.by_name[at].name, name) != 0)
        at = (at + 1) & catalogue.mask;
    return &catalogue.by_name[at];
}

static void build(void) {
#define ADD_FAMILY(name, entries) add_family(name, entries);
    TC_FAMILIES(ADD_FAMILY)
    while (catalogue.mask < 4 * catalogue.count)
        catalogue.mask = 2 * catalogue.mask + 1;
    catalogue.by_name = TC_NEW(&catalogue.arena, slot, catalogue.mask + 1);
    catalogue.by_address = TC_NEW(&catalogue.arena, slot, catalogue.mask + 1);
    for (size_t i = 0; i < catalogue.count; i++) {
        const slot entry = {catalogue.in_order[i].op->name, catalogue.in_order[i]};
        *slot_by_name(entry.name) = *slot_by_address(entry.name) = entry;
    }
    atomic_store_explicit(&catalogue.is_built, true, memory_order_release);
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

/* The listing is empty if there is no such op. */
__attribute__((noinline)) static const listing *find(const char *name) {
    if (!atomic_load_explicit(&catalogue.is_built, memory_order_acquire))
        tc_op_count();
    return &slot_by_name(name)->listing;
}

const tc_op *tc_op_find(const char *name) {
    bool is_built = atomic_load_explicit(&catalogue.is_built, memory_order_acquire);
    const tc_op *op = is_built ? slot_by_address(name)->listing.op : NULL;
    return op ? op : find(name)->op;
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
        if (tc_same_name(ports[i].name, name))
            return i;
    return -1;
}

int tc_attr_index(const tc_op *op, const char *name) {
    for (int i = 0; op->attrs[i].name; i++)
        if (tc_same_name(op->attrs[i].name, name))
            return i;
    return -1;
}

const char *tc_attr_choice(const tc_attr_spec *spec, int index, tc_arena *arena) {
    const char *rest = spec->choices;
    for (; rest && index > 0; index--)
        rest = strchr(rest, ' ') ? strchr(rest, ' ') + 1 : NULL;
    return rest ? tc_format(arena, "%.*s", (int)strcspn(rest, " "), rest) : NULL;
}
