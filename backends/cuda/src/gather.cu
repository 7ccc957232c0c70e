/* Reading a tensor at indices. The ops differ only in the rows that they choose. */
#include "rows.cuh"

namespace tc {
namespace {

tc_status run_gather(tc_job *job) {
    Rows rows = {};
    TC_TRY(choose_rows(job, &rows));
    return gather_rows(job, rows, job->outputs[0], job->call->inputs[0].tensors[0]);
}

tc_status run_gather_grad(tc_job *job) {
    Rows rows = {};
    TC_TRY(choose_rows(job, &rows));
    TC_TRY(fill_with_zeros(job, job->outputs[0]));
    return scatter_rows(job, rows, Effect::replace_by_sum, job->outputs[0],
                        tc_call_tensor(job->call, "out_grad"));
}

tc_status run_masked_select(tc_job *job) {
    tc_tensor x = *tc_call_tensor(job->call, "x");
    Rows rows = {};
    TC_TRY(choose_rows(job, &rows));
    if (tc_numel(&x.type) != tc_numel(&rows.indexed))
        TC_TRY(spread(job, rows.indexed, &x));
    TC_TRY(tc_job_output(job, 0, &rows.selected));
    return gather_rows(job, rows, job->outputs[0], &x);
}

tc_status run_masked_select_grad(tc_job *job) {
    tc_tensor terms = *job->outputs[0];
    Rows rows = {};
    TC_TRY(choose_rows(job, &rows));
    bool is_broadcast = tc_numel(&terms.type) != tc_numel(&rows.indexed);
    if (is_broadcast)
        TC_TRY(scratch_tensor(job, rows.indexed, rows.indexed.dtype, &terms));
    TC_TRY(fill_with_zeros(job, &terms));
    TC_TRY(place_rows(job, rows, &terms, tc_call_tensor(job->call, "out_grad")));
    return is_broadcast ? sum_into(job, job->outputs[0], &terms) : TC_OK;
}

tc_status run_one_hot(tc_job *job) {
    const float one = 1;
    tc_tensor ones;
    Rows rows = {};
    TC_TRY(choose_rows(job, &rows));
    TC_TRY(scratch_tensor(job, tc_type{}, TC_FLOAT32, &ones));
    TC_TRY(upload_array(job, data<float>(&ones), &one, 1));
    TC_TRY(spread(job, rows.selected, &ones));
    TC_TRY(fill_with_zeros(job, job->outputs[0]));
    return place_rows(job, rows, job->outputs[0], &ones);
}

} // namespace

const tc_kernel gather_kernels[] = {
    {"gather", TC_ALL_DTYPES, run_gather},
    {"gather_grad", TC_INEXACT, run_gather_grad},
    {"index_select", TC_ALL_DTYPES, run_gather},
    {"index_select_grad", TC_INEXACT, run_gather_grad},
    {"index_sample", TC_ALL_DTYPES, run_gather},
    {"index_sample_grad", TC_INEXACT, run_gather_grad},
    {"gather_nd", TC_ALL_DTYPES, run_gather},
    {"gather_nd_grad", TC_INEXACT, run_gather_grad},
    {"take_along_axis", TC_ALL_DTYPES, run_gather},
    {"take_along_axis_grad", TC_INEXACT, run_gather_grad},
    {"masked_select", TC_ALL_DTYPES, run_masked_select, TC_KERNEL_OWN_OUTPUTS},
    {"masked_select_grad", TC_INEXACT, run_masked_select_grad},
    {"one_hot", TC_INTEGERS, run_one_hot},
    {},
};

} // namespace tc
