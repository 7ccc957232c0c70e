#include "groups.h"

#include "store.h"

#include <stdlib.h>
#include <string.h>

/* The groups of one thread, in the order of their first positions. */
typedef struct part {
    int32_t count, position_count;
    int32_t *positions;
    int32_t *group_of;                         /* per entry of `positions` */
    uint64_t *keys;                            /* per group */
    int32_t *sizes;                            /* likewise */
    int32_t earlier_groups, earlier_positions; /* in the parts before it */
    bool failed;
} part;

typedef struct grouping {
    const uint64_t *keys;
    int32_t count;
    uint64_t ignored;
    int parts;
    part *part;
    const tc_omp_groups *groups;
} grouping;

/* Its hash is cheap, since every thread computes it for every key. */
static int32_t select_positions(grouping plan, int64_t number, int32_t *positions) {
    int32_t count = 0;
    for (int32_t i = 0; i < plan.count; i++) { /* no branch, which would mispredict */
        uint64_t mixed = plan.keys[i] * UINT64_C(0x9E3779B97F4A7C15) >> 32;
        positions[count] = i;
        count += (plan.keys[i] != plan.ignored) &
                 ((int64_t)(mixed * (uint64_t)plan.parts >> 32) == number);
    }
    return count;
}

/* A slot holds a group's number plus 1. Each key is first made the next group, and a free slot
 * stands for that one: so whether a key is new, which nothing predicts, takes no branch. */
static int32_t number_groups(const uint64_t *keys, part own, int32_t *slots, size_t mask) {
    for (int32_t i = 0; i < own.position_count; i++)
        own.group_of[i] = (int32_t)(tc_omp_hash(keys[own.positions[i]]) & mask);
    int32_t count = 0;
    for (int32_t i = 0; i < own.position_count; i++) {
        __builtin_prefetch(&slots[own.group_of[tc_omp_min((int64_t)i + TC_OMP_LOOKAHEAD,
                                                          own.position_count - 1)]]);
        const uint64_t key = own.keys[count] = keys[own.positions[i]];
        size_t at = (size_t)own.group_of[i];
        int32_t group;
        for (;; at = (at + 1) & mask) {
            group = slots[at] - 1 + ((count + 1) & -(slots[at] == 0));
            if (own.keys[group] == key)
                break;
        }
        slots[at] = group + 1;
        own.group_of[i] = group;
        count += group == count;
    }
    for (int32_t i = 0; i < own.position_count; i++)
        own.sizes[own.group_of[i]]++;
    return count;
}

static part gather(const grouping *plan, int64_t number) {
    part own = {.positions = malloc(((size_t)plan->count + 1) * sizeof *own.positions)};
    own.position_count = own.positions ? select_positions(*plan, number, own.positions) : 0;
    const size_t room = (size_t)own.position_count + 1;
    size_t slot_count = 2;
    while (slot_count < 2 * room && slot_count <= INT32_MAX)
        slot_count *= 2;
    int32_t *slots = calloc(slot_count, sizeof *slots);
    own.group_of = malloc(room * sizeof *own.group_of);
    own.keys = malloc(room * sizeof *own.keys);
    own.sizes = calloc(room, sizeof *own.sizes);
    own.failed = !own.positions || !slots || !own.group_of || !own.keys || !own.sizes;
    if (!own.failed)
        own.count = number_groups(plan->keys, own, slots, slot_count - 1);
    free(slots);
    return own;
}

static void gather_parts(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const grouping *plan = context;
    for (int64_t number = begin; number < end; number++)
        plan->part[number] = gather(plan, number);
}

/* A counting sort, in which `sizes` become the places that are filled next. */
static void place(part own, tc_omp_groups groups) {
    memcpy(groups.keys + own.earlier_groups, own.keys, (size_t)own.count * sizeof *own.keys);
    for (int32_t group = 0, start = own.earlier_positions; group < own.count; group++) {
        int32_t size = own.sizes[group];
        groups.starts[own.earlier_groups + group] = own.sizes[group] = start;
        start += size;
    }
    for (int32_t i = 0; i < own.position_count; i++)
        groups.positions[own.sizes[own.group_of[i]]++] = own.positions[i];
}

static void place_parts(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const grouping *plan = context;
    for (int64_t number = begin; number < end; number++)
        place(plan->part[number], *plan->groups);
}

/* False if there is no memory. */
static bool join(const grouping *plan, tc_arena *arena, tc_omp_groups *groups) {
    int32_t count = 0, positions = 0;
    for (part *own = plan->part; own < plan->part + plan->parts; own++) {
        if (own->failed)
            return false;
        own->earlier_groups = count;
        own->earlier_positions = positions;
        count += own->count;
        positions += own->position_count;
    }
    *groups = (tc_omp_groups){count, tc_arena_try(arena, (size_t)count * sizeof(uint64_t)),
                              tc_arena_try(arena, ((size_t)count + 1) * sizeof(int32_t)),
                              tc_arena_try(arena, (size_t)positions * sizeof(int32_t))};
    if (!groups->keys || !groups->starts || !groups->positions)
        return false;
    groups->starts[count] = positions;
    tc_omp_share(plan->parts, plan->parts, place_parts, plan);
    return true;
}

tc_status tc_omp_group(const uint64_t *keys, int64_t count, uint64_t ignored, int threads,
                       tc_arena *arena, tc_omp_groups *groups, tc_error *error) {
    if (count > INT32_MAX)
        return tc_fail(error, "a call has at most 2^31 - 1 ids");
    grouping plan = {keys, (int32_t)count, ignored, threads, TC_NEW(arena, part, threads), groups};
    tc_omp_share(threads, threads, gather_parts, &plan);
    bool joined = join(&plan, arena, groups);
    for (const part *own = plan.part; own < plan.part + threads; own++) {
        free(own->positions);
        free(own->group_of);
        free(own->keys);
        free(own->sizes);
    }
    return joined ? TC_OK
                  : tc_fail(error, "there is no memory to group %lld ids", (long long)count);
}
