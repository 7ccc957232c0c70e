#include "store.h"

#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 20, LEAST_SLOTS = 16, BLOCK = 64 };
static const uint64_t tag_bits = UINT64_C(0xFFFFFFFF00000000);

uint64_t tc_omp_key(const tc_omp_store *store, uint32_t number) {
    uint64_t key;
    memcpy(&key, tc_omp_row(store, number) - TC_OMP_KEY_FLOATS, sizeof key);
    return key;
}

int tc_omp_store_team(const tc_omp_store *store, int64_t tasks, int64_t floats) {
    enum { FLOATS_PER_MISS = 16 }; /* a task costs a cache miss, however small it is */
    return tc_omp_team_size(&(tc_job){.context = (void *)store->machine}, tasks,
                            tasks * (floats + FLOATS_PER_MISS));
}

tc_omp_store tc_omp_empty_store(const tc_omp_machine *machine, int32_t row_floats) {
    tc_omp_store store = {machine, (size_t)row_floats + TC_OMP_KEY_FLOATS};
    while (store.record_floats * sizeof(float) << store.chunk_bits < CHUNK_BYTES)
        store.chunk_bits++;
    return store;
}

static void free_chunks_from(tc_omp_store *store, size_t first) {
    while (store->chunk_count > first)
        free(store->chunks[--store->chunk_count]);
}

void tc_omp_free_store(tc_omp_store *store) {
    free_chunks_from(store, 0);
    free((void *)store->chunks);
    free((void *)store->index);
}

/* ---- Looking up ---- */

/* The first entry from `*at` on that has this hash's tag, or TC_OMP_NO_ROW at a free slot. */
static uint32_t next_candidate(const tc_omp_store *store, uint64_t hash, uint64_t *at) {
    for (;; ++*at) {
        uint64_t entry =
            atomic_load_explicit(&store->index[*at & store->mask], memory_order_relaxed);
        if (!entry || ((entry ^ hash) & tag_bits) == 0)
            return (uint32_t)entry - 1;
    }
}

/* In three sweeps, so that the misses of each overlap: on the index, on the records, and none. */
static void look_up_block(const tc_omp_store *store, int count, const uint64_t *keys,
                          uint32_t *numbers) {
    uint64_t hashes[BLOCK], places[BLOCK];
    for (int i = 0; i < count; i++) {
        places[i] = hashes[i] = tc_omp_hash(keys[i]);
        __builtin_prefetch((const void *)&store->index[hashes[i] & store->mask]);
    }
    for (int i = 0; i < count; i++) {
        numbers[i] = next_candidate(store, hashes[i], &places[i]);
        if (numbers[i] != TC_OMP_NO_ROW)
            __builtin_prefetch(tc_omp_row(store, numbers[i]) - TC_OMP_KEY_FLOATS);
    }
    for (int i = 0; i < count; i++) {
        while (numbers[i] != TC_OMP_NO_ROW && tc_omp_key(store, numbers[i]) != keys[i]) {
            places[i]++;
            numbers[i] = next_candidate(store, hashes[i], &places[i]);
        }
    }
}

void tc_omp_look_up(const tc_omp_store *store, int64_t count, const uint64_t *keys,
                    uint32_t *numbers) {
    for (int64_t i = 0; i < count && !store->index; i++)
        numbers[i] = TC_OMP_NO_ROW;
    for (int64_t i = 0; i < count && store->index; i += BLOCK)
        look_up_block(store, (int)tc_omp_min(BLOCK, count - i), keys + i, numbers + i);
}

/* ---- Growing ---- */

typedef struct indexing {
    const tc_omp_store *store;
    int64_t first;
} indexing;

