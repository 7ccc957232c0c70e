/* Turns a product in any dtype and layout into one that tc_omp_gemm takes. */
#include "gemm.h"

/* Row-major matrices of complex numbers, as real matrices of twice the width. */
static tc_tensor as_parts(const tc_tensor *matrices) {
    tc_type type = matrices->type;
    type.dtype = tc_dtype_table[type.dtype].part;
    type.shape[type.rank - 1] *= 2;
    return tc_tensor_of(&type, tc_data(matrices));
}

static void write_factor(tc_job *job, const tc_tensor *to, const tc_omp_factor *factor) {
    bool conjugates = factor->conjugated && tc_dtype_kind(to->type.dtype) == TC_KIND_COMPLEX;
    tc_omp_formula formula = conjugates ? tc_omp_simd_of(job)->conjugate : NULL;
    tc_omp_map(job, to, &(tc_omp_expression){formula, {&factor->matrices}});
}

/* A row-major copy in the work dtype. */
static tc_status pack(tc_job *job, const tc_omp_factor *factor, const tc_tensor **packed) {
    tc_dtype dtype = tc_omp_work_dtype(factor->matrices.type.dtype);
    TC_TRY(tc_omp_scratch_like(job, &factor->matrices, dtype, packed));
    write_factor(job, *packed, factor);
    return TC_OK;
}

/* With each row of b followed by i times itself, a complex product is a real one of the same cost.
 * CGEMM would multiply by alpha = 1 + 0i, which turns an overflow in one part into NaN in the
 * other. */
static tc_status multiply_complex(tc_job *job, const tc_tensor *out, const tc_omp_factor *a,
                                  const tc_omp_factor *b) {
    const tc_tensor *left = &a->matrices, *right;
    if (a->conjugated || !tc_is_contiguous(left))
        TC_TRY(pack(job, a, &left));
    tc_type doubled = b->matrices.type;
    const int row_axis = doubled.rank - 2;
    doubled.shape[row_axis] *= 2;
    TC_TRY(tc_job_scratch(job, &doubled, &right));

    tc_tensor even = *right;
    even.type = b->matrices.type;
    even.strides[row_axis] *= 2;
    tc_tensor odd = even;
    odd.offset += doubled.shape[row_axis + 1] * tc_dtype_size(doubled.dtype);
    write_factor(job, &even, b);
    tc_omp_map(job, &odd, &(tc_omp_expression){tc_omp_simd_of(job)->times_i, {&even}});

    tc_tensor parts[] = {as_parts(out), as_parts(left), as_parts(right)};
    return tc_omp_gemm(job, &parts[0], &parts[1], &parts[2]);
}

static tc_status multiply_real(tc_job *job, const tc_tensor *out, const tc_omp_factor *a,
                               const tc_omp_factor *b) {
    const tc_dtype dtype = tc_omp_work_dtype(out->type.dtype);
    const bool widens = dtype != out->type.dtype;
    const tc_tensor *left = &a->matrices, *right = &b->matrices, *product = out;
    if (widens && tc_omp_gemm_halves(job, out, left, right))
        return TC_OK;
    if (left->type.dtype != dtype || !tc_omp_gemm_takes(left))
        TC_TRY(pack(job, a, &left));
    if (right->type.dtype != dtype || !tc_omp_gemm_takes(right))
        TC_TRY(pack(job, b, &right));
    if (widens)
        TC_TRY(tc_omp_scratch_like(job, out, dtype, &product));
    TC_TRY(tc_omp_gemm(job, product, left, right));
    if (widens)
        tc_omp_cast(job, out, product);
    return TC_OK;
}

static tc_omp_factor transposed(tc_omp_factor factor) {
    factor.matrices = tc_swap_last_axes(&factor.matrices);
    return factor;
}

tc_status tc_omp_matmul(tc_job *job, const tc_tensor *out, tc_omp_factor a, tc_omp_factor b) {
    if (tc_numel(&a.matrices.type) == 0 || tc_numel(&b.matrices.type) == 0) {
        tc_omp_clear(job, out);
        return TC_OK;
    }
    if (!tc_is_contiguous(out)) {
        tc_tensor row_major = tc_swap_last_axes(out);
        return tc_omp_matmul(job, &row_major, transposed(b), transposed(a));
    }
    return tc_dtype_kind(out->type.dtype) == TC_KIND_COMPLEX ? multiply_complex(job, out, &a, &b)
                                                             : multiply_real(job, out, &a, &b);
}
