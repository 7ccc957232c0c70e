/* Writing a tensor at indices. */
#include "rows.cuh"

namespace tc {
namespace {

tc_status update(tc_job *job, Effect effect, bool broadcasts) {
    const tc_tensor *out = job->outputs[0];
    tc_tensor updates = *job->call->inputs[2].tensors[0];
    Rows rows = {};
    TC_TRY(choose_rows(job, &rows));
    if (broadcasts && tc_numel(&updates.type) != tc_numel(&rows.selected))
        TC_TRY(spread(job, rows.selected, &updates));
    else if (updates.memory == out->memory)
        TC_TRY(spread(job, updates.type, &updates));
    if (!job->call->inplace)
        TC_TRY(copy(job, out, tc_call_tensor(job->call, "x")));
    return scatter_rows(job, rows, effect, out, &updates);
}

tc_status gradients(tc_job *job, bool keeps_x, bool broadcasts) {
    const tc_tensor *g = tc_call_tensor(job->call, "out_grad");
    const tc_tensor *x_grad = job->outputs[0], *updates_grad = job->outputs[1];
    Rows rows = {};
    TC_TRY(choose_rows(job, &rows));
    if (x_grad)
        TC_TRY(copy(job, x_grad, g));
    if (x_grad && !keeps_x)
        TC_TRY(scatter_rows(job, rows, Effect::replace, x_grad, nullptr));
    if (!updates_grad)
        return TC_OK;
    bool same_size = tc_numel(&updates_grad->type) == tc_numel(&rows.selected);
    if (broadcasts && !same_size) {
        tc_tensor terms;
        TC_TRY(scratch_tensor(job, rows.selected, rows.selected.dtype, &terms));
        TC_TRY(gather_rows(job, rows, &terms, g));
        return sum_into(job, updates_grad, &terms);
    }
    if (!same_size)
        TC_TRY(fill_with_zeros(job, updates_grad));
    return gather_rows(job, rows, updates_grad, g);
}

tc_status run_scatter(tc_job *job) {
    bool overwrites = tc_call_int(job->call, "overwrite") != 0;
    return update(job, overwrites ? Effect::replace : Effect::replace_by_sum, /*broadcasts=*/false);
}

tc_status run_scatter_grad(tc_job *job) {
    return gradients(job, /*keeps_x=*/false, /*broadcasts=*/false);
}

tc_status run_scatter_nd_add(tc_job *job) {
    return update(job, Effect::add, /*broadcasts=*/false);
}

tc_status run_scatter_nd_add_grad(tc_job *job) {
    return gradients(job, /*keeps_x=*/true, /*broadcasts=*/false);
}

bool accumulates(const tc_job *job) {
    return tc_call_int(job->call, "accumulate") != 0;
}

tc_status run_index_put(tc_job *job) {
    return update(job, accumulates(job) ? Effect::add : Effect::replace, /*broadcasts=*/true);
}

tc_status run_index_put_grad(tc_job *job) {
    return gradients(job, accumulates(job), /*broadcasts=*/true);
}

} // namespace

const tc_kernel scatter_kernels[] = {
    {"scatter", TC_ALL_DTYPES, run_scatter},
    {"scatter_grad", TC_INEXACT, run_scatter_grad},
    {"scatter_nd_add", TC_ALL_DTYPES, run_scatter_nd_add},
    {"scatter_nd_add_grad", TC_INEXACT, run_scatter_nd_add_grad},
    {"index_put", TC_ALL_DTYPES, run_index_put},
    {"index_put_grad", TC_INEXACT, run_index_put_grad},
    {},
};

} // namespace tc
