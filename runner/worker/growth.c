/* A leak in an engine whose memory the runner does not hand out. */
#include "worker/session.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    MAX_STEPS = 1000, /* of a case that is repeated */
    WARM_UP = 4,      /* rounds, in which caches fill */
    ROUNDS = 8,       /* per measurement */
    MEASUREMENTS = 4, /* that must all show growth; a table that doubles shows it in one */
    ATTEMPTS = 2,     /* since a cache that is emptied, or garbage collected, hides a leak once */
    LEAST_LEAK = 64,  /* bytes a round; no node is smaller */
    PROBE_BYTES = 1 << 16,
};

/* glibc counts the free blocks in a thread's cache as in use, and the cache can take hundreds of
 * rounds to fill. A cache that is full weighs the same each time. */
static void fill_thread_cache(void) {
    enum { SMALLEST = 24, LARGEST = 1032, SPACING = 16, BLOCKS = 32 }; /* it holds 7 of a size */
    void *volatile blocks[BLOCKS];
    for (size_t bytes = SMALLEST; bytes <= LARGEST; bytes += SPACING) {
        for (int i = 0; i < BLOCKS; i++)
            blocks[i] = malloc(bytes);
        for (int i = 0; i < BLOCKS; i++)
            free(blocks[i]);
    }
}

/* Found only under AddressSanitizer, which has a heap of its own. */
__attribute__((weak, visibility("default"))) size_t __sanitizer_get_current_allocated_bytes(void);

static int64_t heap_in_use(void) {
    if (__sanitizer_get_current_allocated_bytes)
        return (int64_t)__sanitizer_get_current_allocated_bytes();
    fill_thread_cache();
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

bool tc_can_watch_growth(void) {
    int64_t before = heap_in_use();
    void *volatile probe = malloc(PROBE_BYTES);
    bool shows = heap_in_use() - before >= PROBE_BYTES / 2;
    free(probe);
    return shows;
}

/* False if a round did not get to its end. */
static bool repeat(const tc_session *s, int rounds) {
    bool stopped = false;
    for (int i = 0; i < rounds && !stopped; i++) {
        tc_session round = {.backend = s->backend,
                            .socket = s->socket,
                            .program = s->program,
                            .quiet = true,
                            .owner = TC_NONE};
        round.held = TC_NEW(&round.arena, tc_held *, s->program.values.count);
        tc_execute_eagerly(&round);
        stopped = round.stopped;
        tc_end_session(&round);
        tc_arena_free(&round.arena);
    }
    return !stopped;
}

/* Gives the least growth a round, and stops early if that is no leak. False as for `repeat`. */
static bool measure(const tc_session *s, int64_t *least) {
    *least = INT64_MAX;
    for (int i = 0; i < MEASUREMENTS && *least >= LEAST_LEAK; i++) {
        int64_t before = heap_in_use();
        if (!repeat(s, ROUNDS))
            return false;
        int64_t growth = (heap_in_use() - before) / ROUNDS;
        *least = growth < *least ? growth : *least;
    }
    return true;
}

void tc_watch_growth(tc_session *s) {
    if (s->stopped || s->backend->autograd->observable || !s->program.tests_graph ||
        s->program.step_count > MAX_STEPS)
        return;
    tc_flush(s);
    bool repeatable = repeat(s, WARM_UP);
    int64_t least = 0;
    for (int i = 0; i < ATTEMPTS && repeatable && least < LEAST_LEAK; i++)
        repeatable = measure(s, &least);
    if (!repeatable)
        tc_violate(s, TC_MISUSE, "the case ran once, but not when it was repeated");
    else if (least >= LEAST_LEAK)
        tc_violate(s, TC_GROWTH, "the heap grows by at least %lld bytes each time the case is run",
                   (long long)least);
}
