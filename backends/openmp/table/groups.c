#include "groups.h"

#include "store.h"

#include <stdlib.h>
#include <string.h>

/* The groups of one thread. */
typedef struct part {
    int32_t count;
    uint64_t *keys;
    int32_t *first;
    bool failed;
} part;

typedef struct grouping {
    const uint64_t *keys;
    int32_t count;
    uint64_t ignored;
    int parts;
    part *part;
    int32_t *next;
} grouping;

/* A cheap hash, since every thread computes it for every key. */
static bool belongs(const grouping *plan, uint64_t key, int64_t part_number) {
    uint64_t mixed = key * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    return key != plan->ignored && (int64_t)(mixed * (uint64_t)plan->parts >> 32) == part_number;
}

static void gather(const grouping *plan, const int32_t *positions, int32_t count, int32_t *slots,
                   size_t mask, part *own) {
    for (int32_t i = count - 1; i >= 0; i--) {
        uint64_t key = plan->keys[positions[i]];
        size_t at = tc_omp_hash(key) & mask;
        while (slots[at] && own->keys[slots[at] - 1] != key)
            at = (at + 1) & mask;
        if (!slots[at]) {
            own->keys[own->count] = key;
            own->first[own->count] = TC_OMP_LAST;
            slots[at] = ++own->count;
        }
        plan->next[positions[i]] = own->first[slots[at] - 1];
        own->first[slots[at] - 1] = positions[i];
    }
}

static void group_part(const grouping *plan, int64_t number) {
    part own = {0};
    int32_t *positions = malloc(((size_t)plan->count + 1) * sizeof *positions);
    int32_t count = 0;
    for (int32_t i = 0; positions && i < plan->count; i++) { /* no branch, which would mispredict */
        positions[count] = i;
        count += belongs(plan, plan->keys[i], number);
    }
    size_t slot_count = 2;
    while (slot_count < 2 * (size_t)count)
        slot_count *= 2;
    int32_t *slots = calloc(slot_count, sizeof *slots);
    own.keys = malloc(((size_t)count + 1) * sizeof *own.keys);
    own.first = malloc(((size_t)count + 1) * sizeof *own.first);
    own.failed = !positions || !slots || !own.keys || !own.first;
    if (!own.failed)
        gather(plan, positions, count, slots, slot_count - 1, &own);
    plan->part[number] = own;
    free(positions);
    free(slots);
}

static void group_parts(const void *plan, int64_t begin, int64_t end, int thread) {
    (void)thread;
    for (int64_t number = begin; number < end; number++)
        group_part(plan, number);
}

static tc_status no_memory(int64_t count, tc_error *error) {
    return tc_fail(error, "there is no memory to group %lld ids", (long long)count);
}

tc_status tc_omp_group(const uint64_t *keys, int64_t count, uint64_t ignored, int threads,
                       tc_arena *arena, tc_omp_groups *groups, tc_error *error) {
    if (count > INT32_MAX)
        return tc_fail(error, "a call has at most 2^31 - 1 ids");
    *groups = (tc_omp_groups){0, tc_arena_try(arena, (size_t)count * sizeof(uint64_t)),
                              tc_arena_try(arena, (size_t)count * sizeof(int32_t)),
                              tc_arena_try(arena, (size_t)count * sizeof(int32_t))};
    if (!groups->keys || !groups->first || !groups->next)
        return no_memory(count, error);
    grouping plan = {keys,        (int32_t)count, ignored, threads, TC_NEW(arena, part, threads),
                     groups->next};
    tc_omp_share(threads, threads, group_parts, &plan);
    bool failed = false;
    for (const part *own = plan.part; own < plan.part + threads; own++) {
        failed |= own->failed;
        if (!failed) {
            memcpy(groups->keys + groups->count, own->keys, (size_t)own->count * sizeof(uint64_t));
            memcpy(groups->first + groups->count, own->first, (size_t)own->count * sizeof(int32_t));
            groups->count += own->count;
        }
        free(own->keys);
        free(own->first);
    }
    return failed ? no_memory(count, error) : TC_OK;
}
