#include "table.h"

#include "groups.h"
#include "optimizer.h"
#include "store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 256, LINE_FLOATS = 16 };

struct tc_omp_table {
    tc_table_config config;
    tc_row_layout layout;
    tc_omp_store store;
    float fresh[]; /* a new row */
};

tc_omp_table *tc_omp_table_new(const tc_omp_machine *machine, const tc_table_config *config) {
    tc_row_layout layout = tc_row_layout_of(config);
    tc_omp_table *table = malloc(sizeof *table + (size_t)layout.width * sizeof(float));
    if (table) {
        *table = (tc_omp_table){*config, layout, tc_omp_empty_store(machine, layout.width)};
        tc_new_row(config, table->fresh);
    }
    return table;
}

void tc_omp_table_free(tc_omp_table *table) {
    tc_omp_free_store(&table->store);
    free(table);
}

static void prefetch_row(const tc_omp_table *table, uint32_t number, int32_t floats) {
    for (int32_t i = 0; number != TC_OMP_NO_ROW && i < floats + LINE_FLOATS - 1 && i < BLOCK;
         i += LINE_FLOATS)
        __builtin_prefetch(tc_omp_row(&table->store, number) + tc_omp_min(i, floats - 1));
}

/* One call, with the ids of all its slots in a row. */
typedef struct request {
    tc_omp_table *table;
    const tc_omp_batch *batch;
    tc_arena arena;
    tc_error *error;
    int64_t count;
    int threads;
    uint64_t *keys;
    int32_t *slot_of;      /* per id */
    int64_t *starts;       /* per slot: its first id */
    tc_omp_groups groups;  /* of equal keys */
    const uint64_t *asked; /* the keys that are looked up */
    uint32_t *numbers;     /* and their rows */
    double *sums;          /* per thread: room for the widest slot */
    float *merged;         /* likewise */
    size_t room;
} request;

static tc_status no_memory(const request *r) {
    return tc_fail(r->error, "there is no memory for %" PRId64 " ids", r->count);
}

static tc_status line_up(request *r) {
    const tc_omp_batch *batch = r->batch;
    r->starts = TC_NEW(&r->arena, int64_t, batch->slot_count);
    for (int32_t s = 0; s < batch->slot_count; r->count += batch->slots[s++].count)
        r->starts[s] = r->count;
    r->threads = tc_omp_store_team(&r->table->store, r->count, r->table->config.embedx_dim);
    r->keys = tc_arena_try(&r->arena, (size_t)r->count * sizeof *r->keys);
    r->slot_of = tc_arena_try(&r->arena, (size_t)r->count * sizeof *r->slot_of);
    r->numbers = tc_arena_try(&r->arena, (size_t)r->count * sizeof *r->numbers);
    if (!r->keys || !r->slot_of || !r->numbers)
        return no_memory(r);
    for (int32_t s = 0; s < batch->slot_count; s++) {
        for (int64_t i = 0; i < batch->slots[s].count; i++) {
            r->keys[r->starts[s] + i] = batch->slots[s].keys[i];
            r->slot_of[r->starts[s] + i] = s;
        }
    }
    return TC_OK;
}

static const tc_omp_slot *slot_at(const request *r, int64_t id) {
    return &r->batch->slots[r->slot_of[id]];
}

static float *values_at(const request *r, int64_t id) {
    return slot_at(r, id)->values + (id - r->starts[r->slot_of[id]]) * slot_at(r, id)->size;
}

static void look_up(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const request *r = context;
    tc_omp_look_up(&r->table->store, end - begin, r->asked + begin, r->numbers + begin);
}