/* Threads race for slots. Which of them wins changes no answer. */
static void index_records(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const indexing *plan = context;
    const tc_omp_store *store = plan->store;
    for (int64_t i = plan->first + begin; i < plan->first + end; i++) {
        if (i + TC_OMP_LOOKAHEAD < plan->first + end) {
            uint64_t later = tc_omp_hash(tc_omp_key(store, (uint32_t)(i + TC_OMP_LOOKAHEAD)));
            __builtin_prefetch((const void *)&store->index[later & store->mask], 1);
        }
        uint64_t hash = tc_omp_hash(tc_omp_key(store, (uint32_t)i));
        uint64_t entry = (hash & tag_bits) | (uint64_t)(i + 1);
        for (uint64_t at = hash, nothing = 0; !atomic_compare_exchange_strong_explicit(
                 &store->index[at & store->mask], &nothing, entry, memory_order_relaxed,
                 memory_order_relaxed);
             at++)
            nothing = 0;
    }
}

static void index_from(const tc_omp_store *store, int64_t first) {
    int64_t count = store->count - first;
    tc_omp_share(tc_omp_store_team(store, count, 0), count, index_records,
                 &(indexing){store, first});
}

static size_t chunks_for(const tc_omp_store *store, int64_t count) {
    return (size_t)tc_omp_divide_up(count, INT64_C(1) << store->chunk_bits);
}

static bool reserve_records(tc_omp_store *store, int64_t count) {
    size_t needed = chunks_for(store, count);
    if (needed <= store->chunk_count)
        return true;
    float **chunks = (float **)realloc((void *)store->chunks, needed * sizeof *chunks);
    if (!chunks)
        return false;
    for (store->chunks = chunks; store->chunk_count < needed; store->chunk_count++) {
        chunks[store->chunk_count] =
            malloc(store->record_floats * sizeof(float) << store->chunk_bits);
        if (!chunks[store->chunk_count])
            return false;
    }
    return true;
}

/* The new index takes no memory until it is written, and by then the old one is gone. */
static bool reserve_slots(tc_omp_store *store, int64_t count) {
    uint64_t slots = LEAST_SLOTS;
    while (10 * (uint64_t)count > 7 * slots)
        slots *= 2;
    if (slots <= store->mask + 1)
        return true;
    _Atomic uint64_t *index = calloc(slots, sizeof *index);
    if (!index)
        return false;
    free((void *)store->index);
    store->index = index;
    store->mask = slots - 1;
    index_from(store, 0);
    return true;
}

tc_status tc_omp_add_rows(tc_omp_store *store, int64_t count, const uint64_t *keys,
                          uint32_t *numbers, const float *fresh, tc_error *error) {
    int64_t first = store->count, total = first;
    for (int64_t i = 0; i < count; i++)
        total += numbers[i] == TC_OMP_NO_ROW;
    if (total == first)
        return TC_OK;
    if (total >= TC_OMP_NO_ROW)
        return tc_fail(error, "a table holds at most 2^32 - 2 rows");
    if (!reserve_records(store, total) || !reserve_slots(store, total))
        return tc_fail(error, "there is no memory for a table of %lld rows", (long long)total);
    for (int64_t i = 0; i < count; i++) {
        if (numbers[i] != TC_OMP_NO_ROW)
            continue;
        float *row = tc_omp_row(store, numbers[i] = (uint32_t)store->count++);
        memcpy(row - TC_OMP_KEY_FLOATS, &keys[i], sizeof keys[i]);
        memcpy(row, fresh, (store->record_floats - TC_OMP_KEY_FLOATS) * sizeof *row);
    }
    index_from(store, first);
    return TC_OK;
}

void tc_omp_keep_rows(tc_omp_store *store, const bool *kept) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < store->count; i++)
        if (kept[i])
            memmove(tc_omp_row(store, count++) - TC_OMP_KEY_FLOATS,
                    tc_omp_row(store, i) - TC_OMP_KEY_FLOATS, store->record_floats * sizeof(float));
    if (count == store->count)
        return;
    store->count = count;
    free_chunks_from(store, chunks_for(store, count));
    memset((void *)store->index, 0, (store->mask + 1) * sizeof *store->index);
    index_from(store, 0);
}
