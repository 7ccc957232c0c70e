/* Matrix products. */
#include "kernels.h"

static tc_omp_factor plain(const tc_tensor *matrices) {
    return (tc_omp_factor){*matrices, .conjugated = false};
}

static tc_omp_factor adjoint(const tc_tensor *matrices) {
    return (tc_omp_factor){tc_swap_last_axes(matrices), .conjugated = true};
}

static tc_status matmul(tc_job *job) {
    const tc_call *call = job->call;
    tc_matrices m =
        tc_as_matrices(call, tc_call_tensor(call, "x"), tc_call_tensor(call, "y"), job->outputs[0]);
    return tc_omp_matmul(job, &m.out, plain(&m.x), plain(&m.y));
}

static tc_status matmul_grad(tc_job *job) {
    const tc_call *call = job->call;
    const tc_tensor *x_grad = job->outputs[0], *y_grad = job->outputs[1];
    const tc_tensor *out_grad = tc_call_tensor(call, "out_grad");
    if (x_grad) {
        tc_matrices m = tc_as_matrices(call, x_grad, tc_call_tensor(call, "y"), out_grad);
        TC_TRY(tc_omp_matmul(job, &m.x, plain(&m.out), adjoint(&m.y)));
    }
    if (y_grad) {
        tc_matrices m = tc_as_matrices(call, tc_call_tensor(call, "x"), y_grad, out_grad);
        TC_TRY(tc_omp_matmul(job, &m.y, adjoint(&m.x), plain(&m.out)));
    }
    return TC_OK;
}

const tc_kernel tc_omp_linalg_kernels[] = {
    {"matmul", TC_INEXACT | TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64), matmul, TC_KERNEL_STRIDED},
    {"matmul_grad", TC_INEXACT, matmul_grad, TC_KERNEL_STRIDED},
    {0},
};
