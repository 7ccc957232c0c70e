#include "table.h"

#include "deal.h"
#include "groups.h"
#include "optimizer.h"
#include "repeats.h"
#include "store.h"
#include "trail.h"
#include "train.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

static tc_status no_memory(tc_error *error, int64_t count) {
    return tc_fail(error, "there is no memory for %" PRId64 " ids", count);
}

static tc_status agreed(const tc_omp_table *table, tc_status own, tc_error *error) {
    return table->consent ? table->consent(own, error) : own;
}

typedef struct request request;

/* Puts some ids of slot `s` on the trail, and gives true if one that is not padding has no row. */
typedef bool (*block_visitor)(const request *r, int32_t s, int64_t first, int64_t count);

/* One pull or push, with the ids of all its slots in a row. */
struct request {
    tc_omp_table *table;
    const tc_omp_batch *batch;
    block_visitor visit;
    tc_arena arena;
    tc_error *error;
    int64_t count;
    int threads;
    int64_t *starts;               /* per slot, and one more: its first position */
    bool *misses;                  /* per thread: it met a key without a row */
    tc_omp_groups missing;         /* the keys that are to be inserted */
    uint32_t *new_numbers;         /* and their rows */
    const tc_omp_trainer *trainer; /* of a push */
};

static void visit_blocks(const void *context, int64_t begin, int64_t end, int thread) {
    const request *r = context;
    for (int32_t s = 0; s < r->batch->slot_count && r->starts[s] < end; s++) {
        const int64_t stop = tc_omp_min(r->batch->slots[s].count, end - r->starts[s]);
        for (int64_t i = tc_omp_max(0, begin - r->starts[s]); i < stop; i += TC_OMP_LOOKUP_BLOCK)
            if (r->visit(r, s, i, tc_omp_min(TC_OMP_LOOKUP_BLOCK, stop - i)) && !r->misses[thread])
                r->misses[thread] = true;
    }
}

/* ---- Keys without rows (rule S4) ---- */

static tc_status refuse_missing(const request *r) {
    const tc_omp_trail *trail = &r->table->trail;
    int64_t first = 0;
    while (trail->numbers[first] != TC_OMP_NO_ROW || !trail->keys[first])
        first++;
    tc_error_printf(r->error, "the key %" PRIu64 " has no row", trail->keys[first]);
    return TC_INVALID;
}

static void pick_missing(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const tc_omp_trail *trail = context;
    for (int64_t i = begin; i < end; i++)
        trail->picked[i] = trail->numbers[i] == TC_OMP_NO_ROW ? trail->keys[i] : 0;
}

static tc_status group_picked(request *r, tc_omp_groups *groups) {
    return tc_omp_group(r->table->trail.picked, r->count, 0, r->threads, &r->arena, groups,
                        r->error);
}

static tc_status reserve_missing(request *r) {
    tc_omp_share(r->threads, r->count, pick_missing, &r->table->trail);
    TC_TRY(group_picked(r, &r->missing));
    r->new_numbers = tc_arena_try(&r->arena, (size_t)r->missing.count * sizeof *r->new_numbers);
    return r->new_numbers ? tc_omp_reserve(&r->table->store, r->missing.count, r->error)
                          : no_memory(r->error, r->count);
}

static void add_missing(const request *r) {
    const tc_omp_groups *missing = &r->missing;
    for (int64_t group = 0; group < missing->count; group++)
        r->new_numbers[group] = TC_OMP_NO_ROW;
    tc_omp_add_rows(&r->table->store, missing->count, missing->keys, r->new_numbers,
                    r->table->fresh);
    for (int64_t group = 0; group < missing->count; group++)
        for (int32_t at = missing->starts[group]; at < missing->starts[group + 1]; at++)
            r->table->trail.numbers[missing->positions[at]] = r->new_numbers[group];
}

