#include "trail.h"

#include <stdlib.h>
#include <string.h>

bool tc_omp_start_trail(tc_omp_trail *trail, int64_t count) {
    if (!trail->keys || count != trail->count) {
        tc_omp_forget_trail(trail);
        trail->keys = malloc(((size_t)count + 1) * (sizeof *trail->keys + sizeof *trail->numbers));
        if (!trail->keys)
            return false;
        trail->numbers = (uint32_t *)(trail->keys + count);
        trail->count = count;
    }
    trail->is_whole = false;
    return true;
}

void tc_omp_forget_trail(tc_omp_trail *trail) {
    free(trail->keys);
    *trail = (tc_omp_trail){0};
}

bool tc_omp_is_on_trail(const tc_omp_trail *trail, const tc_omp_batch *batch) {
    bool follows = trail->is_whole;
    int64_t at = 0;
    for (int32_t s = 0; follows && s < batch->slot_count; at += batch->slots[s++].count) {
        const tc_omp_slot *slot = &batch->slots[s];
        follows = slot->count <= trail->count - at &&
                  (!slot->count || memcmp(slot->keys, trail->keys + at,
                                          (size_t)slot->count * sizeof(uint64_t)) == 0);
    }
    return follows && at == trail->count;
}
