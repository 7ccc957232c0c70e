#include "worker/pages.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MOST_PAGES = 8, MOST_SPARES = 32 }; /* in a piece that is kept; of each size */

/* A queue, so that what was closed last stays closed for longest. */
typedef struct shelf {
    void *spares[MOST_SPARES];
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

static void *next_spare(size_t bytes) {
    shelf *s = shelf_for(bytes);
    if (s && s->count) {
        void *oldest = s->spares[s->first];
        s->first = (s->first + 1) % MOST_SPARES;
        s->count--;
        return oldest;
    }
    size_t page = tc_page_bytes();
    char *mapping = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return mapping == MAP_FAILED ? NULL : mapping + page;
}

void *tc_take_pages(size_t bytes) {
    void *memory = next_spare(bytes);
    if (!memory || mprotect(memory, bytes, PROT_READ | PROT_WRITE) == 0)
        return memory;
    unmap(memory, bytes);
    return NULL;
}

void tc_close_pages(void *memory, size_t bytes) {
    shelf *s = shelf_for(bytes);
    if (s && s->count < MOST_SPARES && mprotect(memory, bytes, PROT_NONE) == 0)
        s->spares[(s->first + s->count++) % MOST_SPARES] = memory;
    else
        unmap(memory, bytes);
}
