/* Births and deaths. Nothing here recurses along the graph, which may be millions of nodes deep. */
#include "engine.h"

#include <pthread.h>
#include <stdlib.h>

/* Guards every node's `leaf`, the one pointer that does not count. */
static pthread_mutex_t leaves = PTHREAD_MUTEX_INITIALIZER;

/* True for the last reference, whose holder then sees all that the others wrote. */
static bool count_down(atomic_int *count) {
    return atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}

/* The same for a count that only its holders can raise, so that a sole holder has no rival. */
static bool let_go(atomic_int *count) {
    return atomic_load_explicit(count, memory_order_acquire) == 1 || count_down(count);
}

/* ---- Buffers ---- */

static tc_buffer *new_buffer(tc_eager *eager, const tc_tensor *data, tc_buffer *viewed) {
    tc_buffer *buffer = malloc(sizeof *buffer);
    if (buffer)
        *buffer =
            (tc_buffer){1, data, tc_retain_buffer(viewed && viewed->base ? viewed->base : viewed)};
    else
        eager->release(eager, data);
    return buffer;
}

void tc_release_buffer(tc_eager *eager, tc_buffer *buffer) {
    while (buffer && let_go(&buffer->count)) {
        tc_buffer *base = buffer->base;
        eager->release(eager, buffer->data);
        free(buffer);
        buffer = base;
    }
}

/* ---- Variables ---- */

tc_var *tc_new_var(const tc_type *type, tc_buffer *buffer) {
    tc_var *var = malloc(sizeof *var);
    if (var) { /* field by field, since gcc is slow to clear a struct this large */
        tc_tensor_init(&var->tensor, type, NULL);
        atomic_init(&var->count, 1);
        var->buffer = tc_retain_buffer(buffer);
        var->source = (tc_edge){0};
        var->stop_gradient = true;
        var->listed = false;
        atomic_init(&var->may_be_taken, false);
        var->gradient = NULL;
    }
    return var;
}

tc_status tc_wrap(tc_eager *eager, const tc_tensor *data, tc_buffer *viewed, tc_var **var,
                  tc_error *error) {
    tc_buffer *buffer = data ? new_buffer(eager, data, viewed) : NULL;
    *var = buffer ? tc_new_var(&data->type, NULL) : NULL;
    if (*var)
        (*var)->buffer = buffer;
    else
        tc_release_buffer(eager, buffer);
    return *var ? TC_OK : tc_fail(error, "no memory for a tensor");
}

const tc_tensor *tc_sdk_retain(const tc_tensor *tensor) {
    tc_count_up(&tc_var_of(tensor)->count);
    return tensor;
}

void tc_attach(tc_eager *eager, tc_var *var, tc_edge source) {
    tc_grad_node *old = var->source.node;
    var->source = source;
    if (!old)
        return;
    if (!old->form) {
        pthread_mutex_lock(&leaves);
        if (old->leaf == var)
            old->leaf = NULL;
        pthread_mutex_unlock(&leaves);
    }
    tc_release_node(eager, old);
}

static bool is_sole(tc_var *var) {
    return atomic_load_explicit(&var->count, memory_order_acquire) == 1 &&
           !atomic_load_explicit(&var->may_be_taken, memory_order_relaxed);
}

void tc_release_var(tc_eager *eager, tc_var *var) {
    if (!var || (!is_sole(var) && !count_down(&var->count)))
        return;
    tc_attach(eager, var, (tc_edge){0});
    tc_release_buffer(eager, var->buffer);
    tc_release_buffer(eager, var->gradient);
    free(var);
}

void tc_retire_var(tc_eager *eager, tc_var *var, tc_spares *spares) {
    const bool is_spare = spares->count < (int)TC_COUNT(spares->vars) && is_sole(var) &&
                          !var->source.node && !var->gradient && var->buffer &&
                          !var->buffer->base &&
                          atomic_load_explicit(&var->buffer->count, memory_order_acquire) == 1;
    if (!is_spare) {
        tc_release_var(eager, var);
        return;
    }
    eager->release(eager, var->buffer->data);
    spares->vars[spares->count++] = var;
}

