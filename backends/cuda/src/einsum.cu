/* Products that are summed over named axes, as calls of the sum and GEMM engines. */
#include "kernels.cuh"
#include "matmul.cuh"

#include <tc/contraction.h>

namespace tc {
namespace {

tc_status run_bmm(tc_job *job) {
    return multiply(job, *job->outputs[0], *tc_call_tensor(job->call, "x"),
                    *tc_call_tensor(job->call, "y"));
}

tc_status run_bmm_grad(tc_job *job) {
    const tc_call *call = job->call;
    const tc_tensor &out_grad = *tc_call_tensor(call, "out_grad");
    if (const tc_tensor *x_grad = job->outputs[0])
        TC_TRY(multiply(job, *x_grad, out_grad, tc_swap_last_axes(tc_call_tensor(call, "y"))));
    if (const tc_tensor *y_grad = job->outputs[1])
        TC_TRY(multiply(job, *y_grad, tc_swap_last_axes(tc_call_tensor(call, "x")), out_grad));
    return TC_OK;
}

bool is_usable(const tc_tensor &matrices, tc_dtype dtype) {
    return matrices.memory && matrices.type.dtype == dtype;
}

/* Gives `matrices` scratch, and sets `whole` to the same in the shape `type`. */
tc_status make_room(tc_job *job, const tc_type &type, tc_dtype dtype, tc_tensor *matrices,
                    tc_tensor *whole) {
    TC_TRY(scratch_tensor(job, type, dtype, whole));
    matrices->type.dtype = dtype;
    *matrices = tc_tensor_of(&matrices->type, tc_data(whole));
    return TC_OK;
}

/* Sets `product` to the factor's sum in `dtype`. */
tc_status prepare(tc_job *job, tc_factor *factor, tc_dtype dtype, tc_tensor *product) {
    *product = factor->terms;
    if (is_usable(factor->matrices, dtype))
        return TC_OK;
    TC_TRY(make_room(job, factor->kept, dtype, &factor->matrices, product));
    return sum_into(job, product, &factor->terms);
}

tc_status contract(tc_job *job, int32_t output, bool conjugates) {
    tc_contraction c = tc_contraction_for(job, output);
    if (c.is_zero || c.is_diagonal)
        TC_TRY(fill_with_zeros(job, job->outputs[output]));
    if (c.is_zero)
        return TC_OK;
    auto &[left, right] = c.factors;
    tc_dtype dtype = c.result.type.dtype;
    if (left.terms.type.rank > left.kept.rank || right.terms.type.rank > right.kept.rank)
        dtype = partial_dtype(dtype);

    tc_tensor product;
    TC_TRY(prepare(job, &left, dtype, &product));
    if (c.factor_count == 1)
        return cast(job, &c.result, &product);
    TC_TRY(prepare(job, &right, dtype, &product));
    if (conjugates)
        TC_TRY(adjoint(job, tc_swap_last_axes(&right.matrices), &right.matrices));
    if (is_usable(c.matrices, dtype))
        return multiply(job, c.matrices, left.matrices, right.matrices);
    TC_TRY(make_room(job, c.product, dtype, &c.matrices, &product));
    TC_TRY(multiply(job, c.matrices, left.matrices, right.matrices));
    return cast(job, &c.result, &product);
}

tc_status run_einsum(tc_job *job) {
    return job->outputs[0] ? contract(job, 0, false) : TC_OK;
}

tc_status run_einsum_grad(tc_job *job) {
    for (int32_t i = 0; i < job->call->output_count; i++)
        if (job->outputs[i])
            TC_TRY(contract(job, i, true));
    return TC_OK;
}

} // namespace

const tc_kernel einsum_kernels[] = {
    {"bmm", TC_FLOATS, run_bmm, TC_KERNEL_STRIDED},
    {"bmm_grad", TC_FLOATS, run_bmm_grad, TC_KERNEL_STRIDED},
    {"einsum", TC_INEXACT, run_einsum, TC_KERNEL_STRIDED},
    {"einsum_grad", TC_INEXACT, run_einsum_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc
