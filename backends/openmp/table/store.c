#include "store.h"

#include <stdlib.h>
#include <string.h>

/* A chunk is many huge pages, since what is left over at its end lies on small ones. */
enum { CHUNK_BYTES = 16 * TC_OMP_HUGE_PAGE_BYTES, LEAST_SLOTS = 512 };
enum { USUAL_PROBES = 6 }; /* few searches take more */
static const uint64_t tag_bits = UINT64_C(0xFFFFFFFF00000000);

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

/* Where probing starts: the tag of a hash or of an entry, scaled to the index. */
static uint64_t home_slot(const tc_omp_store *store, uint64_t tagged) {
    return (uint64_t)((unsigned __int128)(tagged & tag_bits) * store->slot_count >> 64);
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
                            (size_t)(TC_OMP_KEY_FLOATS + floats) * sizeof(float), false);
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

/* Threads race for slots. Which of them wins changes no answer. */
static inline void enter(const tc_omp_store *store, uint64_t entry) {
    for (uint64_t at = home_slot(store, entry);; at = next_slot(store, at)) {
        uint64_t seen = atomic_load_explicit(&store->index[at], memory_order_relaxed);
        if (!seen &&
            atomic_compare_exchange_strong_explicit(&store->index[at], &seen, entry,
                                                    memory_order_relaxed, memory_order_relaxed))
            return;
    }
}

static void index_records(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const indexing *plan = context;
    const tc_omp_store *store = plan->store;
    for (int64_t first = plan->first + begin; first < plan->first + end;
         first += TC_OMP_LOOKUP_BLOCK) {
        uint64_t entries[TC_OMP_LOOKUP_BLOCK];
        const int64_t count = tc_omp_min(TC_OMP_LOOKUP_BLOCK, plan->first + end - first);
        for (int64_t i = 0; i < count; i++) {
            const uint64_t hash = tc_omp_hash(tc_omp_key(store, (uint32_t)(first + i)));
            entries[i] = (hash & tag_bits) | (uint64_t)(first + i + 1);
            tc_omp_prefetch_line((const char *)&store->index[home_slot(store, hash)], true);
        }
        for (int64_t i = 0; i < count; i++)
            enter(store, entries[i]);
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

/* Gives `store` an empty index that `count` rows fill by 8/15. Its pages take no memory until they
 * are written, and the old ones can go one by one; calloc and free promise neither. */
static bool map_index(tc_omp_store *store, int64_t count) {
    store->slot_count = (uint64_t)tc_omp_max(LEAST_SLOTS, 15 * count / 8);
    store->index = tc_omp_map_pages(store->slot_count * sizeof *store->index, 0);
    return store->index;
}

typedef struct moving {
    const tc_omp_store *to, *from;
} moving;

/* Each thread holds a page or two of both indexes at once, which must be little beside the rest. */
enum { PAGE_SLOTS = TC_OMP_HUGE_PAGE_BYTES / sizeof(uint64_t), PAGES_PER_THREAD = 4 };

/* A task is a huge page of the old index, which is given back as soon as it is read. */
static void move_entries(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const tc_omp_store to = *((const moving *)context)->to, from = *((const moving *)context)->from;
    for (int64_t page = begin; page < end; page++) {
        _Atomic uint64_t *slots = from.index + page * PAGE_SLOTS;
        const int64_t count = tc_omp_min(PAGE_SLOTS, (int64_t)from.slot_count - page * PAGE_SLOTS);
        for (int64_t i = 0; i < count; i++) {
            const uint64_t entry = atomic_load_explicit(&slots[i], memory_order_relaxed);
            if (entry)
                enter(&to, entry);
        }
        tc_omp_trim_pages((void *)slots, (size_t)count * sizeof *slots, 0);
    }
}

static bool grow_index(tc_omp_store *store, int64_t count) {
    tc_omp_store grown = *store;
    if (!map_index(&grown, count))
        return false;
    const int64_t pages = tc_omp_divide_up((int64_t)store->slot_count, PAGE_SLOTS);
    tc_omp_share(tc_omp_store_team(store, pages / PAGES_PER_THREAD, PAGE_SLOTS), pages,
                 move_entries, &(moving){&grown, store});
    free_index(store);
    *store = grown;
    return true;
}

tc_status tc_omp_reserve(tc_omp_store *store, int64_t more, tc_error *error) {
    int64_t total = store->count + more;
    if (total >= TC_OMP_NO_ROW)
        return tc_fail(error, "a table holds at most 2^32 - 2 rows");
    bool is_crowded = 4 * (uint64_t)total > 3 * store->slot_count;
    if (reserve_records(store, total) && (!is_crowded || grow_index(store, total)))
        return TC_OK;
    free_chunks_from(store, chunks_for(store, store->count));
    return tc_fail(error, "there is no memory for a table of %lld rows", (long long)total);
}

static int64_t records_per_page(const tc_omp_store *store) {
    return TC_OMP_HUGE_PAGE_BYTES / (int64_t)(store->record_floats * sizeof(float));
}

static void touch_pages(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const tc_omp_store *store = context;
    for (int64_t page = begin; page < end; page++)
        *tc_omp_row(store, (uint32_t)(store->count + (page + 1) * records_per_page(store))) = 0;
}

/* Clearing a new huge page takes longer than filling it, so each thread clears one, ahead of the
 * rows that need them. That adds at most two pages, or 1/16 of the records. */
static void back_records(tc_omp_store *store) {
    const int64_t count = store->count, step = records_per_page(store);
    const int64_t mapped =
        tc_omp_min((int64_t)store->chunk_count << store->chunk_bits, TC_OMP_NO_ROW);
    const int64_t allowed = tc_omp_max(count / 16, tc_omp_min(count, 2 * step));
    const int64_t pages =
        tc_omp_min(store->machine->threads, tc_omp_min(allowed, mapped - 1 - count) / step);
    if (pages > 1)
        tc_omp_share((int)pages, pages, touch_pages, store);
    store->backed = count + step * tc_omp_max(1, pages);
}

void tc_omp_add_rows(tc_omp_store *store, int64_t count, const uint64_t *keys, uint32_t *numbers,
                     const float *fresh) {
    int64_t first = store->count;
    for (int64_t i = 0; i < count; i++) {
        if (numbers[i] != TC_OMP_NO_ROW)
            continue;
        if (store->count >= store->backed)
            back_records(store);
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
    store->count = store->backed = count;
    free_chunks_from(store, chunks_for(store, count));
    size_t in_last = count & ((UINT32_C(1) << store->chunk_bits) - 1);
    if (in_last)
        tc_omp_trim_pages(store->chunks[store->chunk_count - 1], chunk_bytes(store),
                          in_last * store->record_floats * sizeof(float));
    tc_omp_store shrunk = *store;
    if (map_index(&shrunk, count)) {
        free_index(store);
        *store = shrunk;
    } else {
        memset((void *)store->index, 0, store->slot_count * sizeof *store->index);
    }
    index_from(store, 0);
}
