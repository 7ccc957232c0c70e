#include "program/directory.h"

static struct tc_listing *listing_for(const tc_directory *directory, uint64_t key) {
    size_t mask = directory->capacity - 1;
    size_t at = (size_t)((key * UINT64_C(0x9E3779B97F4A7C15)) >> 32) & mask;
    while (directory->slots[at].item && directory->slots[at].key != key)
        at = (at + 1) & mask;
    return &directory->slots[at];
}

void *tc_directory_get(const tc_directory *directory, uint64_t key) {
    return directory->count ? listing_for(directory, key)->item : NULL;
}

void tc_directory_put(tc_directory *directory, uint64_t key, const void *item) {
    if (2 * directory->count >= directory->capacity) {
        tc_directory old = *directory;
        directory->capacity = old.capacity ? 2 * old.capacity : 32;
        directory->slots = TC_NEW(directory->arena, struct tc_listing, directory->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i].item)
                *listing_for(directory, old.slots[i].key) = old.slots[i];
    }
    struct tc_listing *listing = listing_for(directory, key);
    directory->count += !listing->item;
    *listing = (struct tc_listing){key, (void *)item};
}
