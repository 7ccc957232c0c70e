/* A map from numbers, such as addresses, to pointers. */
#ifndef TC_DIRECTORY_H
#define TC_DIRECTORY_H

#include <tc/arena.h>

#include <stdint.h>

/* Starts as {arena}. */
typedef struct tc_directory {
    tc_arena *arena;
    struct tc_listing {
        uint64_t key;
        void *item; /* NULL in a free slot */
    } * slots;
    size_t count, capacity;
} tc_directory;

void *tc_directory_get(const tc_directory *directory, uint64_t key); /* NULL if absent */
void tc_directory_put(tc_directory *directory, uint64_t key, const void *item);

#endif
