/* matmul and its gradient, as calls of the GEMM engine. */
#include "matmul.cuh"

#include "kernels.cuh"
#include "map.cuh"

namespace tc {
namespace {

/* A sum of products over a whole batch is one longer product, if the batch continues the columns of
 * a and the rows of b. So it is for the weights of a linear layer. */
bool fold_batch(const tc_loop &batch, tc_tensor *a, tc_tensor *b) {
    Matrix left = matrix_of(*a);
    Matrix right = matrix_of(*b);
    if (batch.rank != 1 || batch.strides[1][0] != left.columns * left.column_stride ||
        batch.strides[2][0] != right.rows * right.row_stride)
        return false;
    int64_t terms = batch.count * left.columns;
    *a = {a->size,
          {a->type.dtype, 2, {left.rows, terms}},
          {left.row_stride, left.column_stride},
          a->memory,
          a->offset};
    *b = {b->size,
          {b->type.dtype, 2, {terms, right.columns}},
          {right.row_stride, right.column_stride},
          b->memory,
          b->offset};
    return true;
}

/* c = Σ a·b over the axes along which the batch of c broadcasts to that of `full`. */
tc_status multiply_and_sum(tc_job *job, const tc_type &full, const tc_tensor &c, tc_tensor a,
                           tc_tensor b) {
    tc_type type = full;
    type.shape[type.rank - 2] = matrix_of(c).rows;
    type.shape[type.rank - 1] = matrix_of(c).columns;
    if (tc_numel(&type) == tc_numel(&c.type) || tc_numel(&full) == 0)
        return multiply(job, c, a, b);
    tc_tensor products = tc_tensor_of(&type, nullptr);
    bool one_matrix = tc_extent(&c.type, 0, c.type.rank - 2) == 1;
    if (one_matrix && fold_batch(batch_loop(products, a, b), &a, &b))
        return multiply(job, c, a, b);

    TC_TRY(scratch_tensor(job, type, partial_dtype(c.type.dtype), &products));
    TC_TRY(multiply(job, products, a, b));
    return sum_into(job, &c, &products);
}

struct Conjugate {
    template <class T>
    __device__ T operator()(T z) const {
        return conjugate(z);
    }
};

tc_status run_matmul(tc_job *job) {
    const tc_call *call = job->call;
    tc_matrices m =
        tc_as_matrices(call, tc_call_tensor(call, "x"), tc_call_tensor(call, "y"), job->outputs[0]);
    return multiply(job, m.out, m.x, m.y);
}

tc_status run_matmul_grad(tc_job *job) {
    const tc_call *call = job->call;
    const tc_tensor *x = tc_call_tensor(call, "x");
    const tc_tensor *y = tc_call_tensor(call, "y");
    const tc_tensor *out_grad = tc_call_tensor(call, "out_grad");
    tc_matrices m = tc_as_matrices(call, x, y, out_grad);
    tc_tensor other;
    if (const tc_tensor *x_grad = job->outputs[0]) {
        TC_TRY(adjoint(job, m.y, &other));
        TC_TRY(multiply_and_sum(job, m.out.type, tc_as_matrices(call, x_grad, y, out_grad).x, m.out,
                                other));
    }
    if (const tc_tensor *y_grad = job->outputs[1]) {
        TC_TRY(adjoint(job, m.x, &other));
        TC_TRY(multiply_and_sum(job, m.out.type, tc_as_matrices(call, x, y_grad, out_grad).y, other,
                                m.out));
    }
    return TC_OK;
}

} // namespace

tc_status multiply(tc_job *job, const tc_tensor &c, const tc_tensor &a, const tc_tensor &b,
                   int64_t fewest_terms) {
    if (tc_numel(&a.type) == 0 || tc_numel(&b.type) == 0)
        return fill_with_zeros(job, &c);
    return suits_blas(a, b, fewest_terms) ? blas_gemm(job, c, a, b) : tiled_gemm(job, c, a, b);
}

tc_status adjoint(tc_job *job, const tc_tensor &matrices, tc_tensor *result) {
    *result = tc_swap_last_axes(&matrices);
    if (tc_dtype_kind(matrices.type.dtype) != TC_KIND_COMPLEX)
        return TC_OK;
    tc_tensor conjugated;
    TC_TRY(scratch_tensor(job, matrices.type, matrices.type.dtype, &conjugated));
    *result = tc_swap_last_axes(&conjugated);
    return with_arithmetic<TC_COMPLEXES>(job, [&](auto tag) {
        using T = TypeOf<decltype(tag)>;
        return map<T, T>(job, Conjugate{}, &conjugated, &matrices);
    });
}

const tc_kernel matmul_kernels[] = {
    {"matmul", GEMM_DTYPES, run_matmul, TC_KERNEL_STRIDED},
    {"matmul_grad", TC_INEXACT, run_matmul_grad, TC_KERNEL_STRIDED},
    {},
};

} // namespace tc
