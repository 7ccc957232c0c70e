#include "worker/lifeline.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

static struct ucred runner;
static int line;
static pthread_t watcher;
static atomic_bool watching;

/* A runner that lives also hangs up, and then waits for the worker to end in its own time. */
static void *watch(void *unused) {
    while (poll(&(struct pollfd){line, POLLRDHUP, 0}, 1, -1) < 0 && errno == EINTR)
        continue;
    for (; watching; usleep(20000))
        if (kill(runner.pid, 0) != 0 && errno == ESRCH)
            kill(getpid(), SIGKILL);
    return unused;
}

void tc_die_with_runner(int socket) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    socklen_t size = sizeof runner;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &runner, &size) != 0 || runner.pid <= 0 ||
        runner.pid == getppid())
        return;
    /* The parent is a launcher, which may live on. */
    line = socket;
    watching = true;
    if (pthread_create(&watcher, NULL, watch, NULL) != 0)
        watching = false;
}

/* valgrind would call the memory of a thread that still runs possibly lost. */
void tc_leave_runner(int socket) {
    shutdown(socket, SHUT_RDWR);
    if (atomic_exchange(&watching, false))
        pthread_join(watcher, NULL);
    close(socket);
}
