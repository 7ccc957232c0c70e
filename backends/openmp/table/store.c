#include "store.h"

#include <stdlib.h>
#include <string.h>

/* A chunk is many huge pages, since what is left over at its end lies on small ones. */
enum { CHUNK_BYTES = 16 * TC_OMP_HUGE_PAGE_BYTES, LEAST_SLOTS = 512 };
enum { USUAL_PROBES = 6 }; /* few searches take more */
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

static size_t chunk_bytes(const tc_omp_store *store) {
    return store->record_floats * sizeof(float) << store->chunk_bits;
}

tc_omp_store tc_omp_empty_store(const tc_omp_machine *machine, int32_t row_floats) {
    tc_omp_store store = {machine, (size_t)row_floats + TC_OMP_KEY_FLOATS};
    while (chunk_bytes(&store) < CHUNK_BYTES)
        store.chunk_bits++;
    return store;
}

static void free_chunks_from(tc_omp_store *store, size_t first) {
    while (store->chunk_count > first)
        tc_omp_unmap_pages(store->chunks[--store->chunk_count], chunk_bytes(store));
}

static void free_index(const tc_omp_store *store) {
    tc_omp_unmap_pages((void *)store->index, store->slot_count * sizeof *store->index);
}

void tc_omp_free_store(tc_omp_store *store) {
    free_chunks_from(store, 0);
    free((void *)store->chunks);
    free_index(store);
}

/* ---- Looking up ---- */

/* Where probing starts: the half of the hash that is not the tag, scaled to the index. */
static uint64_t home_slot(const tc_omp_store *store, uint64_t hash) {
    return (uint64_t)((unsigned __int128)(hash << 32 | hash >> 32) * store->slot_count >> 64);
}

static uint64_t next_slot(const tc_omp_store *store, uint64_t at) {
    return at + 1 < store->slot_count ? at + 1 : 0;
}

/* The first entry from `*at` on that has this hash's tag, or TC_OMP_NO_ROW at a free slot. */
static uint32_t next_candidate(const tc_omp_store *store, uint64_t hash, uint64_t *at) {
    for (;; *at = next_slot(store, *at)) {
        uint64_t entry = atomic_load_explicit(&store->index[*at], memory_order_relaxed);
        if (!entry || ((entry ^ hash) & tag_bits) == 0)
            return (uint32_t)entry - 1;
    }
}

/* In three sweeps, so that the misses of each overlap: on the index, on the records, and none. */
static void look_up_block(const tc_omp_store *store, int count, const uint64_t *keys,
                          int32_t floats, uint32_t *numbers) {
    uint64_t hashes[TC_OMP_LOOKUP_BLOCK], places[TC_OMP_LOOKUP_BLOCK];
    for (int i = 0; i < count; i++) {
        hashes[i] = tc_omp_hash(keys[i]);
        places[i] = home_slot(store, hashes[i]);
        uint64_t last = places[i] + USUAL_PROBES - 1;
        __builtin_prefetch((const void *)&store->index[places[i]]);
        __builtin_prefetch((const void *)&store->index[last < store->slot_count ? last : 0]);
    }
    for (int i = 0; i < count; i++) {
        numbers[i] = next_candidate(store, hashes[i], &places[i]);
        if (numbers[i] != TC_OMP_NO_ROW)
            tc_omp_prefetch(tc_omp_row(store, numbers[i]) - TC_OMP_KEY_FLOATS,
                            (size_t)(TC_OMP_KEY_FLOATS + floats) * sizeof(float));
    }
    for (int i = 0; i < count; i++) {
        while (numbers[i] != TC_OMP_NO_ROW && tc_omp_key(store, numbers[i]) != keys[i]) {
            places[i] = next_slot(store, places[i]);
            numbers[i] = next_candidate(store, hashes[i], &places[i]);
        }
    }
}

