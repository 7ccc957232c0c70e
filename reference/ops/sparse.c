/* Pull, push and shrink (rules S1 to S12). */
#include "formula.h"
#include "optimizer.h"

#include <tc/rows.h>

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One id of one slot. */
typedef struct occurrence {
    uint64_t key;
    int32_t slot;
    int64_t index;
} occurrence;

typedef struct batch {
    tc_evaluation *e;
    const tc_table_config *config;
    tc_row_layout layout;
    const int64_t *sizes;
    occurrence *occurrences; /* of every key but 0: by key, then in their order */
    int64_t count;
    tc_rows *rows;
} batch;

static int by_key(const void *left, const void *right) {
    const occurrence *a = left;
    const occurrence *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->slot != b->slot ? a->slot - b->slot : (a->index > b->index) - (a->index < b->index);
}

/* Rule S4. False if the call is refused, or memory has run out. */
static bool open_batch(tc_evaluation *e, batch *b) {
    const tc_table *table = e->call->table;
    const tc_input *ids = tc_call_list(e->call, "ids");
    *b = (batch){e, &table->config, tc_row_layout_of(&table->config),
                 tc_call_attr(e->call, "size")->ints};
    for (int32_t slot = 0; slot < ids->count; slot++) {
        for (int64_t i = 0; i < tc_length(tc_listed(ids, slot)); i++) {
            occurrence found = {tc_load(tc_listed(ids, slot), i).integer, slot, i};
            if (found.key)
                TC_PUSH(e->arena, b->occurrences, b->count, found);
        }
    }
    if (b->count)
        qsort(b->occurrences, (size_t)b->count, sizeof(occurrence), by_key);
    uint64_t *missing = NULL;
    int64_t missing_count = 0;
    for (int64_t i = 0; i < b->count && b->config->missing_key != TC_MISSING_IS_ZEROS; i++) {
        uint64_t key = b->occurrences[i].key;
        if ((i == 0 || key != b->occurrences[i - 1].key) && tc_find_row(table->state, key) < 0)
            TC_PUSH(e->arena, missing, missing_count, key);
    }
    if (missing_count && b->config->missing_key == TC_MISSING_IS_ERROR) {
        tc_refuse_data(e, TC_NOT_FOUND, 5, "the key %" PRId64 " has no row", (int64_t)missing[0]);
        return false;
    }
    e->rows = b->rows = tc_import_rows(table, missing_count, missing, NULL, e->arena);
    e->too_costly = !b->rows;
    return b->rows;
}

static bool has_embedx(const tc_rows *rows, int64_t row) {
    return ((const float *)rows->array->tensor.memory)[row + TC_ROW_HAS_EMBEDX] != 0;
}

static void pull(tc_evaluation *e) {
    batch b;
    if (!open_batch(e, &b))
        return;
    for (int32_t slot = 0; slot < e->call->output_count; slot++)
        for (int64_t i = 0; e->outputs[slot]->numbers && i < tc_length(e->outputs[slot]); i++)
            tc_store_signed(e->outputs[slot], i, tc_constant(0));
    for (int64_t i = 0; i < b.count; i++) {
        const occurrence *o = &b.occurrences[i];
        int64_t row = tc_find_row(b.rows, o->key) * b.layout.width;
        int64_t size = b.sizes[o->slot];
        if (row < 0)
            continue;
        tc_move(e->outputs[o->slot], o->index * size, b.rows->array, row + TC_ROW_SHOW, 2);
        tc_move(e->outputs[o->slot], o->index * size + TC_SLOT_EMBED_W, b.rows->array,
                row + TC_ROW_EMBED_W, has_embedx(b.rows, row) ? size - TC_SLOT_EMBED_W : 1);
    }
}

/* ---- Push ---- */

static tc_number score(tc_math m, const tc_table_config *config, tc_number show, tc_number click) {
    return tc_add(m, tc_mul(m, tc_setting_number(config->nonclk_coeff), tc_sub(m, show, click)),
                  tc_mul(m, tc_setting_number(config->clk_coeff), click));
}

/* Rules S5 and S6, over the occurrences [first, end) of one key. */
static tc_number merged(const batch *b, const occurrence *first, const occurrence *end,
                        int64_t column) {
    tc_math m = b->e->m;
    const tc_input *gradients = tc_call_list(b->e->call, "out_grad");
    tc_number factor = tc_neg(m, tc_count(m, tc_sequence_count(tc_call_tensor(b->e->call, "ids"))));
    tc_sum plain = tc_sum_start(m);
    tc_sum scaled = tc_sum_start(m);
    for (const occurrence *o = first; o < end; o++) {
        if (column >= b->sizes[o->slot])
            continue;
        tc_number term =
            tc_load(tc_listed(gradients, o->slot), o->index * b->sizes[o->slot] + column);
        tc_sum_add(&plain, term);
        if (column >= TC_SLOT_EMBED_W)
            tc_sum_add_product(&scaled, factor, term);
    }
    tc_number sum = tc_sum_result(&plain);
    if (column >= TC_SLOT_EMBED_W)
        return tc_either(m, tc_sum_result(&scaled), tc_mul(m, factor, sum));
    return sum.re.is_point && tc_real_is(sum.re.exact, MPFR_ZERO_KIND) ? tc_constant(0) : sum;
}

static tc_number increase(tc_math m, tc_array *rows, int64_t at, tc_number by) {
    tc_number sum = tc_add(m, tc_load(rows, at), by);
    tc_store(rows, at, sum);
    return sum;
}

/* Rule S8. The value that stands for a draw is the middle of the range. */
static void create_embedx(const batch *b, int64_t row, bool surely, tc_arena *scratch) {
    tc_rows *rows = b->rows;
    int64_t width = b->layout.width;
    if (!surely && !rows->otherwise)
        rows->otherwise = tc_array_new(b->e->arena, tc_type_of(rows->array), false);
    b->e->too_costly |= !surely && !rows->otherwise;
    if (!surely && rows->otherwise)
        tc_move(rows->otherwise, row, rows->array, row, width);
    rows->open[row / width] = TC_EMBEDX_DRAWN | (surely ? 0 : TC_EMBEDX_PENDING);

    tc_math m = b->e->m;
    float range = b->config->mf_initial_range;
    tc_number draw =
        tc_either(m, tc_either(m, tc_setting_number(range / 2), tc_setting_number(range)),
                  tc_setting_number(range < FLT_MIN * (1 << 24) ? 0 : FLT_TRUE_MIN));
    tc_store(rows->array, row + TC_ROW_HAS_EMBEDX, tc_constant(1));
    for (int32_t i = 0; i < b->config->embedx_dim; i++)
        tc_store(rows->array, row + TC_ROW_EMBEDX + i, draw);
    float *fresh = TC_NEW(scratch, float, width);
    tc_new_row(b->config, fresh);
    for (int64_t i = b->layout.embedx_state; i < width; i++)
        tc_store(rows->array, row + i, tc_setting_number(fresh[i]));
}

