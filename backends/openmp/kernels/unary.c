/* The functions of one or two numbers that take more than a recipe. */
#include "kernels.h"

static tc_status complex_abs(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x"), *moduli;
    TC_TRY(tc_omp_scratch_like(job, x, x->type.dtype, &moduli));
    tc_omp_map(job, moduli, &(tc_omp_expression){tc_omp_formula_of(job, "abs"), {x}});
    tc_omp_cast(job, job->outputs[0], moduli);
    return TC_OK;
}

/* Sets two[0] and two[1] to x and y, or without y to the halves of x, made in `views`. */
static void gate_and_value(const tc_job *job, const tc_tensor *two[2], tc_tensor views[2]) {
    if (tc_call_tensor(job->call, "y") || !two[0])
        return;
    int last = two[0]->type.rank - 1;
    views[0] = *two[0];
    views[0].type.shape[last] /= 2;
    views[1] = views[0];
    views[1].offset +=
        views[0].type.shape[last] * views[0].strides[last] * tc_dtype_size(views[0].type.dtype);
    two[0] = &views[0];
    two[1] = &views[1];
}

static tc_status swiglu(tc_job *job) {
    tc_tensor views[2];
    const tc_tensor *in[] = {tc_call_tensor(job->call, "x"), tc_call_tensor(job->call, "y")};
    gate_and_value(job, in, views);
    tc_omp_map(job, job->outputs[0],
               &(tc_omp_expression){tc_omp_formula_of(job, "swiglu"), {in[0], in[1]}});
    return TC_OK;
}

static tc_status swiglu_grad(tc_job *job) {
    tc_tensor views[4];
    const tc_tensor *g = tc_call_tensor(job->call, "out_grad");
    const tc_tensor *in[] = {tc_call_tensor(job->call, "x"), tc_call_tensor(job->call, "y")};
    const tc_tensor *out[] = {tc_job_result(job, "x_grad"), tc_job_result(job, "y_grad")};
    gate_and_value(job, in, views);
    gate_and_value(job, out, views + 2);
    if (out[0])
        tc_omp_map(job, out[0],
                   &(tc_omp_expression){tc_omp_formula_of(job, "swiglu_grad"), {g, in[0], in[1]}});
    if (out[1])
        tc_omp_map(job, out[1], &(tc_omp_expression){tc_omp_formula_of(job, "swiglu"), {in[0], g}});
    return TC_OK;
}

const tc_kernel tc_omp_unary_kernels[] = {
    {"abs", TC_COMPLEXES, complex_abs, TC_KERNEL_STRIDED},
    {"swiglu", TC_FLOATS, swiglu, TC_KERNEL_STRIDED},
    {"swiglu_grad", TC_FLOATS, swiglu_grad, TC_KERNEL_STRIDED},
    {0},
};
