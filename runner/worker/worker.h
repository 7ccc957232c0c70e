/* The process that a backend runs in. It is a library so that any program can become one. */
#ifndef TC_WORKER_H
#define TC_WORKER_H

#include <tc/backend.h>

/* Serves the runner until it hangs up, and returns the exit status.
 * The arguments are PROGRAM SOCKET BACKEND [KEY=VALUE]..., as the runner passes them. If `opener`
 * is NULL, BACKEND is loaded as a shared library. */
__attribute__((visibility("default"))) int tc_worker_main(int argc, char **argv,
                                                          tc_backend_opener opener);

#endif
