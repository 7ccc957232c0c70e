/* Follows a few keys of every slot through a pull, a push, and the same pull again. The reference's
 * table holds only those keys. */
#include "bench/check.h"

enum { SAMPLES_PER_SLOT = 4 };

typedef struct sample {
    int32_t slot;
    int64_t position;
    uint64_t key;
} sample;

typedef struct probe {
    tc_check *check;
    tc_trial *trial;
    tc_call *push; /* on the ledger's arrays, and on the small table */
    tc_table *table;
    sample *samples;
    int32_t sample_count;
    bool is_embedding;
} probe;

static void copy_floats(const tc_array *from, int64_t first, int64_t count, float *to) {
    int64_t held = from->period ? from->period : tc_numel(&from->tensor.type);
    tc_tile(from->tensor.memory, (size_t)held * sizeof *to, (size_t)first * sizeof *to,
            (size_t)count * sizeof *to, to);
}

static void choose_samples(probe *p) {
    const tc_input *ids = tc_call_list(p->push, "ids");
    for (int32_t slot = 0; slot < ids->count; slot++) {
        for (int64_t i = 0; i < SAMPLES_PER_SLOT; i++) {
            int64_t position = tc_sample_place(i, slot, tc_numel(&ids->tensors[slot]->type));
            sample chosen = {slot, position, ((uint64_t *)ids->tensors[slot]->memory)[position]};
            TC_PUSH(&p->trial->arena, p->samples, p->sample_count, chosen);
        }
    }
}

static tc_status import_samples(probe *p) {
    tc_trial *t = p->trial;
    const tc_value *given = t->loaded->program.steps[TC_CREATE_STEP].operands.items[2];
    const tc_array *all = tc_ledger_get(&t->ledger, given);
    int32_t width = tc_row_layout_of(&p->table->config).width;
    tc_keyed_rows rows = {p->sample_count, TC_NEW(&t->arena, uint64_t, p->sample_count),
                          TC_NEW(&t->arena, float, (int64_t)p->sample_count *width)};
    for (int64_t i = 0; all && i < rows.count; i++) {
        rows.keys[i] = p->samples[i].key;
        copy_floats(all, (int64_t)(rows.keys[i] - 1) * width, width, rows.rows + i * width);
    }
    if (!all || !tc_sort_rows(&rows, width, true, &t->arena))
        return tc_fail(t->error, "there is no memory for the rows");
    p->table->config.missing_key = TC_MISSING_IS_ZEROS;
    p->table->state = tc_rows_of(&p->table->config, rows.count, rows.keys, rows.rows, &t->arena);
    return TC_OK;
}

/* Columns of what the sample has pulled, against `expected` from `at` on. */
static tc_status check_columns(probe *p, const sample *s, int64_t column, int64_t count,
                               const tc_array *expected, int64_t at) {
    const tc_step *pull = &p->trial->loaded->program.steps[TC_PULL_STEP];
    tc_type type = pull->outputs.items[s->slot]->tensor.type;
    int64_t *width = &type.shape[type.rank - 1];
    *width -= p->is_embedding ? TC_SLOT_EMBEDX : 0;
    return tc_check_stretch(
        p->check, (tc_stretch){s->slot, &type, s->position * *width + column, count}, expected, at);
}

static int64_t row_of(const probe *p, const tc_rows *rows, const sample *s) {
    return tc_find_row(rows, s->key) * tc_row_layout_of(&p->table->config).width;
}

/* Rule S3. */
static tc_status check_pull(probe *p, const tc_rows *rows) {
    int64_t dim = p->table->config.embedx_dim;
    for (const sample *s = p->samples; s < p->samples + p->sample_count; s++) {
        int64_t row = row_of(p, rows, s);
        if (p->is_embedding) {
            TC_TRY(check_columns(p, s, 0, dim, rows->array, row + TC_ROW_EMBEDX));
            continue;
        }
        TC_TRY(check_columns(p, s, TC_SLOT_SHOW, 2, rows->array, row + TC_ROW_SHOW));
        TC_TRY(check_columns(p, s, TC_SLOT_EMBED_W, 1 + dim, rows->array, row + TC_ROW_EMBED_W));
    }
    return tc_demand_sharpness(p->check, "the pull");
}

/* ---- An embedding: the ops `sum` and `adagrad`, on the row of each key ---- */