/* Rule S4. Groups the keys, and finds each group's row. */
static tc_status find_rows(request *r) {
    tc_omp_table *table = r->table;
    TC_TRY(tc_omp_group(r->keys, r->count, 0, r->threads, &r->arena, &r->groups, r->error));
    r->asked = r->groups.keys;
    tc_omp_share(r->threads, r->groups.count, look_up, r);
    if (table->config.missing_key == TC_MISSING_IS_INSERTED)
        return tc_omp_add_rows(&table->store, r->groups.count, r->asked, r->numbers, table->fresh,
                               r->error);
    for (int64_t i = 0; i < r->groups.count && table->config.missing_key == TC_MISSING_IS_ERROR;
         i++) {
        if (r->numbers[i] == TC_OMP_NO_ROW) {
            tc_error_printf(r->error, "the key %" PRIu64 " has no row", r->asked[i]);
            return TC_INVALID;
        }
    }
    return TC_OK;
}

/* ---- Pull ---- */

static void copy_out(const float *row, int32_t size, float *to) {
    int32_t copied = 0;
    if (row) {
        copied = row[TC_ROW_HAS_EMBEDX] != 0 ? size : TC_SLOT_EMBEDX;
        memcpy(to, row + TC_ROW_SHOW, 2 * sizeof *to);
        memcpy(to + TC_SLOT_EMBED_W, row + TC_ROW_EMBED_W,
               (size_t)(copied - TC_SLOT_EMBED_W) * sizeof *to);
    }
    if (copied < size)
        memset(to + copied, 0, (size_t)(size - copied) * sizeof *to);
}

/* Leaves in `keys` only those that have no row. */
static void pull_ids(const void *context, int64_t begin, int64_t end, int thread) {
    const request *r = context;
    for (int64_t block = begin; block < end; block += BLOCK) {
        int64_t stop = tc_omp_min(block + BLOCK, end);
        look_up(r, block, stop, thread);
        for (int64_t id = block; id < stop; id++) {
            if (id + TC_OMP_LOOKAHEAD < stop)
                prefetch_row(r->table, r->numbers[id + TC_OMP_LOOKAHEAD],
                             r->table->layout.embed_state);
            bool found = r->numbers[id] != TC_OMP_NO_ROW;
            copy_out(found ? tc_omp_row(&r->table->store, r->numbers[id]) : NULL,
                     slot_at(r, id)->size, values_at(r, id));
            r->keys[id] = found ? 0 : r->keys[id];
        }
    }
}

/* A new row pulls zeros, so the missing keys can wait until the end. */
static tc_status pull(request *r) {
    TC_TRY(line_up(r));
    r->asked = r->keys;
    tc_omp_share(r->threads, r->count, pull_ids, r);
    uint64_t missing = 0;
    for (int64_t id = 0; id < r->count; id++)
        missing |= r->keys[id];
    return missing && r->table->config.missing_key != TC_MISSING_IS_ZEROS ? find_rows(r) : TC_OK;
}

/* ---- Push ---- */

/* Rules S5 and S6: summed in float64, in the order of the ids, and then scaled. */
static void merge(const request *r, int32_t first, int32_t size, double *sums, float *merged) {
    memset(sums, 0, (size_t)size * sizeof *sums);
    for (int32_t id = first; id != TC_OMP_LAST; id = r->groups.next[id]) {
        const float *values = values_at(r, id);
        for (int64_t i = 0, columns = tc_omp_min(size, slot_at(r, id)->size); i < columns; i++)
            sums[i] += values[i];
    }
    merged[TC_SLOT_SHOW] = (float)sums[TC_SLOT_SHOW];
    merged[TC_SLOT_CLICK] = (float)sums[TC_SLOT_CLICK];
    for (int32_t i = TC_SLOT_EMBED_W; i < size; i++)
        merged[i] = (float)(sums[i] * -(double)r->batch->size);
}

static void push_groups(const void *context, int64_t begin, int64_t end, int thread) {
    const request *r = context;
    const tc_omp_table *table = r->table;
    float *merged = r->merged + (size_t)thread * r->room;
    for (int64_t group = begin; group < end; group++) {
        if (group + TC_OMP_LOOKAHEAD < end) {
            prefetch_row(table, r->numbers[group + TC_OMP_LOOKAHEAD], table->layout.width);
            __builtin_prefetch(values_at(r, r->groups.first[group + TC_OMP_LOOKAHEAD]));
        }
        if (r->numbers[group] == TC_OMP_NO_ROW)
            continue;
        int32_t first = r->groups.first[group];
        int32_t size = slot_at(r, first)->size;
        merge(r, first, size, r->sums + (size_t)thread * r->room, merged);
        tc_omp_update_row(&table->config, table->layout, table->fresh, r->groups.keys[group],
                          r->slot_of[first], merged, size,
                          tc_omp_row(&table->store, r->numbers[group]));
    }
}