tc_var *tc_reuse_var(tc_spares *spares, const tc_tensor *data) {
    tc_var *var = spares->vars[--spares->count];
    tc_tensor_init(&var->tensor, &data->type, NULL);
    var->stop_gradient = true;
    var->buffer->data = data;
    var->buffer->version = 0;
    return var;
}

void tc_free_spares(tc_spares *spares) {
    while (spares->count) {
        tc_var *var = spares->vars[--spares->count];
        free(var->buffer);
        free(var);
    }
}

tc_var *tc_take_leaf(tc_grad_node *node) {
    pthread_mutex_lock(&leaves);
    tc_var *leaf = node->leaf;
    int count = leaf ? atomic_load(&leaf->count) : 0;
    while (count && !atomic_compare_exchange_weak(&leaf->count, &count, count + 1))
        continue;
    pthread_mutex_unlock(&leaves);
    return count ? leaf : NULL;
}

/* ---- Hooks ---- */

tc_attached_hook *tc_attach_hook(tc_edge place, const tc_hook *hook) {
    tc_attached_hook *attached = malloc(sizeof *attached);
    if (attached) {
        *attached = (tc_attached_hook){hook, place};
        TAILQ_INSERT_TAIL(&place.node->hooks, attached, siblings);
    }
    return attached;
}

void tc_drop_hook(tc_attached_hook *attached) {
    TAILQ_REMOVE(&attached->place.node->hooks, attached, siblings);
    attached->hook->drop(attached->hook);
    free(attached);
}

/* ---- Nodes ---- */

/* The room holds the call of a small op. Other calls spill out of it. */
tc_grad_node *tc_new_node(tc_eager *eager, int count, int32_t memo_count, bool keeps_call) {
    enum { CALL_BYTES = 256, ALIGNMENT = alignof(max_align_t) };
    const size_t memo_bytes =
        ((size_t)memo_count * sizeof(tc_memo) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    const size_t room = keeps_call ? CALL_BYTES : 0;
    tc_grad_node *node = eager->allocate_node(eager, sizeof *node + memo_bytes + room);
    if (node) {
        atomic_init(&node->count, count);
        TAILQ_INIT(&node->hooks);
        node->arena.next = (char *)node->memos + memo_bytes; /* zeroed already */
        node->arena.left = room;
        node->memo_count = memo_count;
    }
    return node;
}

tc_grad_node *tc_sdk_retain_node(tc_grad_node *node) {
    if (node)
        tc_count_up(&node->count);
    return node;
}

void tc_release_saved(tc_eager *eager, tc_grad_node *node) {
    for (int32_t i = 0; i < node->memo_count; i++) {
        tc_release_buffer(eager, node->memos[i].var.buffer);
        node->memos[i].var.buffer = NULL;
    }
}

static void condemn(tc_grad_node *node, tc_grad_node **dead) {
    if (node && let_go(&node->count)) {
        node->next_dead = *dead;
        *dead = node;
    }
}

void tc_release_node(tc_eager *eager, tc_grad_node *node) {
    tc_grad_node *dead = NULL;
    for (condemn(node, &dead); (node = dead); eager->free_node(eager, node)) {
        dead = node->next_dead;
        for (int32_t i = 0; i < node->input_count; i++)
            condemn(node->memos[i].var.source.node, &dead);
        for (tc_attached_hook *attached = TAILQ_FIRST(&node->hooks), *next; attached;
             attached = next) {
            next = TAILQ_NEXT(attached, siblings);
            tc_drop_hook(attached);
        }
        if (!node->spent)
            tc_release_saved(eager, node);
        if (node->call)
            tc_arena_free(&node->arena);
    }
}
