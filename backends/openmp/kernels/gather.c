/* Reading a tensor at indices. The ops differ only in the rows that they choose. */
#include "engines/rows.h"
#include "kernels.h"

static tc_status gather(tc_job *job) {
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    tc_omp_gather(job, &rows, job->outputs[0], job->call->inputs[0].tensors[0]);
    return TC_OK;
}

static tc_status gather_grad(tc_job *job) {
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    tc_omp_clear(job, job->outputs[0]);
    return tc_omp_scatter_add(job, &rows, job->outputs[0], tc_call_tensor(job->call, "out_grad"));
}

static tc_status masked_select(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    if (tc_numel(&x->type) != tc_numel(&rows.indexed))
        TC_TRY(tc_omp_spread(job, &rows.indexed, &x));
    TC_TRY(tc_job_output(job, 0, &rows.selected));
    tc_omp_gather(job, &rows, job->outputs[0], x);
    return TC_OK;
}

static tc_status masked_select_grad(tc_job *job) {
    const tc_tensor *x_grad = job->outputs[0], *terms = x_grad;
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    if (tc_numel(&x_grad->type) != tc_numel(&rows.indexed))
        TC_TRY(tc_job_scratch(job, &rows.indexed, &terms));
    tc_omp_clear(job, terms);
    tc_omp_scatter(job, &rows, terms, tc_call_tensor(job->call, "out_grad"));
    return terms == x_grad ? TC_OK : tc_omp_sum(job, x_grad, &(tc_omp_expression){NULL, {terms}});
}

static tc_status one_hot(tc_job *job) {
    float one = 1;
    const tc_tensor scalar = tc_tensor_of(&(tc_type){TC_FLOAT32}, &one), *ones = &scalar;
    tc_omp_rows rows;
    TC_TRY(tc_omp_choose_rows(job, &rows));
    TC_TRY(tc_omp_spread(job, &rows.selected, &ones));
    tc_omp_clear(job, job->outputs[0]);
    tc_omp_scatter(job, &rows, job->outputs[0], ones);
    return TC_OK;
}

const tc_kernel tc_omp_gather_kernels[] = {
    {"gather", TC_ALL_DTYPES, gather},
    {"gather_grad", TC_INEXACT, gather_grad},
    {"index_select", TC_ALL_DTYPES, gather},
    {"index_select_grad", TC_INEXACT, gather_grad},
    {"index_sample", TC_ALL_DTYPES, gather},
    {"index_sample_grad", TC_INEXACT, gather_grad},
    {"gather_nd", TC_ALL_DTYPES, gather},
    {"gather_nd_grad", TC_INEXACT, gather_grad},
    {"take_along_axis", TC_ALL_DTYPES, gather},
    {"take_along_axis_grad", TC_INEXACT, gather_grad},
    {"masked_select", TC_ALL_DTYPES, masked_select, TC_KERNEL_OWN_OUTPUTS},
    {"masked_select_grad", TC_INEXACT, masked_select_grad},
    {"one_hot", TC_INTEGERS, one_hot},
    {0},
};
