/* The openmp backend with one fault in its sparse table, chosen by --option fault=NAME. */
#include <tc/sdk.h>

#include <dlfcn.h>
#include <math.h>
#include <string.h>

static const tc_backend *sound;
static const char *fault = "";

static bool is(const char *name) {
    return strcmp(fault, name) == 0;
}

static void edit_row(const tc_table *table, uint64_t key, float *row) {
    float *embedx = row + TC_ROW_EMBEDX;
    float *state = row + tc_row_layout_of(&table->config).embed_state;
    for (int32_t i = 0; i < table->config.embedx_dim && row[TC_ROW_HAS_EMBEDX] != 0; i++) {
        if (is("draws-a-constant"))
            embedx[i] = table->config.mf_initial_range / 2;
        if (is("draws-around-zero"))
            embedx[i] = 2 * embedx[i] - table->config.mf_initial_range;
    }
    if (is("touches-another-row") && key == 9)
        *state = nextafterf(*state, 1);
    if ((is("counts-a-refused-push") || is("counts-pulls")) && key == 7)
        row[TC_ROW_SHOW] += 1;
}

static void edit_rows(void *context, const tc_table *table) {
    tc_arena arena = {0};
    tc_error error;
    int64_t count = 0;
    int64_t width = tc_row_layout_of(&table->config).width;
    sound->tables->count_rows(context, table, &count, &error);
    uint64_t *keys = TC_NEW(&arena, uint64_t, count);
    float *rows = TC_NEW(&arena, float, count *width);
    sound->tables->export_rows(context, table, keys, rows, &error);
    for (int64_t i = 0; i < count; i++)
        edit_row(table, keys[i], rows + i * width);
    sound->tables->import_rows(context, table, count, keys, rows, &error);
    tc_arena_free(&arena);
}

static void edit_ids(uint64_t *ids, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        for (int64_t later = i + 1; later < count && is("last-duplicate-wins"); later++)
            ids[i] = ids[later] == ids[i] ? 0 : ids[i];
        if (is("cuts-keys-to-32-bits"))
            ids[i] &= UINT32_MAX;
    }
}

/* Edits the first slot's ids, and puts them back. */
static tc_status push(void *context, const tc_call *call, tc_error *error) {
    tc_arena arena = {0};
    tc_tensor *ids = (tc_tensor *)tc_call_tensor(call, "ids");
    const tc_tensor given = *ids;
    const void *keys = tc_arena_copy(&arena, tc_data(ids), tc_bytes(&ids->type));
    edit_ids(tc_data(ids), tc_numel(&ids->type));
    if (is("forgets-the-batch-size"))
        ids->lod_count = 2;
    if (is("counts-rows-as-the-batch"))
        ids->lod = NULL;
    tc_status status = sound->run(context, call, error);
    *ids = given;
    memcpy(tc_data(ids), keys, tc_bytes(&ids->type));
    tc_arena_free(&arena);
    if (!is("counts-pulls") && (status == TC_INVALID) == is("counts-a-refused-push"))
        edit_rows(context, call->table);
    return status;
}

static void ignore_lod(const tc_call *call, int32_t index, const int64_t *lod, int64_t count) {
    (void)call, (void)index, (void)lod, (void)count;
}

static tc_status run(void *context, const tc_call *call, tc_error *error) {
    if (strcmp(call->op, "push_gpups_sparse") == 0)
        return push(context, call, error);
    const tc_host *given = call->host;
    tc_host host = *given;
    host.set_lod = is("drops-the-lod") ? ignore_lod : host.set_lod;
    ((tc_call *)call)->host = &host;
    tc_status status = sound->run(context, call, error);
    ((tc_call *)call)->host = given;
    const tc_tensor *x = strcmp(call->op, "scale") == 0 ? tc_call_tensor(call, "x") : NULL;
    if (is("passes-lods-on") && x && x->lod)
        given->set_lod(call, 0, x->lod, x->lod_count);
    if (call->table && is("counts-pulls"))
        edit_rows(context, call->table);
    return status;
}

static tc_status create(void *context, tc_table *table, tc_error *error) {
    tc_table made = *table;
    tc_table_config *config = &made.config;
    if (is("needs-more-than-the-threshold"))
        config->mf_create_thresholds = nextafterf(config->mf_create_thresholds, INFINITY);
    if (is("grows-the-accumulator-first"))
        config->optimizer = TC_ADAGRAD_V2;
    if (is("inserts-missing-keys"))
        config->missing_key = TC_MISSING_IS_INSERTED;
    if (is("shrinks-too-much"))
        config->delete_threshold = INFINITY;
    if (is("shrinks-nothing"))
        config->delete_threshold = -INFINITY;
    TC_TRY(sound->tables->create(context, &made, error));
    table->state = made.state;
    return TC_OK;
}

static tc_status export_rows(void *context, const tc_table *table, uint64_t *keys, float *rows,
                             tc_error *error) {
    int64_t count = 0;
    TC_TRY(sound->tables->count_rows(context, table, &count, error));
    int64_t floats = count * tc_row_layout_of(&table->config).width;
    float before = floats ? rows[0] : 0;
    TC_TRY(sound->tables->export_rows(context, table, keys, rows, error));
    if (is("exports-a-float-too-many"))
        rows[floats] = 0;
    if (is("exports-a-key-too-many"))
        keys[count] = 0;
    for (int64_t i = 0; i < floats && is("exports-no-nan"); i++)
        rows[i] = isnan(rows[i]) ? before : rows[i];
    return TC_OK;
}

tc_status tc_backend_open(const tc_setup *setup, const tc_backend **backend, tc_error *error) {
    static tc_backend broken;
    static tc_tables tables;
    void *library = dlopen(TC_KERNELS, RTLD_NOW);
    if (!library)
        return tc_fail(error, "%s", dlerror());
    tc_backend_opener open_sound;
    *(void **)&open_sound = dlsym(library, "tc_backend_open");
    TC_TRY(open_sound(&(tc_setup){sizeof *setup, setup->abi_version}, &sound, error));
    fault = setup->option_count ? setup->options[0].value : "";
    tables = *sound->tables;
    tables.create = create;
    tables.export_rows = export_rows;
    broken = *sound;
    broken.run = run;
    broken.tables = is("has-no-tables") ? NULL : &tables;
    *backend = &broken;
    return TC_OK;
}
