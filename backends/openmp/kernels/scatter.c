/* Writing a tensor at indices. */
#include "engines/rows.h"
#include "kernels.h"

/* What updates do to the rows that they go to. Both together replace a row by their sum. */
enum { CLEAR = 1 << 0, ADD = 1 << 1, REPLACE = 0 };

static tc_status update(tc_job *job, const tc_omp_rows *rows, const tc_tensor *updates,
                        unsigned effect) {
    const tc_tensor *out = job->outputs[0];
    if (!job->call->inplace)
        TC_TRY(tc_omp_copy(job, out, tc_call_tensor(job->call, "x")));
    else if (updates->memory == out->memory)
        TC_TRY(tc_omp_spread(job, &updates->type, &updates));
    if (effect != ADD)
        tc_omp_scatter(job, rows, out, effect & CLEAR ? NULL : updates);
    return effect & ADD ? tc_omp_scatter_add(job, rows, out, updates) : TC_OK;
}

static tc_status x_grad(tc_job *job, const tc_omp_rows *rows, bool is_kept) {
    if (!job->outputs[0])
        return TC_OK;
    TC_TRY(tc_omp_copy(job, job->outputs[0], tc_call_tensor(job->call, "out_grad")));
    if (!is_kept)
        tc_omp_scatter(job, rows, job->outputs[0], NULL);
    return TC_OK;
}

static tc_status scatter(tc_job *job) {
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    return update(job, &rows, tc_call_tensor(job->call, "updates"),
                  tc_call_int(job->call, "overwrite") ? REPLACE : CLEAR | ADD);
}

static tc_status scatter_nd_add(tc_job *job) {
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    return update(job, &rows, tc_call_tensor(job->call, "updates"), ADD);
}

static tc_status gradients(tc_job *job, bool keeps_x) {
    const tc_tensor *updates_grad = job->outputs[1];
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    if (updates_grad && tc_numel(&updates_grad->type) > tc_numel(&rows.selected))
        tc_omp_clear(job, updates_grad);
    if (updates_grad)
        tc_omp_gather(job, &rows, updates_grad, tc_call_tensor(job->call, "out_grad"));
    return x_grad(job, &rows, keeps_x);
}

static tc_status scatter_grad(tc_job *job) {
    return gradients(job, false);
}

static tc_status scatter_nd_add_grad(tc_job *job) {
    return gradients(job, true);
}

static tc_status index_put(tc_job *job) {
    const tc_tensor *value = tc_call_tensor(job->call, "value");
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    if (tc_numel(&value->type) != tc_numel(&rows.selected))
        TC_TRY(tc_omp_spread(job, &rows.selected, &value));
    return update(job, &rows, value, tc_call_int(job->call, "accumulate") ? ADD : REPLACE);
}

static tc_status index_put_grad(tc_job *job) {
    const tc_tensor *value_grad = job->outputs[1], *terms = value_grad;
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    TC_TRY(x_grad(job, &rows, tc_call_int(job->call, "accumulate")));
    if (!value_grad)
        return TC_OK;
    if (tc_numel(&value_grad->type) != tc_numel(&rows.selected))
        TC_TRY(tc_job_scratch(job, &rows.selected, &terms));
    tc_omp_gather(job, &rows, terms, tc_call_tensor(job->call, "out_grad"));
    return terms == value_grad ? TC_OK
                               : tc_omp_sum(job, value_grad, &(tc_omp_expression){NULL, {terms}});
}

const tc_kernel tc_omp_scatter_kernels[] = {
    {"scatter", TC_ALL_DTYPES, scatter},
    {"scatter_grad", TC_INEXACT, scatter_grad},
    {"scatter_nd_add", TC_ALL_DTYPES, scatter_nd_add},
    {"scatter_nd_add_grad", TC_INEXACT, scatter_nd_add_grad},
    {"index_put", TC_ALL_DTYPES, index_put},
    {"index_put_grad", TC_INEXACT, index_put_grad},
    {0},
};
