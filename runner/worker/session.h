/* What the worker holds while it runs one case. */
#ifndef TC_SESSION_H
#define TC_SESSION_H

#include "program/directory.h"
#include "program/protocol.h"

/* One allocation: guard zone, data, guard zone. */
typedef struct tc_storage {
    void *memory;
    size_t bytes;
    size_t start, length; /* the data */
    char *image;          /* what all of it must hold, as last accepted */
    const void
        *tile; /* in a case with a period, there is no image: the data started as copies of */
    size_t tile_bytes; /* these bytes, */
    int guard;         /* and the guard zones as this one */
    const char *label;
    enum { TC_IN_HEAP, TC_IN_PAGES, TC_ON_DEVICE, TC_FREED } place;
    int64_t checked;    /* the call after which it was last compared with its image */
    int32_t allocation; /* its number in the trace, or TC_NONE */
    int32_t loans;      /* tensors on it that an engine holds */
} tc_storage;

/* A tensor that the backend has been given. */
typedef struct tc_held {
    tc_tensor tensor;
    tc_storage *storage;
    bool written;  /* by the step that made it, as opposed to a view */
    bool poisoned; /* it started as the poison */
    bool lent;     /* to an engine, which has not released it */
} tc_held;

/* The memory of one node of an engine's graph. */
typedef struct tc_block {
    void *memory;
    size_t bytes;
    int32_t allocation;
    bool paged, freed;
} tc_block;

typedef struct tc_session {
    tc_eager eager;            /* an engine knows the session by it */
    const tc_backend *backend; /* every field of this ABI version is there */
    int socket;
    tc_arena arena;
    tc_text unsent;
    tc_program program;
    tc_held **held; /* by value id */
    tc_storage **storages;
    size_t storage_count, paged_count;
    size_t live_bytes; /* of the storages' data */
    tc_held **scratch;
    int32_t scratch_count, allocation_count;
    int64_t calls;
    int32_t step;
    tc_table **tables; /* that the backend has created */
    size_t table_count;
    bool quiet; /* a repeat of the case, of which nothing is reported */

    /* In the eager mode: */
    void **handles;              /* by value id */
    tc_directory tensors, nodes; /* address → tc_held that was lent; → tc_block */
    tc_block **blocks;
    struct tc_placed_hook **hooks;
    size_t block_count, hook_count;
    int32_t owner; /* of what is being allocated, or TC_NONE */

    bool aborted; /* the step has had its answer */
    bool stopped; /* nothing after this step can be trusted */
} tc_session;

/* ---- trace.c ---- */

void tc_emit(tc_session *s, tc_event_kind kind, int32_t index, const void *payload, size_t bytes);
/* Comes before every call into the backend, which may never return. */
void tc_flush(tc_session *s);
/* Reports a broken rule and stops the case. */
void tc_violate(tc_session *s, tc_violation violation, const char *format, ...) TC_PRINTF(3, 4);

/* Answers the step ahead of its end, and stops the case. */
void tc_abort_step(tc_session *s, tc_status status, const tc_error *error);

/* As tc_violate, for a misuse of one allocation. It is safe in a signal handler. */
void tc_accuse(tc_session *s, tc_violation violation, int32_t allocation);
/* Reports an allocation, and gives its number. `type` may be NULL. */
int32_t tc_announce(tc_session *s, tc_allocation_kind kind, const tc_type *type);

/* ---- storage.c ---- */

typedef enum tc_role { TC_ROLE_SOURCE, TC_ROLE_OUTPUT, TC_ROLE_SCRATCH } tc_role;

/* A guarded tensor that holds `elements`, or the poison if they are NULL. In a case with a period
 * there may be fewer of them than `type` has. They then repeat, and must last as the session does.
 */
tc_status tc_hold(tc_session *s, tc_role role, const char *label, const tc_type *type,
                  tc_layout layout, const void *elements, int64_t count, tc_held **held,
                  tc_error *error);
/* A tensor in the backend's own memory. */
tc_held *tc_hold_foreign(tc_session *s, const char *label, const tc_type *type, void *memory);
/* Takes the elements of `written` (which may be NULL) into the image, and reports any other
 * change. The backend must be idle. */
tc_status tc_check_storage(tc_session *s, tc_storage *storage, const tc_held *written,
                           tc_error *error);
/* Reports the first difference in bytes [first, first + count), which `now` and `due` start with.
 */
void tc_compare_storage(tc_session *s, const tc_storage *storage, bool written, size_t first,
                        size_t count, const char *now, const char *due);
