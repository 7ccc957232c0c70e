/* The SDK's autograd engine. Arrows that count:
 *
 *     variable → buffer, its node, its gradient's buffer
 *     node     → next nodes, saved buffers
 *
 * A node saves buffers, never variables, so no saved output keeps its own node. */
#ifndef TC_ENGINE_H
#define TC_ENGINE_H

#include "forms.h"

#include <tc/sdk.h>

#include <stdalign.h>
#include <stdatomic.h>
#include <sys/queue.h>

/* One tensor of the runner's. */
typedef struct tc_buffer {
    atomic_int count;
    const tc_tensor *data;
    struct tc_buffer *base; /* of a view; it has the version, and no base of its own */
    uint64_t version;
} tc_buffer;

typedef struct tc_edge {
    tc_grad_node *node;
    int32_t slot;
} tc_edge;

/* What a handle to a tensor points to. */
typedef struct tc_var {
    tc_tensor tensor; /* only its type */
    atomic_int count;
    tc_buffer *buffer; /* NULL if it stands for a type alone */
    tc_edge source;
    bool stop_gradient;
    bool listed;              /* while a pass looks for duplicates */
    atomic_bool may_be_taken; /* by tc_take_leaf, since it has been a leaf */
    tc_buffer *gradient;
} tc_var;

static inline tc_var *tc_var_of(const tc_tensor *handle) {
    return (tc_var *)handle;
}

/* What a node remembers of one tensor of its call. A call that is not recorded can take it as a
 * variable, but it is no handle: its `buffer` is what is saved, or NULL, and only an input has a
 * `source`. */
typedef struct tc_memo {
    tc_var var;
    uint64_t version;
} tc_memo;

typedef struct tc_attached_hook {
    const tc_hook *hook;
    tc_edge place; /* not counted */
    bool called;   /* just now; if it removes itself, it is dropped once it returns */
    bool removed;
    TAILQ_ENTRY(tc_attached_hook) siblings;
} tc_attached_hook;

struct tc_grad_node {
    atomic_int count;
    int32_t input_count, output_count, memo_count;
    const tc_form *form; /* NULL in an accumulation node */
    /* On memos. NULL if they say it all: the op is wired, and has no attributes. */
    const tc_call *call;
    struct tc_stop *stop; /* during a pass that reaches it */
    TAILQ_HEAD(, tc_attached_hook) hooks;
    bool spent;
    tc_var *leaf; /* not counted: see tc_take_leaf */
    tc_grad_node *next_dead;
    tc_arena arena; /* for the call; it starts after the memos */
    /* The inputs, then the outputs, then the tensors of attributes. */
    alignas(max_align_t) tc_memo memos[];
};

static inline void tc_count_up(atomic_int *count) {
    atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}

static inline tc_buffer *tc_retain_buffer(tc_buffer *buffer) {
    if (buffer)
        tc_count_up(&buffer->count);
    return buffer;
}

static inline uint64_t *tc_version_of(tc_buffer *buffer) {
    return buffer->base ? &buffer->base->version : &buffer->version;
}

static inline tc_edge tc_retain_edge(tc_edge edge) {
    return (tc_edge){tc_sdk_retain_node(edge.node), edge.slot};
}

static inline tc_memo *tc_output_memo(tc_grad_node *node, int32_t slot) {
    return &node->memos[node->input_count + slot];
}

tc_status tc_engine_cite(tc_error *error, tc_error_kind kind, const char *rule);
#define tc_engine_refuse(error, kind, rule, ...)                                                   \
    (tc_error_printf(error, __VA_ARGS__), tc_engine_cite(error, kind, rule))

/* ---- counting.c: each `new` gives one reference, or NULL. Releasing NULL does nothing. ---- */

void tc_release_buffer(tc_eager *eager, tc_buffer *buffer);

/* It stops the gradient and has no node. It retains `buffer`. */
tc_var *tc_new_var(const tc_type *type, tc_buffer *buffer);
/* The same on a tensor of the runner's, which it takes over even if it fails. `viewed` is NULL, or
 * a buffer on the same storage. */
tc_status tc_wrap(tc_eager *eager, const tc_tensor *data, tc_buffer *viewed, tc_var **var,
                  tc_error *error);
void tc_release_var(tc_eager *eager, tc_var *var);

/* Dead variables that still have their buffers, for a pass to use again. Starts as {0}. */
typedef struct tc_spares {
    int count;
    tc_var *vars[8];
} tc_spares;

/* Releases `var`, but keeps it as a spare if it has no node and nothing else holds it or its
 * buffer. */
void tc_retire_var(tc_eager *eager, tc_var *var, tc_spares *spares);
/* Like tc_wrap for a tensor that is no view. There must be a spare. */
tc_var *tc_reuse_var(tc_spares *spares, const tc_tensor *data);
void tc_free_spares(tc_spares *spares);

/* Gives `var` another place in the graph, and takes over a reference to its node. */
void tc_attach(tc_eager *eager, tc_var *var, tc_edge source);

/* Gives `count` references. Its memos are blank. */
tc_grad_node *tc_new_node(tc_eager *eager, int count, int32_t memo_count, bool keeps_call);
void tc_release_node(tc_eager *eager, tc_grad_node *node);
void tc_release_saved(tc_eager *eager, tc_grad_node *node);
/* A reference to an accumulation node's leaf, or NULL if that is gone. */
tc_var *tc_take_leaf(tc_grad_node *node);

/* The node owns the result, which is NULL if there is no memory. */
tc_attached_hook *tc_attach_hook(tc_edge place, const tc_hook *hook);
void tc_drop_hook(tc_attached_hook *attached);

/* ---- running.c ---- */

/* Runs a call on variables. Each wanted output is a new reference; after a failure none is.
 * `spares` may be NULL. */
tc_status tc_run_call(tc_eager *eager, const tc_form *form, const tc_call *call, tc_spares *spares,
                      const tc_tensor **outputs, tc_error *error);
/* Leaves them NULL. */
void tc_release_outputs(tc_eager *eager, int32_t count, const tc_tensor **outputs);
int32_t tc_count_attribute_tensors(const tc_call *call);

/* ---- recording.c ---- */

typedef enum tc_grad_mode {
    TC_NO_GRAD_MODE,
    TC_GRAD_MODE,
    TC_HIGHER_GRAD_MODE /* gradient ops are recorded too */
} tc_grad_mode;

/* Like tc_run_call, and records the call if the mode and its inputs ask for that. */
tc_status tc_apply(tc_eager *eager, const tc_form *form, const tc_call *call, tc_grad_mode mode,
                   const tc_tensor **outputs, tc_error *error);
/* Rule A2. */
tc_status tc_set_stop(tc_eager *eager, tc_var *var, bool stop_gradient, tc_error *error);

/* ---- pass.c ---- */

tc_status tc_run_pass(tc_eager *eager, const tc_pass *given, const tc_tensor **results,
                      tc_error *error);

#endif