void tc_omp_look_up(const tc_omp_store *store, int64_t count, const uint64_t *keys, int32_t floats,
                    uint32_t *numbers) {
    const tc_omp_store fixed = *store; /* which no write to `numbers` can change */
    for (int64_t i = 0; i < count && !fixed.index; i++)
        numbers[i] = TC_OMP_NO_ROW;
    for (int64_t i = 0; i < count && fixed.index; i += TC_OMP_LOOKUP_BLOCK)
        look_up_block(&fixed, (int)tc_omp_min(TC_OMP_LOOKUP_BLOCK, count - i), keys + i, floats,
                      numbers + i);
}

/* ---- Growing ---- */

typedef struct indexing {
    const tc_omp_store *store;
    int64_t first;
} indexing;

static bool claim(_Atomic uint64_t *slot, uint64_t entry) {
    uint64_t nothing = 0;
    return atomic_compare_exchange_strong_explicit(slot, &nothing, entry, memory_order_relaxed,
                                                   memory_order_relaxed);
}

/* Threads race for slots. Which of them wins changes no answer. */
static void index_records(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const indexing *plan = context;
    const tc_omp_store *store = plan->store;
    for (int64_t i = plan->first + begin; i < plan->first + end; i++) {
        if (i + TC_OMP_LOOKAHEAD < plan->first + end) {
            uint64_t later = tc_omp_hash(tc_omp_key(store, (uint32_t)(i + TC_OMP_LOOKAHEAD)));
            __builtin_prefetch((const void *)&store->index[home_slot(store, later)], 1);
        }
        uint64_t hash = tc_omp_hash(tc_omp_key(store, (uint32_t)i));
        uint64_t entry = (hash & tag_bits) | (uint64_t)(i + 1);
        uint64_t at = home_slot(store, hash);
        while (!claim(&store->index[at], entry))
            at = next_slot(store, at);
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
        size_t small_bytes = store->chunk_count ? 0 : TC_OMP_HUGE_PAGE_BYTES; /* for small tables */
        chunks[store->chunk_count] = tc_omp_map_pages(chunk_bytes(store), small_bytes);
        if (!chunks[store->chunk_count])
            return false;
    }
    return true;
}

/* An index that `count` rows fill by 8/15. Its pages take no memory until they are written, and by
 * then the old ones are gone; calloc and free promise neither. */
static bool replace_index(tc_omp_store *store, int64_t count) {
    uint64_t slot_count = (uint64_t)tc_omp_max(LEAST_SLOTS, 15 * count / 8);
    void *index = tc_omp_map_pages(slot_count * sizeof *store->index, 0);
    if (!index)
        return false;
    free_index(store);
    store->index = index;
    store->slot_count = slot_count;
    index_from(store, 0);
    return true;
}

tc_status tc_omp_reserve(tc_omp_store *store, int64_t more, tc_error *error) {
    int64_t total = store->count + more;
    if (total >= TC_OMP_NO_ROW)
        return tc_fail(error, "a table holds at most 2^32 - 2 rows");
    bool is_crowded = 4 * (uint64_t)total > 3 * store->slot_count;
    if (reserve_records(store, total) && (!is_crowded || replace_index(store, total)))
        return TC_OK;
    free_chunks_from(store, chunks_for(store, store->count));
    return tc_fail(error, "there is no memory for a table of %lld rows", (long long)total);
}

void tc_omp_add_rows(tc_omp_store *store, int64_t count, const uint64_t *keys, uint32_t *numbers,
                     const float *fresh) {
    int64_t first = store->count;
    for (int64_t i = 0; i < count; i++) {
        if (numbers[i] != TC_OMP_NO_ROW)
            continue;
        float *row = tc_omp_row(store, numbers[i] = (uint32_t)store->count++);
        memcpy(row - TC_OMP_KEY_FLOATS, &keys[i], sizeof keys[i]);
        memcpy(row, fresh, (store->record_floats - TC_OMP_KEY_FLOATS) * sizeof *row);
    }
    index_from(store, first);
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
    size_t in_last = count & ((UINT32_C(1) << store->chunk_bits) - 1);
    if (in_last)
        tc_omp_trim_pages(store->chunks[store->chunk_count - 1], chunk_bytes(store),
                          in_last * store->record_floats * sizeof(float));
    if (!replace_index(store, count)) {
        memset((void *)store->index, 0, store->slot_count * sizeof *store->index);
        index_from(store, 0);
    }
}
