/* Faults of sparse tables. */
#include "quirk.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SOUND tc_sound_backend()->tables

/* ---- Editing what a sound kernel sees ---- */

/* Copies of a push's ids, which the sound kernel will take in their place. */
static tc_tensor **edit_slots(tc_job *job) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    const tc_input *ids = tc_call_list(call, "ids");
    tc_tensor **slots = TC_NEW(job->arena, tc_tensor *, ids->count + 1);
    for (int32_t i = 0; i < ids->count; i++)
        slots[i] = tc_converted(job, ids->tensors[i], TC_INT64);
    tc_call_set_list(call, job->arena, "ids", (const tc_tensor *const *)slots, ids->count);
    job->call = call;
    return slots;
}

typedef struct contents {
    int64_t count, width;
    uint64_t *keys;
    float *rows;
} contents;

static contents take_rows(const tc_table *table, tc_arena *arena) {
    void *context = tc_sound_backend()->context;
    contents c = {.width = tc_row_layout_of(&table->config).width};
    SOUND->count_rows(context, table, &c.count, &(tc_error){0});
    c.keys = TC_NEW(arena, uint64_t, c.count);
    c.rows = TC_NEW(arena, float, c.width *c.count);
    SOUND->export_rows(context, table, c.keys, c.rows, &(tc_error){0});
    return c;
}

static tc_status put_rows(const tc_table *table, const contents *c, tc_error *error) {
    return SOUND->import_rows(tc_sound_backend()->context, table, c->count, c->keys, c->rows,
                              error);
}

/* ---- Push ---- */

static tc_status last_duplicate_wins(tc_job *job) {
    for (tc_tensor **slot = edit_slots(job); *slot; slot++) {
        uint64_t *ids = (*slot)->memory;
        for (int64_t i = 0, count = tc_numel(&(*slot)->type); i < count; i++)
            for (int64_t later = i + 1; later < count && ids[i]; later++)
                ids[i] = ids[later] == ids[i] ? 0 : ids[i];
    }
    return tc_sound_kernel(job);
}

static tc_status batch_scaling_is_forgotten(tc_job *job) {
    tc_tensor *first = edit_slots(job)[0];
    first->lod =
        tc_arena_copy(job->arena, (int64_t[]){0, first->type.shape[0]}, 2 * sizeof(int64_t));
    first->lod_count = 2;
    return tc_sound_kernel(job);
}

static const void *resetting; /* the table that was last pushed to, until it is pulled */

static void destroy_in_a_reset(void *context, tc_table *table) {
    resetting = NULL;
    SOUND->destroy(context, table);
}

static void end_resets(tc_backend *backend, tc_autograd *engine, tc_tables *tables) {
    (void)backend, (void)engine;
    tables->destroy = destroy_in_a_reset;
}

static tc_status push_is_wiped_by_a_reset(tc_job *job) {
    bool pushes = strcmp(job->call->op, "push_gpups_sparse") == 0;
    if (pushes && resetting == job->call->table->state) {
        const tc_tensor *first = edit_slots(job)[0];
        memset(first->memory, 0, tc_numel(&first->type) ? sizeof(uint64_t) : 0);
    }
    resetting = pushes ? job->call->table->state : NULL;
    return tc_sound_kernel(job);
}

/* Runs a push on rows that `before` has changed. `after` gets each with what it was before. */
typedef void (*row_edit)(const tc_job *job, float *row, const float *original);

static tc_status push_between(tc_job *job, row_edit before, row_edit after) {
    const tc_table *table = job->call->table;
    contents original = take_rows(table, job->arena);
    contents edited = take_rows(table, job->arena);
    for (int64_t at = 0; at < edited.count * edited.width; at += edited.width)
        before(job, edited.rows + at, NULL);
    TC_TRY(put_rows(table, &edited, job->error));
    tc_status status = tc_sound_kernel(job);
    contents pushed = take_rows(table, job->arena); /* new rows come last */
    for (int64_t at = 0; at < original.count * original.width; at += original.width) {
        size_t bytes = (size_t)original.width * sizeof(float);
        if (memcmp(pushed.rows + at, edited.rows + at, bytes) == 0)
            memcpy(pushed.rows + at, original.rows + at, bytes);
        else
            after(job, pushed.rows + at, original.rows + at);
    }
    TC_TRY(put_rows(table, &pushed, job->error));
    return status;
}

static tc_row_layout layout_of(const tc_job *job) {
    return tc_row_layout_of(&job->call->table->config);
}

static bool uses(const tc_job *job, tc_optimizer optimizer) {
    return job->call->table->config.optimizer == optimizer;
}

static void keep_row(const tc_job *job, float *row, const float *original) {
    (void)job, (void)row, (void)original;
}

/* embed_w moves as if its step had been damped by the accumulator that comes out of this push. */
static void redo_with_the_new_accumulator(const tc_job *job, float *row, const float *original) {
    float initial = job->call->table->config.mf_initial_g2sum;
    int32_t at = layout_of(job).embed_state;
    float step = row[TC_ROW_EMBED_W] - original[TC_ROW_EMBED_W];
    row[TC_ROW_EMBED_W] =
        original[TC_ROW_EMBED_W] + step * sqrtf((initial + original[at]) / (initial + row[at]));
}

static tc_status accumulator_grows_first(tc_job *job) {
    return uses(job, TC_ADAGRAD) ? push_between(job, keep_row, redo_with_the_new_accumulator)
                                 : tc_sound_kernel(job);
}