static const tc_tensor *floats(tc_arena *arena, tc_type type, float *elements) {
    return &tc_array_of(arena, &type, elements)->tensor;
}

static tc_status merge_gradients(probe *p, uint64_t key, tc_arrays *merged) {
    tc_trial *t = p->trial;
    const tc_input *ids = tc_call_list(p->push, "ids");
    const tc_input *gradients = tc_call_list(p->push, "out_grad");
    int64_t dim = p->table->config.embedx_dim;
    float *row = TC_NEW(&t->arena, float, dim);
    tc_text terms = {&t->arena};
    int64_t count = 0;
    for (int32_t slot = 0; slot < ids->count; slot++) {
        for (int64_t i = 0, end = tc_numel(&ids->tensors[slot]->type); i < end; i++) {
            if (((uint64_t *)ids->tensors[slot]->memory)[i] != key)
                continue;
            copy_floats((const tc_array *)gradients->tensors[slot],
                        i * (TC_SLOT_EMBEDX + dim) + TC_SLOT_EMBEDX, dim, row);
            tc_text_append(&terms, row, (size_t)dim * sizeof *row);
            count++;
        }
    }
    tc_call *sum = tc_call_new(&t->arena, tc_op_find("sum"));
    tc_call_set_tensor(
        sum, &t->arena, "x",
        floats(&t->arena, (tc_type){TC_FLOAT32, 2, {count, dim}}, (float *)terms.data));
    tc_attr_set_ints(tc_call_edit_attr(sum, "axis"), &t->arena, &(int64_t){0}, 1);
    return tc_evaluate(sum, tc_settings_of(t), &t->arena, merged, t->error);
}

static tc_status check_trained_row(probe *p, const sample *s) {
    tc_trial *t = p->trial;
    tc_arena *arena = &t->arena;
    tc_table_config *config = &p->table->config;
    const tc_rows *rows = p->table->state;
    tc_type type = {TC_FLOAT32, 1, {config->embedx_dim}};
    float *weights = (float *)rows->array->tensor.memory + row_of(p, rows, s) + TC_ROW_EMBEDX;
    float *moment = TC_NEW(arena, float, config->embedx_dim);
    tc_tile(&config->mf_initial_g2sum, sizeof *moment, 0, tc_bytes(&type), moment);
    tc_arrays results;
    TC_TRY(merge_gradients(p, s->key, &results));
    tc_call *step = tc_call_new(arena, tc_op_find("adagrad"));
    tc_call_set_tensor(step, arena, "param", floats(arena, type, weights));
    tc_call_set_tensor(step, arena, "grad", &results.items[0]->tensor);
    tc_call_set_tensor(step, arena, "moment", floats(arena, type, moment));
    tc_call_set_tensor(step, arena, "learning_rate",
                       floats(arena, (tc_type){TC_FLOAT32, 1, {1}}, &config->mf_learning_rate));
    tc_attr_set_real(tc_call_edit_attr(step, "epsilon"), config->mf_ada_epsilon);
    TC_TRY(tc_evaluate(step, tc_settings_of(t), arena, &results, t->error));
    return check_columns(p, s, 0, config->embedx_dim, results.items[0], 0);
}

tc_status tc_check_table(tc_check *check) {
    tc_trial *t = &check->trial;
    tc_contestant *c = check->contestant;
    probe p = {check, t,
               tc_ledger_bind(&t->ledger, t->loaded->program.steps[TC_PUSH_STEP].call, &t->arena),
               .is_embedding = c->reply.is_embedding};
    if (!p.push)
        return tc_fail(t->error, "there is no memory for the inputs");
    p.table = (tc_table *)p.push->table;
    choose_samples(&p);
    TC_TRY(import_samples(&p));
    TC_TRY(check_pull(&p, p.table->state));

    c->iteration = 0;
    check->after_push = true;
    TC_TRY(tc_iterate(c, 1));
    if (!p.is_embedding) {
        tc_arrays pushed;
        TC_TRY(tc_evaluate(p.push, tc_settings_of(t), &t->arena, &pushed, t->error));
        return check_pull(&p, pushed.rows);
    }
    for (int32_t i = 0; i < p.sample_count; i++)
        TC_TRY(check_trained_row(&p, &p.samples[i]));
    return tc_demand_sharpness(check, "the update");
}
