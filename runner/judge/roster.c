#include "judge/roster.h"
#include "judge/process.h"

#include <libgen.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct member {
    pid_t leader;
    char socket_path[sizeof((struct sockaddr_un){0}).sun_path];
    struct member *next;
} member;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static member *members;

void tc_roster_lock(void) {
    pthread_mutex_lock(&lock);
}

void tc_roster_unlock(void) {
    pthread_mutex_unlock(&lock);
}

void tc_roster_add(pid_t leader, const char *socket_path) {
    member *added = malloc(sizeof *added);
    if (!added)
        return; /* it still dies with the runner */
    *added = (member){leader, .next = members};
    snprintf(added->socket_path, sizeof added->socket_path, "%s", socket_path);
    members = added;
}

void tc_roster_remove(pid_t leader) {
    pthread_mutex_lock(&lock);
    member **link = &members;
    while (*link && (*link)->leader != leader)
        link = &(*link)->next;
    member *removed = *link;
    if (removed)
        *link = removed->next;
    pthread_mutex_unlock(&lock);
    free(removed);
}

void tc_roster_end_all(double grace) {
    pthread_mutex_lock(&lock);
    for (const member *m = members; m; m = m->next) {
        kill(m->leader, SIGTERM);
        kill(-m->leader, SIGCONT); /* `bench` stops those that wait for their turn */
    }
    double deadline = tc_now() + grace;
    for (member *m = members; m; m = m->next) {
        while (!tc_has_exited(m->leader) && tc_now() < deadline)
            usleep(5000);
        kill(-m->leader, SIGKILL);
        waitpid(m->leader, NULL, 0);
        if (unlink(m->socket_path) == 0)
            rmdir(dirname(m->socket_path));
    }
}
