/* Convolutions, as calls of the convolution engine. */
#include "engines/convolve.h"
#include "kernels.h"

enum { INPUT, FILTER, RESULT };

/* The arguments stand for the op's first input, its filter and its result, or for their gradients.
 * The one at position `unknown` is computed. */
static tc_status solve(tc_job *job, int unknown, const tc_tensor *input, const tc_tensor *filter,
                       const tc_tensor *result) {
    static const tc_omp_role plain[] = {TC_OMP_IMAGE, TC_OMP_FILTER, TC_OMP_FEATURES};
    static const tc_omp_role transposed[] = {TC_OMP_FEATURES, TC_OMP_FILTER, TC_OMP_IMAGE};
    const tc_convolution shape = tc_convolution_of(job->call);
    const tc_omp_role *roles = shape.transposed ? transposed : plain;
    const tc_tensor *tensors[TC_OMP_ROLES];
    tensors[roles[INPUT]] = input;
    tensors[roles[FILTER]] = filter;
    tensors[roles[RESULT]] = result;
    return tc_omp_convolve(job, &shape, tensors, roles[unknown]);
}

static tc_status convolve(tc_job *job) {
    const tc_input *in = job->call->inputs;
    return solve(job, RESULT, in[INPUT].tensors[0], in[FILTER].tensors[0], job->outputs[0]);
}

static tc_status convolve_grad(tc_job *job) {
    const tc_input *in = job->call->inputs;
    const tc_tensor *out_grad = tc_call_tensor(job->call, "out_grad");
    if (job->outputs[INPUT])
        TC_TRY(solve(job, INPUT, job->outputs[INPUT], in[FILTER].tensors[0], out_grad));
    if (job->outputs[FILTER])
        TC_TRY(solve(job, FILTER, in[INPUT].tensors[0], job->outputs[FILTER], out_grad));
    return TC_OK;
}

const tc_kernel tc_omp_conv_kernels[] = {
    {"conv2d", TC_FLOATS, convolve, TC_KERNEL_STRIDED},
    {"conv2d_grad", TC_FLOATS, convolve_grad, TC_KERNEL_STRIDED},
    {"depthwise_conv2d", TC_FLOATS, convolve, TC_KERNEL_STRIDED},
    {"depthwise_conv2d_grad", TC_FLOATS, convolve_grad, TC_KERNEL_STRIDED},
    {"conv3d", TC_FLOATS, convolve, TC_KERNEL_STRIDED},
    {"conv3d_grad", TC_FLOATS, convolve_grad, TC_KERNEL_STRIDED},
    {"conv2d_transpose", TC_FLOATS, convolve, TC_KERNEL_STRIDED},
    {"conv2d_transpose_grad", TC_FLOATS, convolve_grad, TC_KERNEL_STRIDED},
    {0},
};
