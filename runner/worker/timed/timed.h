/* What the worker holds while it times one workload. Nothing here is guarded or traced: the backend
 * is trusted with its arguments, and memory is reused, so that an iteration costs only its work. */
#ifndef TC_TIMED_H
#define TC_TIMED_H

#include "program/timing.h"
#include "worker/worker.h"

typedef struct tc_buffer tc_buffer;
typedef struct tc_node_shelf tc_node_shelf;

/* A tensor that holds one count of its buffer. */
typedef struct tc_bare {
    tc_tensor tensor;
    tc_buffer *buffer; /* NULL if it holds none */
    bool is_view;
    struct tc_bare *next; /* while it is spare */
} tc_bare;

typedef struct tc_timed {
    tc_eager eager; /* an engine knows the workload by it */
    const tc_backend *backend;
    const tc_program *program;
    tc_arena *arena;
    int64_t batches;
    tc_bare **sources; /* by batch, then by value id */
    tc_buffer *buffers, *idle_buffers;
    tc_bare *spare_tensors;
    tc_node_shelf *node_shelves;
    tc_table *table; /* once the backend has created it */
    bool warm;       /* an iteration has run, so the backend supports every call */
    tc_text form;
    void *state; /* the loop's */
} tc_timed;

/* A way to run a workload. */
typedef struct tc_loop {
    tc_status (*prepare)(tc_timed *t, tc_error *error);
    /* May return while the device is still at work, if the backend has a tc_memory table. */
    tc_status (*repeat)(tc_timed *t, int64_t first, int64_t count, tc_error *error);
    tc_status (*result)(tc_timed *t, int32_t index, const tc_tensor **result, tc_error *error);
    void (*finish)(tc_timed *t); /* also after `prepare` has failed */
} tc_loop;

extern const tc_loop tc_call_loop, tc_graph_loop, tc_peer_loop;

/* ---- orders.c ---- */

/* Obeys the runner's orders about a program. False if the runner has hung up. */
bool tc_serve_orders(const tc_backend *backend, const tc_program *program, int runner,
                     tc_arena *arena);

/* ---- peer.c ---- */

bool tc_has_peer(void);

/* ---- buffers.c ---- */

/* Gives `bare` a row-major buffer: a new one that holds copies of `tile`. Without a tile it
 * is an idle one, or else a new one that holds the poison. */
tc_status tc_take_buffer(tc_timed *t, const tc_type *type, const void *tile, size_t tile_bytes,
                         tc_bare *bare, tc_error *error);
void tc_adopt_buffer(tc_timed *t, const tc_type *type, void *memory, tc_bare *bare);
void tc_share_buffer(const tc_bare *from, tc_bare *to);
void tc_drop_buffer(tc_timed *t, tc_bare *bare);
void tc_free_buffers(tc_timed *t);

tc_bare *tc_new_bare(tc_timed *t);
/* Drops its buffer too. */
void tc_free_bare(tc_timed *t, const tc_tensor *tensor);

/* Makes a source when it is first needed. Each batch has ids of its own, and shares all else. */
tc_status tc_bare_source(tc_timed *t, const tc_value *value, int64_t batch, tc_bare **source,
                         tc_error *error);

/* ---- services.c ---- */

/* A call on tc_bare tensors. */
typedef struct tc_bare_call {
    tc_call call;
    tc_timed *timed;
    tc_bare **outputs; /* where each is to be made */
} tc_bare_call;

/* Its outputs must hold no buffer. */
tc_status tc_run_bare(tc_bare_call *call, tc_error *error);
tc_eager tc_bare_eager(void *context);

/* ---- table.c ---- */

tc_status tc_create_timed_table(tc_timed *t, tc_error *error);
/* The `embedx` of the same rows, with that of key k in row k. */
tc_status tc_embedding_weights(tc_timed *t, tc_bare *weights, tc_error *error);

#endif
