#include "judge/process.h"
#include "judge/roster.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const double least_start_seconds = 120; /* a framework or a driver may load slowly */
static const double launcher_seconds = 5;      /* to end its processes and delete their files */
static const double exit_check_seconds = 0.02;

double tc_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* ---- Its output ---- */

/* False if there was nothing to read. */
static bool read_output(tc_process *p) {
    char fresh[1 << 16];
    ssize_t got = p->output < 0 ? -1 : read(p->output, fresh, sizeof fresh);
    if (got == 0) {
        close(p->output);
        p->output = -1;
    }
    if (got <= 0)
        return false;
    size_t taken = (size_t)got < sizeof p->log ? (size_t)got : sizeof p->log;
    size_t kept = p->log_length < sizeof p->log - taken ? p->log_length : sizeof p->log - taken;
    memmove(p->log, p->log + p->log_length - kept, kept);
    memcpy(p->log + kept, fresh + (size_t)got - taken, taken);
    p->log_length = kept + taken;
    return true;
}

const char *tc_process_take_log(tc_process *p, tc_arena *arena) {
    if (p->pid)
        read_output(p);
    char *log = tc_arena_alloc(arena, p->log_length + 1);
    for (size_t i = 0; i < p->log_length; i++)
        log[i] = (char)(p->log[i] ? p->log[i] : ' ');
    p->log_length = 0;
    return *log ? log : NULL;
}

/* Waits a moment for `fd`, draining the worker's output so that it never blocks on it. */
static bool await(tc_process *p, int fd, short events, double seconds) {
    struct pollfd watched[] = {{fd, events, 0}, {p->output, POLLIN, 0}};
    double start = tc_now();
    poll(watched, TC_COUNT(watched), (int)ceil(1000 * fmax(0, fmin(seconds, p->seconds_left))));
    if (watched[1].revents)
        read_output(p);
    p->seconds_left -= tc_now() - start;
    return watched[0].revents != 0;
}

bool tc_has_exited(pid_t child) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/* ---- Talking ---- */

/* Like recv, through the inbox. */
static ssize_t take(tc_process *p, char *bytes, size_t count) {
    if (p->inbox_start == p->inbox_end) {
        if (count >= sizeof p->inbox)
            return recv(p->socket, bytes, count, MSG_DONTWAIT);
        ssize_t got = recv(p->socket, p->inbox, sizeof p->inbox, MSG_DONTWAIT);
        if (got <= 0)
            return got;
        p->inbox_start = 0;
        p->inbox_end = (size_t)got;
    }
    size_t taken = count < p->inbox_end - p->inbox_start ? count : p->inbox_end - p->inbox_start;
    memcpy(bytes, p->inbox + p->inbox_start, taken);
    p->inbox_start += taken;
    return (ssize_t)taken;
}

static tc_io transfer(tc_process *p, char *bytes, size_t count, bool sending) {
    bool exited = false; /* a child that it forked may keep the socket open */
    while (count > 0) {
        ssize_t moved = sending ? send(p->socket, bytes, count, MSG_NOSIGNAL | MSG_DONTWAIT)
                                : take(p, bytes, count);
        if (moved > 0) {
            bytes += moved;
            count -= (size_t)moved;
        } else if (moved == 0 || (errno != EAGAIN && errno != EINTR) || exited) {
            return TC_IO_GONE;
        } else if (p->seconds_left <= 0) {
            return TC_IO_TIMEOUT;
        } else if (!await(p, p->socket, sending ? POLLOUT : POLLIN, 0.25)) {
            exited = tc_has_exited(p->pid);
        }
    }
    return TC_IO_DONE;
}

tc_io tc_process_send(tc_process *p, const void *bytes, size_t count) {
    return transfer(p, (char *)bytes, count, true);
}

tc_io tc_process_receive(tc_process *p, void *bytes, size_t count) {
    return transfer(p, bytes, count, false);
}

/* ---- Stopping ---- */

static bool await_exit(tc_process *p, double seconds) {
    p->seconds_left = seconds;
    while (!tc_has_exited(p->pid) && p->seconds_left > 0)
        await(p, -1, 0, p->output < 0 ? 0.001 : exit_check_seconds);
    return tc_has_exited(p->pid);
}

/* True if the process that we started is not the one that talks to us. */
static bool is_launcher(const tc_process *p) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(p->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid != p->pid;
}

/* A scheduler signals every process of a job, and the runner may be the last. Until it has had time
 * to, the worker's death must not be recorded as a crash. */
static void await_own_end(int status) {
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
    if (number == SIGTERM || number == SIGINT || number == SIGHUP || number == SIGKILL)
        sleep(1);
}

