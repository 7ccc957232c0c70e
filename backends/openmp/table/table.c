#include "table.h"

#include "deal.h"
#include "groups.h"
#include "optimizer.h"
#include "store.h"
#include "trail.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_FLOATS = TC_OMP_LINE_BYTES / sizeof(float) };

struct tc_omp_table {
    tc_table_config config;
    tc_row_layout layout;
    tc_omp_store store;
    tc_omp_consent consent;
    tc_omp_trail trail;
    float fresh[]; /* a new row */
};

tc_omp_table *tc_omp_table_new(const tc_omp_machine *machine, const tc_table_config *config,
                               tc_omp_consent consent) {
    tc_row_layout layout = tc_row_layout_of(config);
    tc_omp_table *table = malloc(sizeof *table + (size_t)layout.width * sizeof(float));
    if (table) {
        *table =
            (tc_omp_table){*config, layout, tc_omp_empty_store(machine, layout.width), consent};
        tc_new_row(config, table->fresh);
    }
    return table;
}

void tc_omp_table_free(tc_omp_table *table) {
    tc_omp_free_store(&table->store);
    tc_omp_forget_trail(&table->trail);
    free(table);
}

/* One call, with the ids of all its slots in a row. */
typedef struct request {
    tc_omp_table *table;
    const tc_omp_batch *batch;
    tc_arena arena;
    tc_error *error;
    int64_t count;
    int threads;
    bool *misses; /* per thread of a pull: it met a key without a row */
    uint64_t *keys;
    int32_t *slot_of;      /* per id */
    int64_t *starts;       /* per slot: its first id */
    tc_omp_groups groups;  /* of equal keys */
    const uint64_t *asked; /* the keys that are looked up */
    int64_t asked_count;
    uint32_t *numbers;     /* and their rows */
    double *sums;          /* per thread: room for the widest slot */
    float *merged, *steps; /* likewise */
    size_t room;
} request;

static tc_status no_memory(const request *r) {
    return tc_fail(r->error, "there is no memory for %" PRId64 " ids", r->count);
}

static tc_status agreed(const tc_omp_table *table, tc_status own, tc_error *error) {
    return table->consent ? table->consent(own, error) : own;
}

static void count_ids(request *r) {
    const tc_omp_batch *batch = r->batch;
    r->starts = TC_NEW(&r->arena, int64_t, batch->slot_count);
    for (int32_t s = 0; s < batch->slot_count; r->count += batch->slots[s++].count)
        r->starts[s] = r->count;
    r->threads = tc_omp_store_team(&r->table->store, r->count, r->table->config.embedx_dim);
}

static tc_status line_up(request *r) {
    r->keys = tc_arena_try(&r->arena, (size_t)r->count * sizeof *r->keys);
    if (!r->keys)
        return no_memory(r);
    for (int32_t s = 0; s < r->batch->slot_count; s++)
        for (int64_t i = 0, start = r->starts[s], count = r->batch->slots[s].count; i < count; i++)
            r->keys[start + i] = r->batch->slots[s].keys[i];
    return TC_OK;
}

static tc_status group_keys(request *r) {
    TC_TRY(tc_omp_group(r->keys, r->count, 0, r->threads, &r->arena, &r->groups, r->error));
    r->numbers = tc_arena_try(&r->arena, (size_t)r->groups.count * sizeof *r->numbers);
    return r->numbers ? TC_OK : no_memory(r);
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
    tc_omp_look_up(&r->table->store, end - begin, r->asked + begin, 0, r->numbers + begin);
}

/* Finds the rows of `count` distinct keys. */
static void ask(request *r, int64_t count, const uint64_t *keys) {
    r->asked = keys;
    r->asked_count = count;
    tc_omp_deal(r->threads, count, look_up, r);
}

static tc_status reserve_missing(request *r) {
    int64_t missing = 0;
    for (int64_t i = 0; i < r->asked_count; i++)
        missing += r->numbers[i] == TC_OMP_NO_ROW;
    return tc_omp_reserve(&r->table->store, missing, r->error);
}

static void add_missing(request *r) {
    tc_omp_add_rows(&r->table->store, r->asked_count, r->asked, r->numbers, r->table->fresh);
}

/* Goes by the order of the ids, since that of the groups depends on the threads. */
static tc_status refuse_missing(const request *r) {
    int64_t first = r->count;
    for (int64_t group = 0; group < r->groups.count; group++)
        if (r->numbers[group] == TC_OMP_NO_ROW)
            first = tc_omp_min(first, r->groups.positions[r->groups.starts[group]]);
    if (first == r->count)
        return TC_OK;
    tc_error_printf(r->error, "the key %" PRIu64 " has no row", r->keys[first]);
    return TC_INVALID;
}

