/* Where a table's rows lie, and how a key finds its own.
 *
 * Records, each a key and its row, lie densely in chunks that never move. An open-addressing index
 * holds a record's number beside 32 bits of its key's hash, so that a probe rarely touches a record
 * in vain. Those bits also say where probing starts, so growing reads only the old index, in order.
 * It has 8 bytes a slot and is from 53% to 75% full, which is less than half of even the narrowest
 * records. */
#ifndef TC_OMP_STORE_H
#define TC_OMP_STORE_H

#include "engines/machine.h"
#include "pages.h"

#include <stdatomic.h>
#include <string.h>

#define TC_OMP_NO_ROW UINT32_MAX

enum { TC_OMP_KEY_FLOATS = 2, TC_OMP_LOOKAHEAD = 16, TC_OMP_LOOKUP_BLOCK = 256 };

typedef struct tc_omp_store {
    const tc_omp_machine *machine;
    size_t record_floats;
    int chunk_bits;
    float **chunks;
    size_t chunk_count;
    int64_t count;
    int64_t backed;          /* below this number, records need no more pages cleared ahead */
    _Atomic uint64_t *index; /* 0 in a free slot */
    uint64_t slot_count;
} tc_omp_store;

/* Every bit of the key reaches every bit of the hash (the finalizer of SplitMix64). */
static inline uint64_t tc_omp_hash(uint64_t key) {
    key = (key ^ key >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    key = (key ^ key >> 27) * UINT64_C(0x94D049BB133111EB);
    return key ^ key >> 31;
}

static inline float *tc_omp_row(const tc_omp_store *store, uint32_t number) {
    size_t within = number & ((UINT32_C(1) << store->chunk_bits) - 1);
    return store->chunks[number >> store->chunk_bits] + within * store->record_floats +
           TC_OMP_KEY_FLOATS;
}

static inline uint64_t tc_omp_key_of(const float *row) {
    uint64_t key;
    memcpy(&key, row - TC_OMP_KEY_FLOATS, sizeof key);
    return key;
}

static inline uint64_t tc_omp_key(const tc_omp_store *store, uint32_t number) {
    return tc_omp_key_of(tc_omp_row(store, number));
}

/* How many threads `tasks` tasks of `floats` floats each deserve. */
int tc_omp_store_team(const tc_omp_store *store, int64_t tasks, int64_t floats);

tc_omp_store tc_omp_empty_store(const tc_omp_machine *machine, int32_t row_floats);
void tc_omp_free_store(tc_omp_store *store);

/* The row number of each key, or TC_OMP_NO_ROW. The first `floats` of each row are fetched into the
 * cache on the way. Any threads may look up at once. */
void tc_omp_look_up(const tc_omp_store *store, int64_t count, const uint64_t *keys, int32_t floats,
                    uint32_t *numbers);
/* Makes room for `more` rows. No key or row changes, whatever the outcome. */
tc_status tc_omp_reserve(tc_omp_store *store, int64_t more, tc_error *error);
/* Gives each key with TC_OMP_NO_ROW a copy of `fresh`, and its number. Those keys are distinct and
 * not 0, and room for them has been reserved. */
void tc_omp_add_rows(tc_omp_store *store, int64_t count, const uint64_t *keys, uint32_t *numbers,
                     const float *fresh);
/* Deletes the rows whose flag is false, and renumbers the others. */
void tc_omp_keep_rows(tc_omp_store *store, const bool *kept);

#endif
