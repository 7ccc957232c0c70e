/* What an autograd engine gets from the runner. It trusts none of its arguments. Tensors and nodes
 * are known by their addresses, none of which is used twice in a case. */
#include "worker/session.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGED_NODES = 4096, /* so many trap any touch once freed; later ones are poisoned */
    MAX_NODE_BYTES = 1 << 26,
    NODE_POISON = 0xDD,
};

static tc_session *session_of(tc_eager *eager) {
    return (tc_session *)eager;
}

static bool is_observed(const tc_session *s) {
    return s->backend->autograd->observable;
}

/* ---- Tensors ---- */

const tc_tensor *tc_lend(tc_session *s, tc_held *held) {
    held->storage->loans++;
    held->lent = true;
    tc_directory_put(&s->tensors, (uintptr_t)held, held);
    return &held->tensor;
}

/* A storage is tracked from when the engine first owns a tensor on it. */
static const tc_tensor *give(tc_session *s, tc_held *held) {
    if (held->storage->allocation == TC_NONE && is_observed(s))
        held->storage->allocation = tc_announce(s, TC_FOR_ELEMENTS, NULL);
    return tc_lend(s, held);
}

static tc_held *find_lent(tc_session *s, const tc_tensor *tensor, tc_violation if_released) {
    tc_held *held = tc_directory_get(&s->tensors, (uintptr_t)tensor);
    if (held && held->lent)
        return held;
    if (held && held->storage->allocation != TC_NONE)
        tc_accuse(s, if_released, held->storage->allocation);
    else
        tc_violate(s, TC_MISUSE, "passed a tensor that it does not hold from the runner");
    return NULL;
}

tc_held *tc_find_lent(tc_session *s, const tc_tensor *tensor) {
    return find_lent(s, tensor, TC_USED_AFTER_FREE);
}

static const tc_tensor *share(tc_eager *eager, const tc_tensor *tensor) {
    tc_session *s = session_of(eager);
    const tc_held *held = tc_find_lent(s, tensor);
    return held ? give(s, tc_arena_copy(&s->arena, held, sizeof *held)) : NULL;
}

static void release(tc_eager *eager, const tc_tensor *tensor) {
    tc_session *s = session_of(eager);
    tc_held *held = find_lent(s, tensor, TC_FREED_TWICE);
    if (!held)
        return;
    held->lent = false;
    if (--held->storage->loans)
        return;
    tc_free_storage(s, held->storage);
    if (held->storage->allocation != TC_NONE)
        tc_emit(s, TC_EVENT_RELEASED, held->storage->allocation, NULL, 0);
}

static tc_status constant(tc_eager *eager, const tc_type *type, bool ones, const tc_tensor **made,
                          tc_error *error) {
    tc_session *s = session_of(eager);
    if (!tc_type_is_within_limits(type) || !tc_type_is_known(type) ||
        tc_numel(type) > TC_MAX_TENSOR_ELEMENTS)
        return tc_fail(error, "the engine asked for a constant of a malformed type");
    tc_source source = {.fill.kind = TC_FILL_CONSTANT};
    if (ones)
        tc_fill_range(&(tc_fill){.kind = TC_FILL_INTEGERS, .integers = {1, 1}},
                      tc_dtype_table[type->dtype].part, 0, 1, source.fill.element);
    tc_arena scratch = {0};
    tc_held *held;
    const void *elements = tc_source_elements(&source, type, &scratch);
    tc_status status = elements
                           ? tc_hold(s, TC_ROLE_SOURCE, ones ? "a seed" : "a zero gradient", type,
                                     TC_LAYOUT_DENSE, elements, tc_numel(type), &held, error)
                           : tc_fail(error, "no memory for a constant");
    if (status == TC_OK)
        *made = give(s, held);
    tc_arena_free(&scratch);
    return status;
}

/* ---- Calls ---- */

static const tc_tensor *check_tensor(void *context, const tc_tensor *tensor) {
    if (tc_directory_get(&((tc_session *)context)->tensors, (uintptr_t)tensor) || tensor->memory)
        tc_find_lent(context, tensor);
    return tensor;
}

