/* A sparse table on the host, with the `sgd` and `adagrad` optimizers. It is sorted by key, which
 * is short to write and slow to grow. Rule numbers are those of spec/sparse.md. */
#define _XOPEN_SOURCE 700 /* for erand48 */

#include "steps.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct entry {
    uint64_t key;
    float *row;
} entry;

typedef struct store {
    entry *entries;
    size_t count;
    unsigned short random[3];
} store;

/* ---- Rows ---- */

static size_t row_width(const tc_table *table) {
    return (size_t)tc_row_layout_of(&table->config).width;
}

/* Where `key` is, or belongs. */
static size_t place_of(const store *s, uint64_t key) {
    size_t low = 0;
    for (size_t high = s->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (s->entries[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static float *find(const store *s, uint64_t key) {
    size_t at = place_of(s, key);
    return at < s->count && s->entries[at].key == key ? s->entries[at].row : NULL;
}

/* Gives `key` a new row, if it has none. */
static tc_status insert(const tc_table *table, uint64_t key, tc_error *error) {
    store *s = table->state;
    if (find(s, key))
        return TC_OK;
    size_t at = place_of(s, key);
    float *row = malloc(row_width(table) * sizeof *row);
    entry *grown = row ? realloc(s->entries, (s->count + 1) * sizeof *grown) : NULL;
    if (!grown) {
        free(row);
        return tc_fail(error, "no memory for a row");
    }
    tc_new_row(&table->config, row);
    memmove(grown + at + 1, grown + at, (s->count++ - at) * sizeof *grown);
    grown[at] = (entry){key, row};
    s->entries = grown;
    return TC_OK;
}

static float score(const tc_table_config *c, float show, float click) {
    return c->nonclk_coeff * (show - click) + c->clk_coeff * click;
}

/* ---- tc_tables ---- */

static tc_status create(void *context, tc_table *table, tc_error *error) {
    (void)context;
    if (table->config.optimizer != TC_SGD && table->config.optimizer != TC_ADAGRAD)
        return tc_unsupported(error, "has no %s", tc_optimizer_names[table->config.optimizer]);
    table->state = calloc(1, sizeof(store));
    return table->state ? TC_OK : tc_fail(error, "no memory for a table");
}

static void destroy(void *context, tc_table *table) {
    (void)context;
    store *s = table->state;
    for (size_t i = 0; i < s->count; i++)
        free(s->entries[i].row);
    free(s->entries);
    free(s);
}

static tc_status import_rows(void *context, const tc_table *table, int64_t count,
                             const uint64_t *keys, const float *rows, tc_error *error) {
    (void)context;
    size_t width = row_width(table);
    for (size_t i = 0; i < (size_t)count; i++) {
        TC_TRY(insert(table, keys[i], error));
        if (rows)
            memcpy(find(table->state, keys[i]), rows + i * width, width * sizeof *rows);
    }
    return TC_OK;
}

static tc_status count_rows(void *context, const tc_table *table, int64_t *count, tc_error *error) {
    (void)context, (void)error;
    *count = (int64_t)((const store *)table->state)->count;
    return TC_OK;
}

static tc_status export_rows(void *context, const tc_table *table, uint64_t *keys, float *rows,
                             tc_error *error) {
    (void)context, (void)error;
    const store *s = table->state;
    size_t width = row_width(table);
    for (size_t i = 0; i < s->count; i++) {
        keys[i] = s->entries[i].key;
        memcpy(rows + i * width, s->entries[i].row, width * sizeof *rows);
    }
    return TC_OK;
}

static tc_status shrink(void *context, const tc_table *table, tc_error *error) { /* S12 */
    (void)context, (void)error;
    const tc_table_config *c = &table->config;
    store *s = table->state;
    size_t kept = 0;
    for (size_t i = 0; i < s->count; i++) {
        float *row = s->entries[i].row;
        row[TC_ROW_SHOW] *= c->show_click_decay_rate;
        row[TC_ROW_CLICK] *= c->show_click_decay_rate;
        if (score(c, row[TC_ROW_SHOW], row[TC_ROW_CLICK]) < c->delete_threshold ||
            row[TC_ROW_UNSEEN_DAYS] > c->delete_after_unseen_days) {
            free(row);
        } else {
            row[TC_ROW_UNSEEN_DAYS]++;
            s->entries[kept++] = s->entries[i];
        }
    }
    s->count = kept;
    return TC_OK;
}

const tc_tables sparse_tables = {
    .size = sizeof sparse_tables,
    .create = create,
    .destroy = destroy,
    .import_rows = import_rows,
    .count_rows = count_rows,
    .export_rows = export_rows,
    .shrink = shrink,
};

/* ---- Pull and push ---- */

/* Brings each slot's keys to the host, and settles those without a row (S4). */
static tc_status read_keys(tc_job *job, const uint64_t ***keys) {
    const tc_table *table = job->call->table;
    const tc_input *ids = tc_call_list(job->call, "ids");
    *keys = TC_NEW(job->arena, const uint64_t *, ids->count);
    for (int32_t slot = 0; slot < ids->count; slot++) {
        const void *data;
        TC_TRY(tc_job_read(job, ids->tensors[slot], &data));
        (*keys)[slot] = data;
        for (int64_t i = 0; i < tc_numel(&ids->tensors[slot]->type); i++) {
            uint64_t key = (*keys)[slot][i];
            if (key != 0 && table->config.missing_key == TC_MISSING_IS_INSERTED)
                TC_TRY(insert(table, key, job->error));
            if (key != 0 && table->config.missing_key == TC_MISSING_IS_ERROR &&
                !find(table->state, key))
                return tc_job_refuse(job, TC_NOT_FOUND, 5, "a key has no row");
        }
    }
    return TC_OK;
}

static tc_status pull(tc_job *job) { /* S3 */
    const uint64_t **keys;
    TC_TRY(read_keys(job, &keys));
    for (int32_t slot = 0; slot < job->call->output_count; slot++) {
        const tc_tensor *out = job->outputs[slot];
        int64_t size = tc_call_attr(job->call, "size")->ints[slot];
        if (!out)
            continue;
        float *pulled = TC_NEW(job->arena, float, tc_numel(&out->type));
        for (int64_t i = 0; i < tc_numel(&out->type) / size; i++) {
            const float *row = find(job->call->table->state, keys[slot][i]);
            if (!row)
                continue;
            size_t weights = row[TC_ROW_HAS_EMBEDX] != 0 ? (size_t)size - TC_SLOT_EMBED_W : 1;
            memcpy(pulled + i * size, row, TC_SLOT_EMBED_W * sizeof *row);
            memcpy(pulled + i * size + TC_SLOT_EMBED_W, row + TC_ROW_EMBED_W,
                   weights * sizeof *row);
        }
        TC_TRY(device_memory.upload(NULL, out->memory, out->offset, pulled, tc_bytes(&out->type),
                                    job->error));
    }
    return TC_OK;
}

/* All occurrences of one key (S6). */
typedef struct update {
    int32_t slot;
    int64_t size;
    double *sums; /* NULL if the key is not pushed */
} update;

/* S9, on `embed_w` or on `embedx`. */
static void optimize(const tc_table_config *c, const update *u, float *row, bool embedx) {
    bool adagrad = c->optimizer == TC_ADAGRAD, mf = embedx || adagrad;
    int64_t n = embedx ? u->size - TC_SLOT_EMBEDX : 1;
    float *w = row + (embedx ? TC_ROW_EMBEDX : TC_ROW_EMBED_W);
    const double *g = u->sums + (embedx ? TC_SLOT_EMBEDX : TC_SLOT_EMBED_W);
    tc_row_layout layout = tc_row_layout_of(c);
    float *state = row + (embedx ? layout.embedx_state : layout.embed_state);

    double rate = embedx ? c->mf_learning_rate : c->learning_rate, squares = 0;
    if (adagrad) {
        rate = (float)u->slot == c->nodeid_slot ? c->mf_learning_rate : c->feature_learning_rate;
        rate *= sqrt(c->mf_initial_g2sum / ((double)c->mf_initial_g2sum + *state));
    }
    float low = mf ? c->mf_min_bound : c->min_bound, high = mf ? c->mf_max_bound : c->max_bound;
    for (int64_t i = 0; i < n; i++) {
        double step = adagrad && !c->multi_node ? g[i] / u->sums[TC_SLOT_SHOW] : g[i];
        float moved = (float)(w[i] + step * rate);
        w[i] = moved < low ? low : moved > high ? high : moved;
        squares += step * step;
    }
    if (adagrad && n > 0)
        *state = (float)(*state + squares / (double)n);
}

static void train(const tc_table *table, const update *u, float *row) { /* S7 and S8 */
    const tc_table_config *c = &table->config;
    float show = (float)u->sums[TC_SLOT_SHOW], click = (float)u->sums[TC_SLOT_CLICK];
    row[TC_ROW_SHOW] += show;
    row[TC_ROW_CLICK] += click;
    row[TC_ROW_DELTA_SCORE] += score(c, show, click);
    row[TC_ROW_SLOT] = (float)u->slot;
    row[TC_ROW_UNSEEN_DAYS] = 0;
    optimize(c, u, row, false);
    if (row[TC_ROW_HAS_EMBEDX] != 0) {
        optimize(c, u, row, true);
    } else if (score(c, row[TC_ROW_SHOW], row[TC_ROW_CLICK]) >= c->mf_create_thresholds) {
        row[TC_ROW_HAS_EMBEDX] = 1;
        for (int32_t i = 0; i < c->embedx_dim; i++)
            row[TC_ROW_EMBEDX + i] =
                (float)((1 - erand48(((store *)table->state)->random)) * c->mf_initial_range);
        if (c->optimizer == TC_ADAGRAD)
            row[tc_row_layout_of(c).embedx_state] = 0;
    }
}

/* Adds one slot's gradients to `updates`, which has an entry per row (S5). */
static tc_status merge(tc_job *job, int32_t slot, const uint64_t *keys, update *updates) {
    const store *s = job->call->table->state;
    const tc_tensor *ids = tc_call_list(job->call, "ids")->tensors[slot];
    const tc_tensor *out_grad = tc_call_list(job->call, "out_grad")->tensors[slot];
    int64_t size = tc_call_attr(job->call, "size")->ints[slot];
    double factor = -(double)tc_sequence_count(ids);
    const void *data;
    TC_TRY(tc_job_read(job, out_grad, &data));
    for (int64_t i = 0; i < tc_numel(&ids->type); i++) {
        if (!find(s, keys[i]))
            continue;
        update *u = &updates[place_of(s, keys[i])];
        if (!u->sums)
            *u = (update){slot, size, TC_NEW(job->arena, double, size)};
        for (int64_t j = 0; j < size && j < u->size; j++)
            u->sums[j] += ((const float *)data)[i * size + j] * (j < TC_SLOT_EMBED_W ? 1 : factor);
    }
    return job->outputs[slot] ? copy_strided(job, job->outputs[slot], out_grad) : TC_OK;
}

static tc_status push(tc_job *job) {
    const uint64_t **keys;
    TC_TRY(read_keys(job, &keys));
    const store *s = job->call->table->state;
    update *updates = TC_NEW(job->arena, update, s->count);
    for (int32_t slot = 0; slot < job->call->output_count; slot++)
        TC_TRY(merge(job, slot, keys[slot], updates));
    for (size_t i = 0; i < s->count; i++)
        if (updates[i].sums)
            train(job->call->table, &updates[i], s->entries[i].row);
    return TC_OK;
}

const tc_kernel table_kernels[] = {
    {.op = "pull_gpups_sparse", .dtypes = TC_ONLY(TC_FLOAT32), .run = pull},
    {.op = "push_gpups_sparse", .dtypes = TC_ONLY(TC_FLOAT32), .run = push},
    {0},
};