/* Copies row-major elements [first, first + count) out of `bytes`, which stand for the storage. */
void tc_gather(const tc_tensor *tensor, const char *bytes, int64_t first, int64_t count, void *to);
void tc_free_storage(tc_session *s, tc_storage *storage);
tc_status tc_wait(const tc_session *s, tc_error *error);

/* ---- pieces.c: storage without an image ---- */

tc_status tc_fill_in_pieces(tc_session *s, const tc_storage *storage, tc_error *error);
/* Reports a change, but for one to the data if that is `written`. */
tc_status tc_check_in_pieces(tc_session *s, const tc_storage *storage, bool written,
                             tc_error *error);
/* Copies row-major elements [first, first + count), out of the image if there is one. */
tc_status tc_fetch(tc_session *s, const tc_held *held, int64_t first, int64_t count, void *to,
                   tc_error *error);

/* ---- faults.c ---- */

/* Turns a touch of one of the session's guard pages into a diagnosis. NULL ends the watch. */
void tc_watch_faults(tc_session *s);

/* ---- host.c ---- */

/* A call on its way to the backend, with the outputs that it has made so far. */
typedef struct tc_hosted_call {
    tc_call call;
    tc_session *session;
    tc_arena *arena;      /* for this call alone */
    const tc_values *due; /* what the outputs stand for; NULL for a call of an engine's own */
    bool refused;         /* it must be */
    tc_held **outputs;
} tc_hosted_call;

extern const tc_host tc_host_services;

/* ---- execute.c ---- */

void tc_execute(tc_session *s);
/* Makes a source when it is first needed. */
tc_status tc_hold_value(tc_session *s, const tc_value *value, tc_error *error);
/* Runs a call on tensors that the backend holds, and checks memory. */
tc_status tc_run_hosted(tc_hosted_call *h, tc_error *error);
/* Replaces the inputs of which only the type is due, in a call made by tc_call_map. */
void tc_hide_meta_inputs(tc_call *call, tc_arena *arena);
void tc_send_output(tc_session *s, int32_t index, const tc_held *held, tc_output_header header);
/* Checks memory after the backend has returned `status`, and sends the outputs. */
tc_status tc_collect(tc_hosted_call *h, tc_status status, tc_error *error);

/* ---- graph.c ---- */

/* The `program` mode. In the trace, the whole program is step 0. */
void tc_execute_whole(tc_session *s);

/* ---- eager.c: the `eager` mode ---- */

void tc_execute_eagerly(tc_session *s);
/* Sends the elements of a handle as output `index`. With `claims`, their storage is that output's.
 */
tc_status tc_send_handle(tc_session *s, int32_t index, const tc_tensor *handle, bool claims,
                         tc_error *error);

/* ---- lending.c: what an engine gets from the runner ---- */

tc_eager tc_eager_services(void *context);
/* The caller releases the result. */
const tc_tensor *tc_lend(tc_session *s, tc_held *held);
/* NULL, with a violation, unless the engine holds this tensor or node from the runner. */
tc_held *tc_find_lent(tc_session *s, const tc_tensor *tensor);
tc_block *tc_find_block(tc_session *s, const tc_grad_node *node);
/* Reports a freed node that was written to. */
void tc_check_quarantine(tc_session *s);
void tc_free_blocks(tc_session *s);

/* ---- hooks.c ---- */

tc_status tc_place_hook(tc_session *s, const tc_step *step, tc_error *error);
tc_status tc_remove_hook(tc_session *s, const tc_value *value, tc_error *error);
/* Before a pass: which output each of its hooks is to send. */
void tc_arm_hooks(tc_session *s, const tc_step *step);
/* A hook that outlives its case does nothing. */
void tc_abandon_hooks(tc_session *s);

/* ---- tables.c ---- */

tc_status tc_run_table_action(tc_session *s, const tc_step *step, tc_error *error);
/* Sends the step's tables, if it ended with a `status` that leaves them to be judged. */
tc_status tc_send_tables(tc_session *s, const tc_step *step, tc_status status, tc_error *error);
void tc_destroy_tables(tc_session *s);

/* ---- growth.c ---- */

/* False if malloc has been replaced by one that does not say how much is in use. */
bool tc_can_watch_growth(void);
/* For an engine that cannot be observed: repeats the case, and reports a growing heap. */
void tc_watch_growth(tc_session *s);

/* ---- serve.c ---- */

/* Frees all that the session holds. */
void tc_end_session(tc_session *s);

#endif