static tc_status run(tc_hosted_call *h, const tc_call *call, const tc_tensor **outputs,
                     tc_error *error) {
    tc_session *s = h->session;
    const tc_step *step = &s->program.steps[s->step];
    if (!tc_op_find(call->op) || call->output_count < 0)
        return tc_fail(error, "the engine dispatched a malformed call");
    h->call = *tc_call_map(call, h->arena, check_tensor, s);
    if (s->stopped)
        return tc_fail(error, "the case has been stopped");
    tc_hide_meta_inputs(&h->call, h->arena);
    h->refused = step->error && call->output_count == 0;
    h->outputs = TC_NEW(h->arena, tc_held *, call->output_count);
    TC_TRY(s->backend->supports(s->backend->context, &h->call, error));
    tc_flush(s);
    TC_TRY(tc_run_hosted(h, error));
    for (int32_t i = 0; i < call->output_count; i++)
        if (call->wanted[i] && !h->outputs[i])
            return tc_fail(error, "%s did not make output %d", call->op, i);
    if (s->stopped)
        return tc_fail(error, "the case has been stopped");
    for (int32_t i = 0; i < call->output_count; i++)
        outputs[i] = call->wanted[i] ? give(s, h->outputs[i]) : NULL;
    for (int32_t i = 0; i < call->output_count; i++)
        if (h->outputs[i] && h->outputs[i]->storage->loans == 0) /* made, but not wanted */
            tc_free_storage(s, h->outputs[i]->storage);
    return TC_OK;
}

static tc_status dispatch(tc_eager *eager, const tc_call *call, const tc_tensor **outputs,
                          tc_error *error) {
    tc_arena arena = {0};
    tc_status status =
        run(&(tc_hosted_call){.session = session_of(eager), .arena = &arena}, call, outputs, error);
    tc_arena_free(&arena);
    return status;
}

/* ---- Nodes. A freed one stays in quarantine until the case ends. ---- */

static tc_grad_node *allocate_node(tc_eager *eager, size_t bytes) {
    tc_session *s = session_of(eager);
    if (bytes == 0 || bytes > MAX_NODE_BYTES)
        return NULL;
    tc_block *block = TC_NEW(&s->arena, tc_block, 1);
    block->bytes = bytes;
    block->paged = s->block_count < PAGED_NODES;
    block->memory =
        block->paged ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                     : calloc(1, bytes);
    if (!block->memory || block->memory == MAP_FAILED)
        return NULL;
    block->allocation = is_observed(s) ? tc_announce(s, TC_FOR_NODE, NULL) : TC_NONE;
    tc_directory_put(&s->nodes, (uintptr_t)block->memory, block);
    TC_PUSH(&s->arena, s->blocks, s->block_count, block);
    return block->memory;
}

static tc_block *find_block(tc_session *s, const tc_grad_node *node, tc_violation if_freed) {
    tc_block *block = tc_directory_get(&s->nodes, (uintptr_t)node);
    if (block && !block->freed)
        return block;
    if (block && is_observed(s))
        tc_accuse(s, if_freed, block->allocation);
    else
        tc_violate(s, TC_MISUSE, "passed a node that it does not hold from allocate_node");
    return NULL;
}

tc_block *tc_find_block(tc_session *s, const tc_grad_node *node) {
    return find_block(s, node, TC_USED_AFTER_FREE);
}

static void free_node(tc_eager *eager, tc_grad_node *node) {
    tc_session *s = session_of(eager);
    tc_block *block = find_block(s, node, TC_FREED_TWICE);
    if (!block)
        return;
    block->freed = true;
    memset(block->memory, NODE_POISON, block->bytes);
    if (!is_observed(s))
        return;
    tc_emit(s, TC_EVENT_RELEASED, block->allocation, NULL, 0);
    if (block->paged)
        mprotect(block->memory, block->bytes, PROT_NONE);
}

void tc_check_quarantine(tc_session *s) {
    for (size_t i = PAGED_NODES; i < s->block_count && is_observed(s) && !s->stopped; i++) {
        const tc_block *block = s->blocks[i];
        const uint8_t *bytes = block->memory;
        if (block->freed &&
            (*bytes != NODE_POISON || memcmp(bytes, bytes + 1, block->bytes - 1) != 0))
            tc_accuse(s, TC_USED_AFTER_FREE, block->allocation);
    }
}

void tc_free_blocks(tc_session *s) {
    for (size_t i = 0; i < s->block_count; i++) {
        if (s->blocks[i]->paged)
            munmap(s->blocks[i]->memory, s->blocks[i]->bytes);
        else
            free(s->blocks[i]->memory);
    }
}

tc_eager tc_eager_services(void *context) {
    return (tc_eager){.size = sizeof(tc_eager),
                      .context = context,
                      .dispatch = dispatch,
                      .constant = constant,
                      .share = share,
                      .release = release,
                      .allocate_node = allocate_node,
                      .free_node = free_node};
}
