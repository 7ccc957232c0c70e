#include "cache.h"

#include <string.h>

enum { SLOT_BITS = 12 };

typedef struct slot {
    uint64_t bits[TC_CACHE_OPERANDS];
    int64_t result; /* 1 more than its place, or 0 */
} slot;

struct tc_cache {
    const tc_array *const *operands;
    int count;
    slot slots[1 << SLOT_BITS];
};

tc_cache *tc_cache_for(const tc_array *const *operands, int count, int64_t length,
                       tc_arena *arena) {
    if (length <= 1 << SLOT_BITS)
        return NULL;
    for (int i = 0; i < count; i++)
        if (operands[i]->flags || operands[i]->numbers ||
            tc_parts(tc_type_of(operands[i])->dtype) > 1)
            return NULL;
    tc_cache *cache = TC_NEW(arena, tc_cache, 1);
    cache->operands = operands;
    cache->count = count;
    return cache;
}

int64_t tc_recall(tc_cache *cache, const int64_t *elements, int64_t place) {
    if (!cache)
        return -1;
    slot now = {.result = place + 1};
    uint64_t hash = 0;
    for (int i = 0; i < cache->count; i++) {
        const tc_array *array = cache->operands[i];
        now.bits[i] = tc_get_bits(tc_type_of(array)->dtype, array->tensor.memory,
                                  array->period ? elements[i] % array->period : elements[i]);
        hash = (hash ^ (hash >> 29) ^ now.bits[i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    slot *seen = &cache->slots[hash >> (64 - SLOT_BITS)];
    if (seen->result && memcmp(seen->bits, now.bits, sizeof now.bits) == 0)
        return seen->result - 1;
    *seen = now;
    return -1;
}
