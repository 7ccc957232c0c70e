/* Reading and writing a box of a tensor. */
#include "kernels.h"

#include <tc/views.h>

static tc_status slice(tc_job *job) {
    tc_tensor box = tc_sliced(job->call, job->call->inputs[0].tensors[0]);
    return tc_omp_copy(job, job->outputs[0], &box);
}

static tc_status slice_grad(tc_job *job) {
    tc_tensor box = tc_sliced(job->call, job->outputs[0]);
    tc_omp_clear(job, job->outputs[0]);
    return tc_omp_copy(job, &box, tc_call_tensor(job->call, "out_grad"));
}

static tc_status assign(tc_job *job, const tc_tensor *values) {
    tc_tensor box = tc_sliced(job->call, job->outputs[0]);
    if (!job->call->inplace)
        tc_omp_copy(job, job->outputs[0], tc_call_tensor(job->call, "x"));
    return tc_omp_copy(job, &box, values);
}

/* Through scratch, in the dtype of x. */
static tc_status assign_copy_of(tc_job *job, const tc_tensor *values) {
    const tc_tensor *copy;
    TC_TRY(tc_omp_scratch_like(job, values, job->types[0].dtype, &copy));
    tc_omp_cast(job, copy, values);
    return assign(job, copy);
}

static tc_status set_value(tc_job *job) {
    tc_tensor given =
        tc_given_scalars(job, tc_call_attr(job->call, "values"), tc_call_attr(job->call, "shape"));
    return assign_copy_of(job, &given);
}

static tc_status set_value_with_tensor(tc_job *job) {
    const tc_tensor *values = tc_call_tensor(job->call, "values");
    bool is_overwritten = values->memory == job->outputs[0]->memory;
    return is_overwritten ? assign_copy_of(job, values) : assign(job, values);
}

static tc_status set_value_grad(tc_job *job) {
    tc_tensor box = tc_sliced(job->call, job->outputs[0]);
    tc_omp_copy(job, job->outputs[0], tc_call_tensor(job->call, "out_grad"));
    tc_omp_clear(job, &box);
    return TC_OK;
}

static tc_status set_value_with_tensor_grad(tc_job *job) {
    const tc_tensor *values_grad = job->outputs[1];
    if (values_grad) {
        tc_tensor box = tc_sliced(job->call, tc_call_tensor(job->call, "out_grad"));
        TC_TRY(tc_omp_sum(job, values_grad, &(tc_omp_expression){NULL, {&box}}));
    }
    return job->outputs[0] ? set_value_grad(job) : TC_OK;
}

const tc_kernel tc_omp_slice_kernels[] = {
    {"slice", TC_ALL_DTYPES, slice, TC_KERNEL_STRIDED},
    {"slice_grad", TC_INEXACT, slice_grad, TC_KERNEL_STRIDED},
    {"strided_slice", TC_ALL_DTYPES, slice, TC_KERNEL_STRIDED},
    {"strided_slice_grad", TC_INEXACT, slice_grad, TC_KERNEL_STRIDED},
    {"set_value", TC_ALL_DTYPES, set_value, TC_KERNEL_STRIDED},
    {"set_value_grad", TC_INEXACT, set_value_grad, TC_KERNEL_STRIDED},
    {"set_value_with_tensor", TC_ALL_DTYPES, set_value_with_tensor, TC_KERNEL_STRIDED},
    {"set_value_with_tensor_grad", TC_INEXACT, set_value_with_tensor_grad, TC_KERNEL_STRIDED},
    {0},
};