static void update_row(const batch *b, const occurrence *first, const occurrence *end, int64_t row,
                       tc_arena *scratch) {
    tc_math m = b->e->m;
    const tc_table_config *config = b->config;
    tc_array *rows = b->rows->array;
    int32_t size = has_embedx(b->rows, row) ? (int32_t)b->sizes[first->slot] : TC_SLOT_EMBEDX;
    tc_number *g = TC_NEW(scratch, tc_number, size);
    for (int32_t column = 0; column < size; column++)
        g[column] = merged(b, first, end, column);

    tc_number show = increase(m, rows, row + TC_ROW_SHOW, g[TC_SLOT_SHOW]);
    tc_number click = increase(m, rows, row + TC_ROW_CLICK, g[TC_SLOT_CLICK]);
    increase(m, rows, row + TC_ROW_DELTA_SCORE,
             score(m, config, g[TC_SLOT_SHOW], g[TC_SLOT_CLICK]));
    tc_store(rows, row + TC_ROW_SLOT, tc_constant(first->slot));
    tc_store(rows, row + TC_ROW_UNSEEN_DAYS, tc_constant(0));
    tc_optimize(m,
                &(tc_update){config, rows, row + TC_ROW_EMBED_W, row + b->layout.embed_state, 1, 1,
                             false, first->slot, g + TC_SLOT_EMBED_W, g[TC_SLOT_SHOW]},
                scratch);
    if (size > TC_SLOT_EMBEDX)
        tc_optimize(m,
                    &(tc_update){config, rows, row + TC_ROW_EMBEDX, row + b->layout.embedx_state,
                                 size - TC_SLOT_EMBEDX, config->embedx_dim, true, first->slot,
                                 g + TC_SLOT_EMBEDX, g[TC_SLOT_SHOW]},
                    scratch);
    tc_truth ripe = tc_is_at_least(score(m, config, show, click),
                                   tc_setting_number(config->mf_create_thresholds));
    if (!has_embedx(b->rows, row) && ripe != TC_NEVER)
        create_embedx(b, row, ripe == TC_ALWAYS, scratch);
}

static void push(tc_evaluation *e) {
    batch b;
    if (!open_batch(e, &b))
        return;
    for (int32_t slot = 0; slot < e->call->output_count; slot++)
        tc_move(e->outputs[slot], 0, tc_listed(tc_call_list(e->call, "out_grad"), slot), 0,
                tc_length(e->outputs[slot]));
    for (int64_t first = 0, end = 0; first < b.count; first = end) {
        while (end < b.count && b.occurrences[end].key == b.occurrences[first].key)
            end++;
        int64_t row = tc_find_row(b.rows, b.occurrences[first].key);
        tc_arena scratch = {0};
        if (row >= 0)
            update_row(&b, b.occurrences + first, b.occurrences + end, row * b.layout.width,
                       &scratch);
        tc_arena_free(&scratch);
    }
}

/* ---- Shrink ---- */

static tc_number decay(tc_math m, const tc_table_config *config, tc_array *rows, int64_t at) {
    tc_number decayed =
        tc_mul(m, tc_load(rows, at), tc_setting_number(config->show_click_decay_rate));
    tc_store(rows, at, decayed);
    return decayed;
}

tc_rows *tc_shrink_rows(const tc_table *table, tc_settings settings, tc_arena *arena) {
    tc_math m = tc_math_under(settings, TC_FLOAT32);
    const tc_table_config *config = &table->config;
    const tc_rows *old = table->state;
    int64_t width = tc_row_layout_of(config).width;
    tc_rows *rows = tc_import_rows(table, 0, NULL, NULL, arena);
    if (!rows)
        return NULL;
    rows->count = 0;
    for (int64_t i = 0; i < old->count; i++) {
        int64_t row = rows->count * width;
        memset(rows->array->flags + row, 0, (size_t)width);
        tc_move(rows->array, row, &(tc_array){old->array->tensor}, i * width, width);
        tc_number show = decay(m, config, rows->array, row + TC_ROW_SHOW);
        tc_number click = decay(m, config, rows->array, row + TC_ROW_CLICK);
        tc_truth is_cold =
            tc_is_below(score(m, config, show, click), tc_setting_number(config->delete_threshold));
        tc_truth is_stale = tc_is_below(tc_setting_number(config->delete_after_unseen_days),
                                        tc_load(rows->array, row + TC_ROW_UNSEEN_DAYS));
        increase(m, rows->array, row + TC_ROW_UNSEEN_DAYS, tc_constant(1));
        rows->keys[rows->count] = old->keys[i];
        rows->open[rows->count] = is_cold == TC_NEVER ? 0 : TC_MAY_BE_GONE;
        rows->count += is_cold != TC_ALWAYS && is_stale != TC_ALWAYS;
    }
    rows->array->tensor.type.shape[0] = rows->count;
    return rows;
}

const tc_definition tc_sparse_definitions[] = {
    {"pull_gpups_sparse", pull},
    {"push_gpups_sparse", push},
    {0},
};
