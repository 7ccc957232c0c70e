/* The sparse table behind the ABI. */
#include "kernels.h"

enum { MISSING_KEY_RULE = 5 };

static tc_status run(tc_job *job, const tc_tensor *const *values, tc_omp_server serve) {
    const tc_input *ids = tc_call_list(job->call, "ids");
    tc_omp_slot *slots = TC_NEW(job->arena, tc_omp_slot, ids->count);
    for (int32_t i = 0; i < ids->count; i++) {
        const tc_tensor *keys, *dense;
        TC_TRY(tc_job_row_major(job, ids->tensors[i], &keys));
        TC_TRY(tc_job_row_major(job, values[i], &dense));
        slots[i] = (tc_omp_slot){tc_numel(&keys->type), tc_data(keys),
                                 (int32_t)tc_call_attr(job->call, "size")->ints[i], tc_data(dense)};
    }
    tc_omp_batch batch = {ids->count, slots, tc_sequence_count(ids->tensors[0])};
    tc_status status = serve(job->call->table->state, &batch, job->error);
    return status == TC_INVALID
               ? tc_job_refuse(job, TC_NOT_FOUND, MISSING_KEY_RULE, job->error->message)
               : status;
}

tc_status tc_omp_run_pull(tc_job *job, tc_omp_server serve) {
    return run(job, job->outputs, serve);
}

/* The views come first, so that nothing can fail once the table has changed. */
tc_status tc_omp_run_push(tc_job *job, tc_omp_server serve) {
    const tc_tensor *const *gradients = tc_call_list(job->call, "out_grad")->tensors;
    for (int32_t i = 0; i < job->call->output_count; i++)
        if (job->call->wanted[i])
            TC_TRY(tc_job_view(job, i, gradients[i], gradients[i]->strides, 0));
    return run(job, gradients, serve);
}

static tc_status pull(tc_job *job) {
    return tc_omp_run_pull(job, tc_omp_pull);
}

static tc_status push(tc_job *job) {
    return tc_omp_run_push(job, tc_omp_push);
}

const tc_kernel tc_omp_sparse_kernels[] = {
    {"pull_gpups_sparse", TC_ONLY(TC_FLOAT32), pull, TC_KERNEL_STRIDED},
    {"push_gpups_sparse", TC_ONLY(TC_FLOAT32), push, TC_KERNEL_STRIDED | TC_KERNEL_OWN_OUTPUTS},
    {0},
};

static tc_status create(void *sdk, tc_table *table, tc_error *error) {
    table->state = tc_omp_table_new(((const tc_sdk *)sdk)->context, &table->config, NULL);
    return table->state ? TC_OK : tc_fail(error, "there is no memory for a table");
}

static void destroy(void *sdk, tc_table *table) {
    (void)sdk;
    tc_omp_table_free(table->state);
}

static tc_status import_rows(void *sdk, const tc_table *table, int64_t count, const uint64_t *keys,
                             const float *rows, tc_error *error) {
    (void)sdk;
    return tc_omp_import(table->state, count, keys, rows, error);
}

static tc_status count_rows(void *sdk, const tc_table *table, int64_t *count, tc_error *error) {
    (void)sdk, (void)error;
    *count = tc_omp_row_count(table->state);
    return TC_OK;
}

static tc_status export_rows(void *sdk, const tc_table *table, uint64_t *keys, float *rows,
                             tc_error *error) {
    (void)sdk, (void)error;
    tc_omp_export(table->state, keys, rows);
    return TC_OK;
}

static tc_status shrink(void *sdk, const tc_table *table, tc_error *error) {
    (void)sdk;
    return tc_omp_shrink(table->state, error);
}

const tc_tables tc_omp_tables = {sizeof(tc_tables), create,      destroy, import_rows,
                                 count_rows,        export_rows, shrink};