/* Visits every id, and then refuses the keys without rows or makes room for them. */
static tc_status find_rows(request *r) {
    tc_omp_table *table = r->table;
    r->starts = TC_NEW(&r->arena, int64_t, r->batch->slot_count + 1);
    for (int32_t s = 0; s < r->batch->slot_count; s++)
        r->starts[s + 1] = r->count += r->batch->slots[s].count;
    r->threads = tc_omp_store_team(&table->store, r->count, table->config.embedx_dim);
    r->misses = TC_NEW(&r->arena, bool, r->threads);
    if (!tc_omp_prepare_trail(&table->trail, r->count))
        return no_memory(r->error, r->count);
    tc_omp_deal(r->threads, r->count, visit_blocks, r);
    table->trail.count = r->count;
    if (!memchr(r->misses, true, (size_t)r->threads) ||
        table->config.missing_key == TC_MISSING_IS_ZEROS)
        return TC_OK;
    return table->config.missing_key == TC_MISSING_IS_ERROR ? refuse_missing(r)
                                                            : reserve_missing(r);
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

/* A new row pulls zeros, so the missing keys can wait until the end. */
static bool pull_block(const request *r, int32_t s, int64_t first, int64_t count) {
    const tc_omp_store store = r->table->store;
    const tc_omp_slot slot = r->batch->slots[s];
    const int64_t position = r->starts[s] + first;
    const bool misses =
        tc_omp_lay_trail(&r->table->trail, &store, position, count, slot.keys + first,
                         TC_ROW_EMBEDX + slot.size - TC_SLOT_EMBEDX);
    const uint32_t *numbers = r->table->trail.numbers + position;
    for (int64_t i = 0; i < count; i++) {
        float *to = slot.values + (first + i) * slot.size;
        tc_omp_prefetch(slot.values +
                            tc_omp_min(first + i + TC_OMP_LOOKAHEAD, slot.count - 1) * slot.size,
                        (size_t)slot.size * sizeof *to, true);
        copy_out(numbers[i] != TC_OMP_NO_ROW ? tc_omp_row(&store, numbers[i]) : NULL, slot.size,
                 to);
    }
    return misses;
}

/* ---- Push ---- */

static bool find_block(const request *r, int32_t s, int64_t first, int64_t count) {
    const tc_omp_trail *trail = &r->table->trail;
    const uint64_t *keys = r->batch->slots[s].keys + first;
    return !tc_omp_is_on_trail(trail, r->starts[s] + first, count, keys) &&
           tc_omp_lay_trail(trail, &r->table->store, r->starts[s] + first, count, keys, 0);
}

static tc_status prepare_push(request *r) {
    const tc_omp_table *table = r->table;
    const tc_omp_trail *trail = &table->trail;
    TC_TRY(find_rows(r));
    tc_omp_lesson lesson = {
        .training = {table->config, table->layout, table->fresh, -(float)r->batch->size},
        .store = &table->store,
        .batch = r->batch,
        .starts = r->starts,
        .numbers = trail->numbers,
        .picked = trail->picked,
        .threads = r->threads};
    if (!tc_omp_pick_repeats(trail->keys, r->count, r->threads, trail->picked))
        return no_memory(r->error, r->count);
    TC_TRY(group_picked(r, &lesson.groups));
    r->trainer = tc_omp_new_trainer(&lesson, &r->arena);
    return r->trainer ? TC_OK : no_memory(r->error, r->count);
}

/* `prepare` does all that can fail, and changes no key or row. */
static tc_status serve(tc_status (*prepare)(request *), request r) {
    tc_status status = agreed(r.table, prepare(&r), r.error);
    if (status == TC_OK && r.missing.count)
        add_missing(&r);
    if (status == TC_OK && r.trainer)
        tc_omp_train(r.trainer);
    tc_arena_free(&r.arena);
    return status;
}

tc_status tc_omp_pull(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error) {
    return serve(find_rows, (request){table, batch, pull_block, .error = error});
}

tc_status tc_omp_push(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error) {
    return serve(prepare_push, (request){table, batch, find_block, .error = error});
}

/* ---- Keeping the table ---- */

typedef struct importing {
    const tc_omp_table *table;
    const uint64_t *keys;
    const float *rows;
    uint32_t *numbers;
} importing;

static void find_imported(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const importing *plan = context;
    tc_omp_look_up(&plan->table->store, end - begin, plan->keys + begin, 0, plan->numbers + begin);
}

static void copy_imported(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const importing *plan = context;
    const size_t width = (size_t)plan->table->layout.width;
    for (int64_t i = begin; i < end; i++)
        memcpy(tc_omp_row(&plan->table->store, plan->numbers[i]), plan->rows + (size_t)i * width,
               width * sizeof *plan->rows);
}

tc_status tc_omp_import(tc_omp_table *table, int64_t count, const uint64_t *keys, const float *rows,
                        tc_error *error) {
    const importing plan = {table, keys, rows, malloc(((size_t)count + 1) * sizeof *plan.numbers)};
    if (!plan.numbers)
        return agreed(table, no_memory(error, count), error);
    const int threads = tc_omp_store_team(&table->store, count, 0);
    tc_omp_deal(threads, count, find_imported, &plan);
    int64_t missing = 0;
    for (int64_t i = 0; i < count; i++)
        missing += plan.numbers[i] == TC_OMP_NO_ROW;
    tc_status status = agreed(table, tc_omp_reserve(&table->store, missing, error), error);
    if (status == TC_OK)
        tc_omp_add_rows(&table->store, count, keys, plan.numbers, table->fresh);
    if (status == TC_OK && rows)
        tc_omp_share(threads, count, copy_imported, &plan);
    free(plan.numbers);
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