/* Rule S4. Groups the keys, and finds each group's row or room for it. */
static tc_status find_rows(request *r) {
    tc_missing_key missing_key = r->table->config.missing_key;
    TC_TRY(group_keys(r));
    ask(r, r->groups.count, r->groups.keys);
    if (missing_key == TC_MISSING_IS_ZEROS)
        return TC_OK;
    return missing_key == TC_MISSING_IS_ERROR ? refuse_missing(r) : reserve_missing(r);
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

/* Gives true if a key that is not padding has no row. */
static bool pull_block(const request *r, int32_t s, int64_t first, int64_t count) {
    const tc_omp_store *store = &r->table->store;
    const tc_omp_slot *slot = &r->batch->slots[s];
    uint32_t *numbers = r->table->trail.numbers + r->starts[s] + first;
    memcpy(r->keys + r->starts[s] + first, slot->keys + first, (size_t)count * sizeof *r->keys);
    const int32_t size = slot->size;
    tc_omp_look_up(store, count, slot->keys + first, TC_ROW_EMBEDX + size - TC_SLOT_EMBEDX,
                   numbers);
    bool misses = false;
    for (int64_t i = 0; i < count; i++) {
        bool found = numbers[i] != TC_OMP_NO_ROW;
        copy_out(found ? tc_omp_row(store, numbers[i]) : NULL, size,
                 slot->values + (first + i) * size);
        misses |= !found && slot->keys[first + i];
    }
    return misses;
}

static void pull_ids(const void *context, int64_t begin, int64_t end, int thread) {
    const request *r = context;
    for (int32_t s = 0; s < r->batch->slot_count && r->starts[s] < end; s++) {
        const tc_omp_slot *slot = &r->batch->slots[s];
        int64_t stop = tc_omp_min(slot->count, end - r->starts[s]);
        for (int64_t i = tc_omp_max(0, begin - r->starts[s]); i < stop; i += TC_OMP_LOOKUP_BLOCK)
            if (pull_block(r, s, i, tc_omp_min(TC_OMP_LOOKUP_BLOCK, stop - i)))
                r->misses[thread] = true;
    }
}

/* A new row pulls zeros, so the missing keys can wait until the end. */
static tc_status prepare_pull(request *r) {
    count_ids(r);
    if (!tc_omp_start_trail(&r->table->trail, r->count))
        return no_memory(r);
    r->keys = r->table->trail.keys;
    r->misses = TC_NEW(&r->arena, bool, r->threads);
    tc_omp_deal(r->threads, r->count, pull_ids, r);
    bool misses = memchr(r->misses, true, (size_t)r->threads);
    r->table->trail.is_whole = !misses;
    return misses && r->table->config.missing_key != TC_MISSING_IS_ZEROS ? find_rows(r) : TC_OK;
}

/* ---- Push ---- */

/* `at` is a place in the groups' positions, or past them. */
static inline __attribute__((always_inline)) void prefetch_gradient(const request *r, int64_t at) {
    if (at < r->groups.starts[r->groups.count]) {
        const int32_t id = r->groups.positions[at];
        tc_omp_prefetch(values_at(r, id), (size_t)slot_at(r, id)->size * sizeof(float));
    }
}

/* Rule S6: summed in float64, in the order of the ids. */
static const float *merge(const request *r, int64_t group, int32_t size, int thread) {
    const tc_omp_groups *groups = &r->groups;
    double *restrict sums = r->sums + (size_t)thread * r->room;
    float *restrict merged = r->merged + (size_t)thread * r->room;
    memset(sums, 0, (size_t)size * sizeof *sums);
    for (int64_t at = groups->starts[group]; at < groups->starts[group + 1]; at++) {
        prefetch_gradient(r, at + TC_OMP_LOOKAHEAD);
        const int32_t id = groups->positions[at];
        const float *values = values_at(r, id);
        for (int64_t i = 0, columns = tc_omp_min(size, slot_at(r, id)->size); i < columns; i++)
            sums[i] += values[i];
    }
    for (int32_t i = 0; i < size; i++)
        merged[i] = (float)sums[i];
    return merged;
}

static void push_groups(const void *context, int64_t begin, int64_t end, int thread) {
    const request *r = context;
    const tc_omp_table *table = r->table;
    const tc_omp_groups *groups = &r->groups;
    const tc_omp_training training = {&table->config, table->layout, table->fresh,
                                      -(float)r->batch->size, r->steps + (size_t)thread * r->room};
    for (int64_t group = begin; group < end; group++) {
        const uint32_t later = r->numbers[tc_omp_min(group + TC_OMP_LOOKAHEAD, end - 1)];
        if (later != TC_OMP_NO_ROW)
            tc_omp_prefetch(tc_omp_row(&table->store, later),
                            (size_t)table->layout.width * sizeof(float));
        if (r->numbers[group] == TC_OMP_NO_ROW)
            continue;
        const int32_t at = groups->starts[group], first = groups->positions[at];
        const int32_t size = slot_at(r, first)->size;
        const bool is_alone = groups->starts[group + 1] == at + 1;
        prefetch_gradient(r, (int64_t)at + TC_OMP_LOOKAHEAD);
        tc_omp_update_row(&training, groups->keys[group], r->slot_of[first],
                          is_alone ? values_at(r, first) : merge(r, group, size, thread), size,
                          tc_omp_row(&table->store, r->numbers[group]));
    }
}

static void follow_trail(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const request *r = context;
    for (int64_t group = begin; group < end; group++)
        r->numbers[group] = r->table->trail.numbers[r->groups.positions[r->groups.starts[group]]];
}

static tc_status prepare_push(request *r) {
    count_ids(r);
    r->slot_of = tc_arena_try(&r->arena, (size_t)r->count * sizeof *r->slot_of);
    if (!r->slot_of)
        return no_memory(r);
    for (int32_t s = 0; s < r->batch->slot_count; s++)
        for (int64_t i = 0, start = r->starts[s], count = r->batch->slots[s].count; i < count; i++)
            r->slot_of[start + i] = s;
    /* Whole cache lines, so that no vector sum depends on its thread's alignment, and one spare to
     * keep the threads apart. */
    int64_t lines = tc_omp_divide_up(r->table->config.embedx_dim + TC_SLOT_EMBEDX, LINE_FLOATS);
    r->room = (size_t)(lines + 1) * LINE_FLOATS;
    r->sums = TC_NEW(&r->arena, double, (size_t)r->threads * r->room);
    r->merged = TC_NEW(&r->arena, float, (size_t)r->threads * r->room);
    r->steps = TC_NEW(&r->arena, float, (size_t)r->threads * r->room);
    if (!tc_omp_is_on_trail(&r->table->trail, r->batch)) {
        TC_TRY(line_up(r));
        return find_rows(r);
    }
    r->keys = r->table->trail.keys;
    TC_TRY(group_keys(r));
    tc_omp_share(r->threads, r->groups.count, follow_trail, r);
    return TC_OK;
}

/* `prepare` does all that can fail, and changes no key or row. */
static tc_status serve(tc_status (*prepare)(request *), tc_omp_worker update, request r) {
    tc_status status = agreed(r.table, prepare(&r), r.error);
    if (status == TC_OK && r.table->config.missing_key == TC_MISSING_IS_INSERTED)
        add_missing(&r);
    if (status == TC_OK && update)
        tc_omp_deal(r.threads, r.groups.count, update, &r);
    tc_arena_free(&r.arena);
    return status;
}

tc_status tc_omp_pull(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error) {
    return serve(prepare_pull, NULL, (request){table, batch, .error = error});
}

tc_status tc_omp_push(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error) {
    return serve(prepare_push, push_groups, (request){table, batch, .error = error});
}

/* ---- Keeping the table ---- */

tc_status tc_omp_import(tc_omp_table *table, int64_t count, const uint64_t *keys, const float *rows,
                        tc_error *error) {
    request r = {table, .error = error, .count = count,
                 .threads = tc_omp_store_team(&table->store, count, 0),
                 .numbers = malloc(((size_t)count + 1) * sizeof *r.numbers)};
    if (!r.numbers)
        return agreed(table, no_memory(&r), error);
    ask(&r, count, keys);
    tc_status status = agreed(table, reserve_missing(&r), error);
    if (status == TC_OK)
        add_missing(&r);
    size_t width = (size_t)table->layout.width;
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
        return agreed(table, tc_fail(error, "there is no memory to shrink the table"), error);
    tc_status status = agreed(table, TC_OK, error);
    if (status == TC_OK) {
        tc_omp_share(tc_omp_store_team(&table->store, count, 0), count, age_rows, &plan);
        tc_omp_forget_trail(&table->trail);
        tc_omp_keep_rows(&table->store, plan.kept);
    }
    free(plan.kept);
    return status;
}
