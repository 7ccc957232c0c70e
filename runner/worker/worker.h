/* The process that a backend runs in. It is a library so that any program can become one. */
#ifndef TC_WORKER_H
#define TC_WORKER_H

#include <tc/backend.h>

/* Serves the runner until it hangs up, and returns the exit status.
 * The arguments are PROGRAM SOCKET BACKEND [KEY=VALUE]..., as the runner passes them. If `opener`
 * is NULL, BACKEND is loaded as a shared library. */
__attribute__((visibility("default"))) int tc_worker_main(int argc, char **argv,
                                                          tc_backend_opener opener);

/* A workload for a peer. All that it points to is on the host, and lasts until `finish`. */
typedef struct tc_peer_workload {
    int64_t batch_count; /* iteration i runs batch i modulo this */
    const tc_graph *batches;
    const tc_tensor *weights; /* NULL, or the embedding that stands for the table, */
    double learning_rate, initial_moment, epsilon; /* with its Adagrad */
    char form[256];                                /* set by `prepare`: what is timed */
} tc_peer_workload;

/* How the Python package times a framework. It is no part of the backend ABI. */
typedef struct tc_peer {
    tc_status (*prepare)(tc_peer_workload *workload, tc_error *error);
    /* Returns once the device is idle. */
    tc_status (*repeat)(int64_t first, int64_t count, tc_error *error);
    /* Row-major elements on the host, which last until the next `repeat`. */
    tc_status (*result)(int32_t index, tc_type *type, void **elements, tc_error *error);
    void (*finish)(void);
} tc_peer;

__attribute__((visibility("default"))) void tc_worker_set_peer(const tc_peer *given);

#endif
