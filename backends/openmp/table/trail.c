#include "trail.h"

#include <stdlib.h>
#include <string.h>

bool tc_omp_prepare_trail(tc_omp_trail *trail, int64_t count) {
    if (count < trail->capacity && count >= trail->capacity / 4)
        return true;
    tc_omp_forget_trail(trail);
    const int64_t capacity = count + count / 8 + 1; /* batches vary in length */
    uint64_t *keys = malloc((size_t)capacity * (2 * sizeof *keys + sizeof *trail->numbers));
    if (keys)
        *trail =
            (tc_omp_trail){0, capacity, keys, (uint32_t *)(keys + 2 * capacity), keys + capacity};
    return keys;
}

void tc_omp_forget_trail(tc_omp_trail *trail) {
    free(trail->keys);
    *trail = (tc_omp_trail){0};
}

/* The first loop is on vectors, and mostly decides. */
static bool misses(const tc_omp_trail *trail, int64_t first, int64_t count) {
    int32_t rowless = 0;
    for (int64_t i = first; i < first + count; i++)
        rowless |= trail->numbers[i] == TC_OMP_NO_ROW;
    bool found = false;
    for (int64_t i = first; i < first + count && rowless; i++)
        found |= (trail->numbers[i] == TC_OMP_NO_ROW) & (trail->keys[i] != 0);
    return found;
}

bool tc_omp_lay_trail(const tc_omp_trail *trail, const tc_omp_store *store, int64_t first,
                      int64_t count, const uint64_t *keys, int32_t floats) {
    memcpy(trail->keys + first, keys, (size_t)count * sizeof *keys);
    tc_omp_look_up(store, count, keys, floats, trail->numbers + first);
    return misses(trail, first, count);
}

bool tc_omp_is_on_trail(const tc_omp_trail *trail, int64_t first, int64_t count,
                        const uint64_t *keys) {
    return first + count <= trail->count &&
           memcmp(trail->keys + first, keys, (size_t)count * sizeof *keys) == 0 &&
           !misses(trail, first, count);
}
