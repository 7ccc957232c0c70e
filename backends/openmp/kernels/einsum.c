/* Products that are summed over named axes, as calls of the sum and matmul engines. */
#include "kernels.h"

#include <tc/contraction.h>

static tc_status multiply(tc_job *job, const tc_tensor *out, tc_tensor a, tc_tensor b) {
    return out ? tc_omp_matmul(job, out, (tc_omp_factor){a}, (tc_omp_factor){b}) : TC_OK;
}

static tc_status bmm(tc_job *job) {
    return multiply(job, job->outputs[0], *tc_call_tensor(job->call, "x"),
                    *tc_call_tensor(job->call, "y"));
}

static tc_status bmm_grad(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x"), *y = tc_call_tensor(job->call, "y");
    const tc_tensor *out_grad = tc_call_tensor(job->call, "out_grad");
    TC_TRY(multiply(job, job->outputs[0], *out_grad, tc_swap_last_axes(y)));
    return multiply(job, job->outputs[1], tc_swap_last_axes(x), *out_grad);
}

/* Gives `matrices` scratch of the work dtype, and sets `whole` to the same in the shape `type`. */
static tc_status make_room(tc_job *job, tc_type type, tc_tensor *matrices,
                           const tc_tensor **whole) {
    type.dtype = matrices->type.dtype = tc_omp_work_dtype(type.dtype);
    TC_TRY(tc_job_scratch(job, &type, whole));
    *matrices = tc_tensor_of(&matrices->type, tc_data(*whole));
    return TC_OK;
}

/* Sets `product` to the factor's sum, where that takes a pass or else to its terms. */
static tc_status prepare(tc_job *job, tc_factor *factor, const tc_tensor **product) {
    *product = &factor->terms;
    if (factor->matrices.memory)
        return TC_OK;
    TC_TRY(make_room(job, factor->kept, &factor->matrices, product));
    return tc_omp_sum(job, *product, &(tc_omp_expression){NULL, {&factor->terms}});
}

static tc_status contract(tc_job *job, int32_t output, bool conjugates) {
    tc_contraction c = tc_contraction_for(job, output);
    if (c.is_zero || c.is_diagonal)
        tc_omp_clear(job, job->outputs[output]);
    if (c.is_zero)
        return TC_OK;
    const tc_tensor *product = NULL;
    for (int i = 0; i < c.factor_count; i++)
        TC_TRY(prepare(job, &c.factors[i], &product));
    if (c.factor_count == 2) {
        product = NULL;
        if (!c.matrices.memory)
            TC_TRY(make_room(job, c.product, &c.matrices, &product));
        TC_TRY(tc_omp_matmul(job, &c.matrices, (tc_omp_factor){c.factors[0].matrices},
                             (tc_omp_factor){c.factors[1].matrices, conjugates}));
    }
    if (product)
        tc_omp_cast(job, &c.result, product);
    return TC_OK;
}

static tc_status einsum(tc_job *job) {
    return job->outputs[0] ? contract(job, 0, false) : TC_OK;
}

static tc_status einsum_grad(tc_job *job) {
    for (int32_t i = 0; i < job->call->output_count; i++)
        if (job->outputs[i])
            TC_TRY(contract(job, i, true));
    return TC_OK;
}

const tc_kernel tc_omp_einsum_kernels[] = {
    {"bmm", TC_FLOATS, bmm, TC_KERNEL_STRIDED},
    {"bmm_grad", TC_FLOATS, bmm_grad, TC_KERNEL_STRIDED},
    {"einsum", TC_INEXACT, einsum, TC_KERNEL_STRIDED},
    {"einsum_grad", TC_INEXACT, einsum_grad, TC_KERNEL_STRIDED},
    {0},
};
