/* A worker process, from the runner's side. Nothing that it does can harm the runner. */
#ifndef TC_PROCESS_H
#define TC_PROCESS_H

#include "program/protocol.h"

#include <sys/types.h>

/* The command line of a worker: `command`, then the socket, then `arguments`. */
typedef struct tc_launch {
    const char *const *command, *const *arguments; /* each ends with NULL */
    double timeout;                                /* seconds per case */
} tc_launch;

enum { TC_LOG_BYTES = 4096 };

/* Starts as {0}. */
typedef struct tc_process {
    pid_t pid; /* 0 when none is running */
    int socket, output;
    double seconds_left; /* only time spent waiting for the worker is taken from it */
    tc_hello hello;
    char log[TC_LOG_BYTES]; /* the end of its stdout and stderr */
    size_t log_length;
    char inbox[1 << 14]; /* events are small and many, so they are read ahead */
    size_t inbox_start, inbox_end;
} tc_process;

typedef enum tc_io { TC_IO_DONE, TC_IO_GONE, TC_IO_TIMEOUT } tc_io;

double tc_now(void);
/* Leaves it to be waited for. */
bool tc_has_exited(pid_t child);

/* On failure the log is kept, and no process is left. */
tc_status tc_process_start(tc_process *process, const tc_launch *launch, tc_error *error);
tc_io tc_process_send(tc_process *process, const void *bytes, size_t count);
tc_io tc_process_receive(tc_process *process, void *bytes, size_t count);

/* Hangs up, gives the worker `grace` seconds to exit, then kills whatever it started. Anything
 * but exit status 0 is TC_FAILED, with a message such as "was killed by SIGSEGV". */
tc_status tc_process_stop(tc_process *process, double grace, tc_error *error);

/* What it has printed since the last call, or NULL. */
const char *tc_process_take_log(tc_process *process, tc_arena *arena);

#endif
