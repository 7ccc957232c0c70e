/* Tables of a few rows, with `sgd`, no embedx and one slot. */
#include "old.h"

enum { SHOW, CLICK, DELTA_SCORE, SLOT, UNSEEN_DAYS, HAS_EMBEDX, EMBED_W, WIDTH, ROOM = 16 };

typedef struct store {
    int64_t count;
    uint64_t keys[ROOM];
    float rows[ROOM][WIDTH];
} store;

static float *row_of(store *s, uint64_t key, bool insert) {
    for (int64_t i = 0; i < s->count; i++)
        if (s->keys[i] == key)
            return s->rows[i];
    if (!insert || s->count == ROOM)
        return NULL;
    s->keys[s->count] = key;
    return memset(s->rows[s->count++], 0, sizeof *s->rows);
}

static float score(const tc_table_config *c, float show, float click) {
    return c->nonclk_coeff * (show - click) + c->clk_coeff * click;
}

static tc_status create(void *context, tc_table *table, tc_error *error) {
    const tc_table_config *c = &table->config;
    if (!TC_HAS(tc_table_config, c, delete_after_unseen_days))
        return old_say(error, TC_FAILED, "the settings have shrunk");
    if (c->optimizer != TC_SGD || c->embedx_dim || c->missing_key != TC_MISSING_IS_ERROR)
        return old_say(error, TC_UNSUPPORTED, "the old backend has no such table");
    table->state = calloc(1, sizeof(store));
    return TC_OK;
}

static void destroy(void *context, tc_table *table) {
    free(table->state);
}

static tc_status import_rows(void *context, const tc_table *table, int64_t count,
                             const uint64_t *keys, const float *rows, tc_error *error) {
    for (int64_t i = 0; i < count; i++) {
        float *row = row_of(table->state, keys[i], true);
        if (!row)
            return old_say(error, TC_UNSUPPORTED, "the table is full");
        if (rows)
            memcpy(row, rows + i * WIDTH, WIDTH * sizeof *row);
    }
    return TC_OK;
}

static tc_status count_rows(void *context, const tc_table *table, int64_t *count, tc_error *error) {
    *count = ((const store *)table->state)->count;
    return TC_OK;
}

static tc_status export_rows(void *context, const tc_table *table, uint64_t *keys, float *rows,
                             tc_error *error) {
    const store *s = table->state;
    memcpy(keys, s->keys, (size_t)s->count * sizeof *keys);
    memcpy(rows, s->rows, (size_t)s->count * sizeof *s->rows);
    return TC_OK;
}

static tc_status shrink(void *context, const tc_table *table, tc_error *error) {
    const tc_table_config *c = &table->config;
    store *s = table->state;
    int64_t kept = 0;
    for (int64_t i = 0; i < s->count; i++) {
        float *row = s->rows[i];
        row[SHOW] *= c->show_click_decay_rate;
        row[CLICK] *= c->show_click_decay_rate;
        if (score(c, row[SHOW], row[CLICK]) < c->delete_threshold ||
            row[UNSEEN_DAYS]++ > c->delete_after_unseen_days)
            continue;
        s->keys[kept] = s->keys[i];
        memmove(s->rows[kept++], row, sizeof *s->rows);
    }
    s->count = kept;
    return TC_OK;
}

const tc_tables old_tables = {sizeof old_tables, create,      destroy, import_rows,
                              count_rows,        export_rows, shrink};

/* The keys of a push are distinct, and no row reaches mf_create_thresholds. */
tc_status old_pull_or_push(const tc_call *call, tc_error *error) {
    const tc_table_config *c = &call->table->config;
    bool pull = IS(call->op, "pull_gpups_sparse");
    const tc_tensor *ids = call->inputs[pull].tensors[0];
    const uint64_t *keys = old_data(ids);
    int64_t count = ids->type.shape[0], batch = ids->lod ? ids->lod_count - 1 : count;
    for (int64_t i = 0; i < count; i++)
        if (!row_of(call->table->state, keys[i], false))
            return old_refuse(error, TC_NOT_FOUND, "pull_gpups_sparse.5");
    const tc_tensor *out =
        call->wanted[0] ? call->host->output(call, 0, &(tc_type){TC_FLOAT32, 2, {count, 3}}) : NULL;
    for (int64_t i = 0; i < count; i++) {
        float *row = row_of(call->table->state, keys[i], false);
        const float *g = pull ? (float[]){row[SHOW], row[CLICK], row[EMBED_W]}
                              : old_element(call->inputs[1].tensors[0], 3 * i);
        if (out)
            memcpy(old_element(out, 3 * i), g, 3 * sizeof *g);
        if (pull)
            continue;
        row[SHOW] += g[0];
        row[CLICK] += g[1];
        row[DELTA_SCORE] += score(c, g[0], g[1]);
        row[SLOT] = row[UNSEEN_DAYS] = 0;
        float w = row[EMBED_W] - c->learning_rate * (float)batch * g[2];
        row[EMBED_W] = w < c->min_bound ? c->min_bound : w > c->max_bound ? c->max_bound : w;
    }
    if (out && pull && ids->lod)
        call->host->set_lod(call, 0, ids->lod, ids->lod_count);
    return TC_OK;
}
