/* Ctrl-C, SIGTERM and a hang-up. A thread of its own takes them, so that they need not wait for a
 * slow reference or a hung backend. */
#include "cli/cli.h"
#include "judge/roster.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { LAUNCHER_SECONDS = 5, LAST_SECONDS = 60 };

static sigset_t watched;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for `rescuer` */
static tc_rescuer rescuer;

void tc_hold_interrupts(void) {
    pthread_mutex_lock(&lock);
}

void tc_allow_interrupts(tc_rescuer next) {
    rescuer = next;
    pthread_mutex_unlock(&lock);
}

/* Later signals change nothing, since wrappers such as timeout and srun send more than one. */
static void *watch(void *unused) {
    int number;
    if (sigwait(&watched, &number) != 0)
        return unused;
    alarm(LAST_SECONDS); /* a pipe that nobody reads must not keep it alive */
    pthread_mutex_lock(&lock);
    if (rescuer.freeze)
        rescuer.freeze(rescuer.context);
    tc_roster_end_all(LAUNCHER_SECONDS);
    if (rescuer.save)
        rescuer.save(rescuer.context, number == SIGINT    ? "SIGINT"
                                      : number == SIGTERM ? "SIGTERM"
                                                          : "SIGHUP");
    fflush(stdout);
    /* A shell stops its script only if the runner dies of the signal. A container's first process
     * cannot. */
    pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
    raise(number);
    _exit(128 + number);
}

void tc_watch_for_interrupts(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(&watched);
    for (size_t i = 0; i < TC_COUNT(numbers); i++) {
        struct sigaction inherited; /* nohup, for one, asks that a signal be ignored */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&watched, numbers[i]);
    }
    pthread_t thread;
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    if (pthread_create(&thread, NULL, watch, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file sizes is then an error like a full disk */
}