static tc_status push(request *r) {
    TC_TRY(line_up(r));
    TC_TRY(find_rows(r));
    /* A spare cache line keeps the threads' sums apart. */
    r->room = (size_t)r->table->config.embedx_dim + TC_SLOT_EMBEDX + LINE_FLOATS;
    r->sums = TC_NEW(&r->arena, double, (size_t)r->threads * r->room);
    r->merged = TC_NEW(&r->arena, float, (size_t)r->threads * r->room);
    tc_omp_share(r->threads, r->groups.count, push_groups, r);
    return TC_OK;
}

static tc_status serve(tc_status (*work)(request *), request r) {
    tc_status status = work(&r);
    tc_arena_free(&r.arena);
    return status;
}

tc_status tc_omp_pull(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error) {
    return serve(pull, (request){table, batch, .error = error});
}

tc_status tc_omp_push(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error) {
    return serve(push, (request){table, batch, .error = error});
}

/* ---- Keeping the table ---- */

tc_status tc_omp_import(tc_omp_table *table, int64_t count, const uint64_t *keys, const float *rows,
                        tc_error *error) {
    request r = {table, .error = error, .count = count, .asked = keys};
    size_t width = (size_t)table->layout.width;
    r.numbers = malloc(((size_t)count + 1) * sizeof *r.numbers);
    if (!r.numbers)
        return no_memory(&r);
    tc_omp_share(tc_omp_store_team(&table->store, count, 0), count, look_up, &r);
    tc_status status = tc_omp_add_rows(&table->store, count, keys, r.numbers, table->fresh, error);
    for (int64_t i = 0; i < count && rows && status == TC_OK; i++)
        memcpy(tc_omp_row(&table->store, r.numbers[i]), rows + (size_t)i * width,
               width * sizeof *rows);
    free(r.numbers);
    return status;
}

int64_t tc_omp_row_count(const tc_omp_table *table) {
    return table->store.count;
}

void tc_omp_export(const tc_omp_table *table, uint64_t *keys, float *rows) {
    size_t width = (size_t)table->layout.width;
    for (uint32_t i = 0; i < table->store.count; i++) {
        keys[i] = tc_omp_key(&table->store, i);
        memcpy(rows + i * width, tc_omp_row(&table->store, i), width * sizeof *rows);
    }
}

typedef struct shrinking {
    const tc_omp_table *table;
    bool *kept;
} shrinking;

static void age_rows(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const shrinking *plan = context;
    const tc_table_config *config = &plan->table->config;
    for (int64_t i = begin; i < end; i++) {
        float *row = tc_omp_row(&plan->table->store, (uint32_t)i);
        row[TC_ROW_SHOW] *= config->show_click_decay_rate;
        row[TC_ROW_CLICK] *= config->show_click_decay_rate;
        bool is_cold =
            tc_omp_score(config, row[TC_ROW_SHOW], row[TC_ROW_CLICK]) < config->delete_threshold;
        plan->kept[i] = !is_cold && !(row[TC_ROW_UNSEEN_DAYS] > config->delete_after_unseen_days);
        row[TC_ROW_UNSEEN_DAYS] += 1;
    }
}

tc_status tc_omp_shrink(tc_omp_table *table, tc_error *error) {
    int64_t count = table->store.count;
    shrinking plan = {table, malloc((size_t)count + 1)};
    if (!plan.kept)
        return tc_fail(error, "there is no memory to shrink the table");
    tc_omp_share(tc_omp_store_team(&table->store, count, 0), count, age_rows, &plan);
    tc_omp_keep_rows(&table->store, plan.kept);
    free(plan.kept);
    return TC_OK;
}
