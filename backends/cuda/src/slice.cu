/* Reading and writing a box of a tensor. */
#include "scalars.cuh"

namespace tc {
namespace {

tc_status run_slice(tc_job *job) {
    tc_tensor box = tc_sliced(job->call, job->call->inputs[0].tensors[0]);
    return copy(job, job->outputs[0], &box);
}

/* The first output's box = values, which broadcast, or zeros if there are none. */
tc_status write_box(tc_job *job, const tc_tensor *values) {
    tc_tensor box = tc_sliced(job->call, job->outputs[0]);
    return values ? copy(job, &box, values) : fill_with_zeros(job, &box);
}

tc_status run_slice_grad(tc_job *job) {
    TC_TRY(fill_with_zeros(job, job->outputs[0]));
    return write_box(job, tc_call_tensor(job->call, "out_grad"));
}

/* The first output = the input `base`, with its box written. */
tc_status overlay(tc_job *job, const char *base, const tc_tensor *values) {
    if (!job->call->inplace)
        TC_TRY(copy(job, job->outputs[0], tc_call_tensor(job->call, base)));
    return write_box(job, values);
}

tc_status run_set_value(tc_job *job) {
    tc_tensor values;
    TC_TRY(upload_scalars(job, tc_call_attr(job->call, "values"), tc_call_attr(job->call, "shape"),
                          &values));
    return overlay(job, "x", &values);
}

tc_status run_set_value_with_tensor(tc_job *job) {
    const tc_tensor *values = tc_call_tensor(job->call, "values");
    if (values->memory != job->outputs[0]->memory)
        return overlay(job, "x", values);
    tc_tensor saved; /* or a thread might read what another has overwritten */
    TC_TRY(scratch_tensor(job, values->type, values->type.dtype, &saved));
    TC_TRY(copy(job, &saved, values));
    return overlay(job, "x", &saved);
}

tc_status run_set_value_grad(tc_job *job) {
    if (job->outputs[0])
        TC_TRY(overlay(job, "out_grad", nullptr));
    if (job->call->output_count == 1 || !job->outputs[1])
        return TC_OK;
    tc_tensor box = tc_sliced(job->call, tc_call_tensor(job->call, "out_grad"));
    return sum_into(job, job->outputs[1], &box);
}

} // namespace

const tc_kernel slice_kernels[] = {
    {"slice", TC_ALL_DTYPES, run_slice, TC_KERNEL_STRIDED},
    {"slice_grad", TC_INEXACT, run_slice_grad, TC_KERNEL_STRIDED},
    {"strided_slice", TC_ALL_DTYPES, run_slice, TC_KERNEL_STRIDED},
    {"strided_slice_grad", TC_INEXACT, run_slice_grad, TC_KERNEL_STRIDED},
    {"set_value", TC_ALL_DTYPES, run_set_value, TC_KERNEL_STRIDED},
    {"set_value_grad", TC_INEXACT, run_set_value_grad, TC_KERNEL_STRIDED},
    {"set_value_with_tensor", TC_ALL_DTYPES, run_set_value_with_tensor, TC_KERNEL_STRIDED},
    {"set_value_with_tensor_grad", TC_INEXACT, run_set_value_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc
