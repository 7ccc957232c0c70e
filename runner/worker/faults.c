#include "worker/session.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static tc_session *watched;
static struct sigaction earlier;
static size_t page_bytes;

/* Several of the backend's threads may fault at once. */
static void take_turn(void) {
    static char taken;
    while (__atomic_test_and_set(&taken, __ATOMIC_SEQ_CST))
        pause();
}

/* Only calls that are safe in a signal handler. */
static void report(tc_session *s, const char *what, const char *label) {
    take_turn();
    tc_flush(s);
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
    for (size_t i = 0; info->si_code > 0 && i < watched->block_count; i++) {
        const tc_block *block = watched->blocks[i];
        if (block->freed && address - (uintptr_t)block->memory < block->bytes) {
            take_turn();
            tc_accuse(watched, TC_USED_AFTER_FREE, block->allocation);
            _exit(1);
        }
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
