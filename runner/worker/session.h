/* What the worker holds while it runs one case. */
#ifndef TC_SESSION_H
#define TC_SESSION_H

#include "program/protocol.h"

/* One allocation: guard zone, data, guard zone. */
typedef struct tc_storage {
    void *memory;
    size_t bytes;
    size_t start, length; /* the data */
    char *image;          /* what all of it must hold, as last accepted */
    const char *label;
    enum { TC_IN_HEAP, TC_IN_PAGES, TC_ON_DEVICE, TC_FREED } place;
    int32_t checked; /* the step after which it was last compared with its image */
} tc_storage;

/* A tensor that the backend has been given. */
typedef struct tc_held {
    tc_tensor tensor;
    tc_storage *storage;
    bool written;  /* by the step that made it, as opposed to a view */
    bool poisoned; /* it started as the poison */
} tc_held;

typedef struct tc_session {
    const tc_backend *backend; /* every field of this ABI version is there */
    int socket;
    tc_arena arena;
    tc_text unsent;
    tc_program program;
    tc_held **held; /* by value id */
    tc_storage **storages;
    size_t storage_count, paged_count;
    tc_held **scratch;
    int32_t scratch_count;
    int32_t step;
    bool stopped; /* nothing after this step can be trusted */
} tc_session;

/* ---- trace.c ---- */

void tc_emit(tc_session *s, tc_event_kind kind, int32_t index, const void *payload, size_t bytes);
/* Comes before every call into the backend, which may never return. */
void tc_flush(tc_session *s);
/* Reports a broken rule and stops the case. */
void tc_violate(tc_session *s, tc_violation violation, const char *format, ...) TC_PRINTF(3, 4);

/* ---- storage.c ---- */

typedef enum tc_role { TC_ROLE_SOURCE, TC_ROLE_OUTPUT, TC_ROLE_SCRATCH } tc_role;

/* A guarded tensor that holds `elements`, or the poison if they are NULL. */
tc_status tc_hold(tc_session *s, tc_role role, const char *label, const tc_type *type,
                  tc_layout layout, const void *elements, tc_held **held, tc_error *error);
/* A tensor in the backend's own memory. */
tc_held *tc_hold_foreign(tc_session *s, const char *label, const tc_type *type, void *memory);
/* Takes the elements of `written` (which may be NULL) into the image, and reports any other
 * change. The backend must be idle. */
tc_status tc_check_storage(tc_session *s, tc_storage *storage, const tc_held *written,
                           tc_error *error);
/* Copies row-major elements [first, first + count) out of the image. */
void tc_gather(const tc_held *held, int64_t first, int64_t count, void *to);
void tc_free_storage(tc_session *s, tc_storage *storage);
tc_status tc_wait(const tc_session *s, tc_error *error);

/* ---- faults.c ---- */

/* Turns a touch of one of the session's guard pages into a diagnosis. NULL ends the watch. */
void tc_watch_faults(tc_session *s);

/* ---- host.c ---- */

/* A call on its way to the backend, with the outputs that it has made so far. */
typedef struct tc_hosted_call {
    tc_call call;
    tc_session *session;
    const tc_step *step;
    tc_held **outputs;
} tc_hosted_call;

extern const tc_host tc_host_services;

/* ---- execute.c ---- */

void tc_execute(tc_session *s);
/* Makes a source when it is first needed. */
tc_status tc_hold_value(tc_session *s, const tc_value *value, tc_error *error);
/* Checks memory after the backend has returned `status`, and sends the outputs. */
tc_status tc_collect(tc_hosted_call *h, tc_status status, tc_error *error);

/* ---- graph.c ---- */

/* The `program` mode. In the trace, the whole program is step 0. */
void tc_execute_whole(tc_session *s);

#endif