tc_status tc_process_stop(tc_process *p, double grace, tc_error *error) {
    bool launcher = is_launcher(p);
    if (p->socket >= 0)
        close(p->socket);
    bool exited = await_exit(p, grace);
    /* mpirun puts its ranks in groups of their own, and their shared memory in files. */
    if (!exited && launcher && kill(p->pid, SIGTERM) == 0)
        await_exit(p, launcher_seconds);
    kill(-p->pid, SIGKILL);
    tc_roster_remove(p->pid);
    int status = 0;
    while (waitpid(p->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    for (int reads = 0; reads < 16 && read_output(p); reads++)
        continue;
    if (p->output >= 0)
        close(p->output);
    p->pid = 0;
    if (!exited)
        return tc_fail(error, "did not exit, and was killed");
    await_own_end(status);
    if (WIFSIGNALED(status))
        return tc_fail(error, "was killed by signal %d (%s)", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
    tc_error_printf(error, "exited with status %d", WEXITSTATUS(status));
    return WEXITSTATUS(status) ? TC_FAILED : TC_OK;
}

/* ---- Starting ---- */

static tc_status spawn(tc_process *p, const tc_launch *launch, const char *socket_path,
                       tc_error *error) {
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0)
        return tc_fail(error, "cannot make a pipe: %s", strerror(errno));
    tc_arena arena = {0};
    const char **argv = NULL;
    size_t argc = 0;
    for (const char *const *word = launch->command; *word; word++)
        TC_PUSH(&arena, argv, argc, *word);
    TC_PUSH(&arena, argv, argc, socket_path);
    for (const char *const *word = launch->arguments; *word; word++)
        TC_PUSH(&arena, argv, argc, *word);
    TC_PUSH(&arena, argv, argc, NULL);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output[1], STDERR_FILENO);
    posix_spawnattr_t own_group; /* so that a launcher's children can be killed with it */
    posix_spawnattr_init(&own_group);
    sigset_t none; /* the runner blocks those that it waits for */
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&own_group, &none);
    posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    tc_roster_lock();
    int problem = posix_spawnp(&p->pid, argv[0], &files, &own_group, (char **)argv, environ);
    if (!problem)
        tc_roster_add(p->pid, socket_path);
    tc_roster_unlock();
    posix_spawnattr_destroy(&own_group);
    posix_spawn_file_actions_destroy(&files);
    tc_arena_free(&arena);
    close(output[1]);
    if (problem) {
        close(output[0]);
        p->pid = 0;
        return tc_fail(error, "cannot run %s: %s", launch->command[0], strerror(problem));
    }
    p->output = output[0];
    fcntl(p->output, F_SETFL, O_NONBLOCK);
    return TC_OK;
}

/* Leaves p->socket at -1 if the worker never connects. The socket lives in a private folder, and
 * only for this moment. */
static tc_status spawn_and_accept(tc_process *p, const tc_launch *launch, tc_error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *temporary = getenv("TMPDIR");
    char folder[sizeof address.sun_path - sizeof "/socket"];
    snprintf(folder, sizeof folder, "%s/conformance-XXXXXX",
             temporary && *temporary == '/' && strlen(temporary) < 64 ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return tc_fail(error, "cannot create %s: %s", folder, strerror(errno));
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);

    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    tc_status status =
        listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                listen(listener, 1) == 0
            ? spawn(p, launch, address.sun_path, error)
            : tc_fail(error, "cannot listen on %s: %s", address.sun_path, strerror(errno));
    for (bool exited = false; status == TC_OK && p->socket < 0 && !exited && p->seconds_left > 0;) {
        exited = tc_has_exited(p->pid);
        if (await(p, listener, POLLIN, exited ? 0 : exit_check_seconds))
            p->socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    }
    if (listener >= 0)
        close(listener);
    unlink(address.sun_path);
    rmdir(folder);
    return status;
}

#define TERMINATE(text) ((text)[sizeof(text) - 1] = '\0')

static bool receive_hello(tc_process *p) {
    tc_event event;
    tc_hello *hello = &p->hello;
    if (p->socket < 0 || tc_process_receive(p, &event, sizeof event) != TC_IO_DONE ||
        event.kind != TC_EVENT_HELLO || event.bytes != sizeof *hello ||
        tc_process_receive(p, hello, sizeof *hello) != TC_IO_DONE)
        return false;
    TERMINATE(hello->opened.error.message);
    TERMINATE(hello->name);
    TERMINATE(hello->version);
    TERMINATE(hello->device);
    TERMINATE(hello->driver);
    return true;
}

tc_status tc_process_start(tc_process *p, const tc_launch *launch, tc_error *error) {
    *p = (tc_process){
        .socket = -1, .output = -1, .seconds_left = fmax(launch->timeout, least_start_seconds)};
    TC_TRY(spawn_and_accept(p, launch, error));
    bool greeted = receive_hello(p);
    if (greeted && p->hello.opened.status == TC_OK)
        return TC_OK;
    tc_process_stop(p, p->seconds_left > 0 ? 5 : 0, error);
    const char *reason = p->hello.opened.error.message;
    return greeted ? tc_fail(error, "%s", *reason ? reason : "it gave no reason")
                   : tc_fail(error, "its process %s before the backend had opened", error->message);
}
