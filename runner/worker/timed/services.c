/* The allocator that a kernel sees while it is timed, and what an engine gets. */
#include "worker/timed/timed.h"

#include <stdalign.h>
#include <string.h>

static tc_bare_call *bare_call(const tc_call *call) {
    return (tc_bare_call *)call;
}

/* NULL unless output `index` is still to be made. */
static tc_bare *place_of(const tc_call *call, int32_t index) {
    bool exists = index >= 0 && index < call->output_count;
    return exists && !bare_call(call)->outputs[index]->buffer ? bare_call(call)->outputs[index]
                                                              : NULL;
}

static const tc_tensor *output(const tc_call *call, int32_t index, const tc_type *type) {
    tc_bare *bare = place_of(call, index);
    const tc_tensor *target = bare && call->inplace ? tc_inplace_target(call, index) : NULL;
    tc_error error;
    if (target)
        tc_share_buffer((const tc_bare *)target, bare);
    else if (!bare || tc_take_buffer(bare_call(call)->timed, type, NULL, 0, bare, &error) != TC_OK)
        return NULL;
    return &bare->tensor;
}

static const tc_tensor *view(const tc_call *call, int32_t index, const tc_tensor *base,
                             const tc_type *type, const int64_t *strides, int64_t first) {
    tc_bare *bare = place_of(call, index);
    if (!bare)
        return NULL;
    tc_share_buffer((const tc_bare *)base, bare);
    bare->is_view = true;
    bare->tensor = tc_tensor_of(type, base->memory);
    bare->tensor.offset = base->offset + (size_t)first * tc_dtype_size(type->dtype);
    if (strides)
        memcpy(bare->tensor.strides, strides, (size_t)type->rank * sizeof *strides);
    return &bare->tensor;
}

static const tc_tensor *adopt(const tc_call *call, int32_t index, const tc_type *type,
                              void *memory) {
    tc_timed *t = bare_call(call)->timed;
    tc_bare *bare = t->backend->memory ? place_of(call, index) : NULL;
    if (bare)
        tc_adopt_buffer(t, type, memory, bare);
    return bare ? &bare->tensor : NULL;
}

static const tc_tensor *allocate(const tc_call *call, const tc_type *type) {
    tc_timed *t = bare_call(call)->timed;
    tc_bare *bare = tc_new_bare(t);
    tc_error error;
    return tc_take_buffer(t, type, NULL, 0, bare, &error) == TC_OK ? &bare->tensor : NULL;
}

/* As in a framework's caching allocator, the device is not waited for: the memory stays valid, and
 * only later work of the same backend gets it. */
static void release(const tc_call *call, const tc_tensor *scratch) {
    tc_free_bare(bare_call(call)->timed, scratch);
}

/* No timed call reads the LoD of an output. */
static void set_lod(const tc_call *call, int32_t index, const int64_t *lod, int64_t lod_count) {
    (void)call, (void)index, (void)lod, (void)lod_count;
}

tc_status tc_run_bare(tc_bare_call *c, tc_error *error) {
    static const tc_host host = {sizeof host, output, view, adopt, allocate, release, set_lod};
    const tc_backend *backend = c->timed->backend;
    c->call.host = &host;
    if (!c->timed->warm)
        TC_TRY(backend->supports(backend->context, &c->call, error));
    TC_TRY(backend->run(backend->context, &c->call, error));
    for (int32_t i = 0; i < c->call.output_count; i++)
        if (c->call.wanted[i] && !c->outputs[i]->buffer)
            return tc_fail(error, "%s did not make output %d", c->call.op, i);
    return TC_OK;
}

/* ---- For an engine ---- */

static tc_status dispatch(tc_eager *eager, const tc_call *call, const tc_tensor **outputs,
                          tc_error *error) {
    for (int32_t i = 0; i < call->output_count; i++)
        outputs[i] = &tc_new_bare((tc_timed *)eager)->tensor;
    tc_bare_call c = {*call, (tc_timed *)eager, (tc_bare **)outputs};
    tc_status status = tc_run_bare(&c, error);
    for (int32_t i = 0; i < call->output_count; i++) {
        if (status != TC_OK || !call->wanted[i]) {
            tc_free_bare(c.timed, &c.outputs[i]->tensor);
            c.outputs[i] = NULL;
        }
    }
    return status;
}

/* By the backend's own `full`, as a framework makes a seed. */
static tc_status constant(tc_eager *eager, const tc_type *type, bool ones, const tc_tensor **made,
                          tc_error *error) {
    tc_arena arena = {0};
    tc_call *call = tc_call_new(&arena, tc_op_find("full"));
    tc_attr_set_ints(tc_call_edit_attr(call, "shape"), &arena, type->shape, type->rank);
    tc_attr_set_real(tc_call_edit_attr(call, "value"), ones);
    tc_attr_set_int(tc_call_edit_attr(call, "dtype"), &arena, TC_ATTR_DTYPE, type->dtype);
    tc_call_set_outputs(call, &arena, 1);
    tc_status status = dispatch(eager, call, made, error);
    tc_arena_free(&arena);
    return status;
}

static const tc_tensor *share(tc_eager *eager, const tc_tensor *tensor) {
    tc_bare *bare = tc_new_bare((tc_timed *)eager);
    tc_share_buffer((const tc_bare *)tensor, bare);
    return &bare->tensor;
}

static void release_tensor(tc_eager *eager, const tc_tensor *tensor) {
    tc_free_bare((tc_timed *)eager, tensor);
}

/* Nodes are kept for reuse, as buffers are. A graph has few sizes of them. */
struct tc_node_shelf {
    size_t bytes;
    struct bare_node *idle;
    tc_node_shelf *next;
};

typedef struct bare_node {
    tc_node_shelf *shelf;
    struct bare_node *next_idle;
    alignas(max_align_t) char memory[];
} bare_node;

static tc_node_shelf *shelf_for(tc_timed *t, size_t bytes) {
    for (tc_node_shelf *shelf = t->node_shelves; shelf; shelf = shelf->next)
        if (shelf->bytes == bytes)
            return shelf;
    tc_node_shelf shelf = {bytes, NULL, t->node_shelves};
    return t->node_shelves = tc_arena_copy(t->arena, &shelf, sizeof shelf);
}

static tc_grad_node *allocate_node(tc_eager *eager, size_t bytes) {
    tc_timed *t = (tc_timed *)eager;
    tc_node_shelf *shelf = shelf_for(t, bytes);
    bare_node *node = shelf->idle;
    if (node) {
        shelf->idle = node->next_idle;
        return memset(node->memory, 0, bytes);
    }
    node = bytes <= PTRDIFF_MAX ? tc_arena_try(t->arena, sizeof *node + bytes) : NULL;
    if (!node)
        return NULL;
    node->shelf = shelf;
    return (tc_grad_node *)node->memory;
}

static void free_node(tc_eager *eager, tc_grad_node *memory) {
    (void)eager;
    bare_node *node = (bare_node *)((char *)memory - offsetof(bare_node, memory));
    node->next_idle = node->shelf->idle;
    node->shelf->idle = node;
}

tc_eager tc_bare_eager(void *context) {
    return (tc_eager){sizeof(tc_eager), context,       dispatch, constant, share,
                      release_tensor,   allocate_node, free_node};
}