/* Afterwards the powers are those of one step on, so only the weight shows the fault. */
static void advance_powers(const tc_job *job, float *row, const float *original) {
    const tc_table_config *config = &job->call->table->config;
    int32_t p1 = layout_of(job).embed_state + 2;
    row[p1] = (original ? original : row)[p1] * config->beta1_decay_rate;
    row[p1 + 1] = (original ? original : row)[p1 + 1] * config->beta2_decay_rate;
}

static tc_status adam_is_a_step_ahead(tc_job *job) {
    return uses(job, TC_ADAM) ? push_between(job, advance_powers, advance_powers)
                              : tc_sound_kernel(job);
}

/* Swaps the second moments with what lies right after the slot's first ones. */
static void swap_moments(const tc_job *job, float *row, const float *original) {
    int64_t used = tc_call_attr(job->call, "size")->ints[0] - TC_SLOT_EMBEDX;
    float *first = row + layout_of(job).embedx_state;
    for (int64_t n = 0; n < used; n++) {
        int64_t i = original ? used - 1 - n : n;
        float *second = first + job->call->table->config.embedx_dim + i;
        float kept = first[used + i];
        first[used + i] = *second;
        *second = kept;
    }
}

static tc_status adam_mistakes_the_width(tc_job *job) {
    return uses(job, TC_ADAM) ? push_between(job, swap_moments, swap_moments)
                              : tc_sound_kernel(job);
}

/* ---- Pull, growth and export ---- */

static tc_status pull_asserts_on_a_missing_key(tc_job *job) {
    contents c = take_rows(job->call->table, job->arena);
    for (tc_tensor **slot = edit_slots(job); *slot; slot++) {
        for (int64_t i = 0; i < tc_numel(&(*slot)->type); i++) {
            uint64_t id = ((const uint64_t *)(*slot)->memory)[i];
            if (id && job->call->table->config.missing_key == TC_MISSING_IS_ZEROS &&
                !memmem(c.keys, (size_t)c.count * sizeof id, &id, sizeof id))
                abort();
        }
    }
    return tc_sound_kernel(job);
}

/* The keys' room is rounded up to whole buckets, and that of the rows is not. */
static tc_status import_into_too_few_rows(void *context, const tc_table *table, int64_t count,
                                          const uint64_t *keys, const float *rows,
                                          tc_error *error) {
    enum { FIRST_CAPACITY = 256, BUCKET = 128 };
    tc_arena arena = {0};
    bool grows = take_rows(table, &arena).count > 0;
    tc_status status = SOUND->import_rows(context, table, count, keys, rows, error);
    contents c = take_rows(table, &arena);
    if (status == TC_OK && grows && c.count > FIRST_CAPACITY && c.count % BUCKET) {
        memcpy(c.rows + (c.count - 1) * c.width, c.rows, (size_t)c.width * sizeof(float));
        status = put_rows(table, &c, error);
    }
    tc_arena_free(&arena);
    return status;
}

static void growth_leaves_too_few_rows(tc_backend *backend, tc_autograd *engine,
                                       tc_tables *tables) {
    (void)backend, (void)engine;
    tables->import_rows = import_into_too_few_rows;
}

static tc_status export_32_bits(void *context, const tc_table *table, uint64_t *keys, float *rows,
                                tc_error *error) {
    int64_t count;
    TC_TRY(SOUND->count_rows(context, table, &count, error));
    TC_TRY(SOUND->export_rows(context, table, keys, rows, error));
    for (int64_t i = 0; i < count; i++)
        keys[i] &= UINT32_MAX;
    return TC_OK;
}

static void export_narrows_keys(tc_backend *backend, tc_autograd *engine, tc_tables *tables) {
    (void)backend, (void)engine;
    tables->export_rows = export_32_bits;
}

#define PULL "pull_gpups_sparse"
#define PUSH "push_gpups_sparse"

const tc_quirk tc_table_faults[] = {
    {"last-duplicate-wins", "keeps only the last gradient of a key", "sparse/*", .ops = PUSH,
     last_duplicate_wins},
    {"batch-scaling-is-forgotten", "does not multiply by the batch size", "sparse/*", .ops = PUSH,
     batch_scaling_is_forgotten},
    {"accumulator-grows-first", "adagrad updates its accumulator before the weight", "sparse/*",
     .ops = PUSH, accumulator_grows_first},
    {"push-is-wiped-by-a-reset", "loses a row of a push that follows a push", "sparse/*",
     "https://github.com/PaddlePaddle/Paddle/pull/12909", PULL " " PUSH, push_is_wiped_by_a_reset,
     .install = end_resets},
    {"adam-is-a-step-ahead", "corrects the bias for the next step", "sparse/*adam*",
     "https://github.com/PaddlePaddle/Paddle/issues/53052", PUSH, adam_is_a_step_ahead},
    {"adam-mistakes-the-width", "looks for the second moment at another width", "sparse/*adam*",
     "https://github.com/NVIDIA/recsys-examples/issues/419", PUSH, adam_mistakes_the_width},
    {"pull-asserts-on-a-missing-key", "aborts where it should give zeros", "sparse/*",
     "https://github.com/NVIDIA-Merlin/HugeCTR/issues/76", PULL, pull_asserts_on_a_missing_key},
    {"growth-leaves-too-few-rows", "grows its keys further than its rows", "sparse/*",
     "https://github.com/NVIDIA/recsys-examples/pull/490", .install = growth_leaves_too_few_rows},
    {"export-narrows-keys", "exports 32 bits of each key", "sparse/*",
     "https://github.com/NVIDIA-Merlin/NVTabular/issues/1264", .install = export_narrows_keys},
    {0},
};
