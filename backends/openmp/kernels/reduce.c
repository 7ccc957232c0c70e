/* Reductions over a set of axes, and their gradients. */
#include "kernels.h"

/* A tensor in the shape of out, seen so that it broadcasts to x. */
static tc_tensor with_kept_axes(const tc_job *job, const tc_tensor *reduced) {
    return tc_with_kept_axes(reduced, &tc_call_tensor(job->call, "x")->type,
                             tc_call_attr(job->call, "axis"));
}

static tc_status sum_into(tc_job *job, const tc_tensor *sums, const tc_tensor *x) {
    tc_tensor kept = with_kept_axes(job, sums);
    return tc_omp_sum(job, &kept, &(tc_omp_expression){NULL, {x}});
}

static tc_status sum(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x"), *terms = x;
    /* The engine casts terms to the work dtype, and they must pass through that of out. */
    tc_dtype dtype = job->types[0].dtype;
    if (x->type.dtype != dtype && tc_omp_work_dtype(dtype) != dtype) {
        TC_TRY(tc_omp_scratch_like(job, x, dtype, &terms));
        tc_omp_cast(job, terms, x);
    }
    return sum_into(job, job->outputs[0], terms);
}

static tc_status sum_grad(tc_job *job) {
    tc_tensor out_grad = with_kept_axes(job, tc_call_tensor(job->call, "out_grad"));
    tc_omp_cast(job, job->outputs[0], &out_grad);
    return TC_OK;
}

/* The output = reduced / n, where n elements of x went into each of `reduced`. */
static tc_status divide_by_count(tc_job *job, const tc_tensor *reduced) {
    int64_t n = tc_numel(&tc_call_tensor(job->call, "x")->type) / tc_numel(&reduced->type);
    tc_tensor count = tc_tensor_of(&(tc_type){TC_INT64}, &n);
    tc_omp_map(job, job->outputs[0],
               &(tc_omp_expression){tc_omp_simd_of(job)->divide_by_real, {reduced, &count}});
    return TC_OK;
}

static tc_status mean(tc_job *job) {
    const tc_tensor *sums = job->outputs[0];
    tc_dtype dtype = tc_omp_work_dtype(sums->type.dtype);
    if (dtype != sums->type.dtype)
        TC_TRY(tc_omp_scratch_like(job, job->outputs[0], dtype, &sums));
    TC_TRY(sum_into(job, sums, tc_call_tensor(job->call, "x")));
    return divide_by_count(job, sums);
}

static tc_status mean_grad(tc_job *job) {
    tc_tensor out_grad = with_kept_axes(job, tc_call_tensor(job->call, "out_grad"));
    return divide_by_count(job, &out_grad);
}

const tc_kernel tc_omp_reduce_kernels[] = {
    {"sum", TC_ALL_DTYPES, sum, TC_KERNEL_STRIDED},
    {"sum_grad", TC_INEXACT, sum_grad, TC_KERNEL_STRIDED},
    {"mean", TC_INEXACT, mean, TC_KERNEL_STRIDED},
    {"mean_grad", TC_INEXACT, mean_grad, TC_KERNEL_STRIDED},
    {0},
};
