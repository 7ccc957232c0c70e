#include "worker/pages.h"

#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_PAGES = 8, MOST_SPARES = 32 }; /* in a piece that is kept; of each size */

typedef struct spare {
    void *memory;
    bool is_open;
} spare;

/* A queue, so that what was closed last stays closed for longest. */
typedef struct shelf {
    spare spares[MOST_SPARES];
    int first, count;
} shelf;

size_t tc_page_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static shelf *shelf_for(size_t bytes) {
    static shelf shelves[MOST_PAGES + 1];
    size_t pages = bytes / tc_page_bytes();
    return pages <= MOST_PAGES ? &shelves[pages] : NULL;
}

static void unmap(void *memory, size_t bytes) {
    munmap((char *)memory - tc_page_bytes(), bytes + 2 * tc_page_bytes());
}

static spare next_spare(size_t bytes) {
    shelf *s = shelf_for(bytes);
    if (s && s->count) {
        spare oldest = s->spares[s->first];
        s->first = (s->first + 1) % MOST_SPARES;
        s->count--;
        return oldest;
    }
    size_t page = tc_page_bytes();
    char *mapping = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (spare){mapping == MAP_FAILED ? NULL : mapping + page};
}

void *tc_take_pages(size_t bytes) {
    spare next = next_spare(bytes);
    if (!next.memory || next.is_open || mprotect(next.memory, bytes, PROT_READ | PROT_WRITE) == 0)
        return next.memory;
    unmap(next.memory, bytes);
    return NULL;
}

static void shelve(spare piece, size_t bytes) {
    shelf *s = shelf_for(bytes);
    if (s && s->count < MOST_SPARES &&
        (piece.is_open || mprotect(piece.memory, bytes, PROT_NONE) == 0))
        s->spares[(s->first + s->count++) % MOST_SPARES] = piece;
    else
        unmap(piece.memory, bytes);
}

void tc_close_pages(void *memory, size_t bytes) {
    shelve((spare){memory, false}, bytes);
}

void tc_leave_pages(void *memory, size_t bytes) {
    shelve((spare){memory, true}, bytes);
}
