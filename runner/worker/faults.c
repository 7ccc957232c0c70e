#include "worker/session.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static tc_session *watched;
static struct sigaction earlier;
static size_t page_bytes;

/* Only calls that are safe in a signal handler. Everything before this step has been flushed. */
static void report(const tc_session *s, const char *what, const char *label) {
    static char taken; /* several of the backend's threads may fault at once */
    while (__atomic_test_and_set(&taken, __ATOMIC_SEQ_CST))
        pause();
    tc_event event = {.kind = TC_EVENT_VIOLATION,
                      .step = s->step,
                      .index = TC_OVERRUN,
                      .bytes = strlen(what) + strlen(label)};
    tc_send_all(s->socket, &event, sizeof event);
    tc_send_all(s->socket, what, strlen(what));
    tc_send_all(s->socket, label, strlen(label));
    _exit(1);
}

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)context;
    uintptr_t address = (uintptr_t)info->si_addr;
    for (size_t i = 0; info->si_code > 0 && i < watched->storage_count; i++) {
        const tc_storage *storage = watched->storages[i];
        uintptr_t start = (uintptr_t)storage->memory;
        if (storage->place == TC_IN_PAGES && start - address - 1 < page_bytes)
            report(watched, "read or wrote before the start of ", storage->label);
        if (storage->place == TC_IN_PAGES && address - (start + storage->bytes) < page_bytes)
            report(watched, "read or wrote past the end of ", storage->label);
    }
    /* Not ours. A real fault comes again on return, to whoever handled it before. */
    sigaction(signal, &earlier, NULL);
    if (info->si_code <= 0)
        raise(signal);
}

void tc_watch_faults(tc_session *s) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    if (s) {
        watched = s;
        sigaction(SIGSEGV, &action, &earlier);
    } else {
        sigaction(SIGSEGV, &earlier, NULL);
        watched = NULL;
    }
}
