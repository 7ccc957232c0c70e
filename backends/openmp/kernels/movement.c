/* Ops that only move elements: splits, joins and changes of shape. */
#include "kernels.h"

/* ---- Splits and joins ---- */

static tc_status split(tc_job *job) {
    tc_pieces pieces = tc_split_pieces(job, tc_call_int(job->call, "axis"));
    tc_omp_split(job, &pieces);
    return TC_OK;
}

static tc_status join_along(tc_job *job, int64_t axis) {
    tc_pieces pieces = tc_join_pieces(job, axis);
    tc_omp_join(job, &pieces);
    return TC_OK;
}

static tc_status join(tc_job *job) {
    return join_along(job, tc_call_int(job->call, "axis"));
}

/* The stack family's reshapes move nothing, so each is just a join. */
static tc_status vstack(tc_job *job) {
    return join_along(job, 0);
}

static tc_status hstack(tc_job *job) {
    return join_along(job, job->types[0].rank > 1 ? 1 : 0);
}

static tc_status dstack(tc_job *job) {
    return join_along(job, 2);
}

/* ---- Changes of shape ---- */

/* Strides that show x, which is not empty, in another shape. False if there are none: if an axis
 * of that shape would span a gap in memory. */
static bool find_strides(const tc_tensor *x, const tc_type *type, int64_t *strides) {
    tc_loop runs = tc_loop_over(&x->type, &x, 1);
    int64_t left = 1, stride = 1; /* in the run that is being handed out */
    for (int axis = type->rank - 1; axis >= 0; axis--) {
        if (left == 1 && type->shape[axis] > 1) {
            runs.rank--;
            left = runs.shape[runs.rank];
            stride = runs.strides[0][runs.rank];
        }
        if (left % type->shape[axis])
            return false;
        strides[axis] = stride;
        stride *= type->shape[axis];
        left /= type->shape[axis];
    }
    return true;
}

static tc_status reshape_one(tc_job *job, int32_t index, const tc_tensor *x) {
    const tc_type *type = &job->types[index];
    int64_t strides[TC_MAX_RANK] = {0};
    if (tc_is_contiguous(x))
        return tc_job_view(job, index, x, NULL, 0);
    if (find_strides(x, type, strides))
        return tc_job_view(job, index, x, strides, 0);
    TC_TRY(tc_job_output(job, index, type));
    tc_tensor copy = tc_tensor_of(&x->type, tc_data(job->outputs[index]));
    return tc_omp_copy(job, &copy, x);
}

/* Each tensor of the last input, in the shape of its output. */
static tc_status reshape(tc_job *job) {
    const tc_input *from = &job->call->inputs[job->call->input_count - 1];
    for (int32_t i = 0; i < job->call->output_count; i++)
        if (job->call->wanted[i])
            TC_TRY(reshape_one(job, i, from->tensors[i]));
    return TC_OK;
}

static tc_status permute(tc_job *job, const char *input, bool inverse) {
    tc_tensor view =
        tc_permuted(tc_call_tensor(job->call, input), tc_call_attr(job->call, "perm"), inverse);
    return tc_omp_copy(job, job->outputs[0], &view);
}

static tc_status transpose(tc_job *job) {
    return permute(job, "x", false);
}

static tc_status transpose_grad(tc_job *job) {
    return permute(job, "out_grad", true);
}

enum { VIEWS = TC_KERNEL_STRIDED | TC_KERNEL_OWN_OUTPUTS };

const tc_kernel tc_omp_movement_kernels[] = {
    {"split", TC_ALL_DTYPES, split},
    {"split_with_num", TC_ALL_DTYPES, split},
    {"unbind", TC_ALL_DTYPES, split},
    {"unstack", TC_ALL_DTYPES, split},
    {"unstack_grad", TC_INEXACT, join},
    {"concat", TC_ALL_DTYPES, join},
    {"concat_grad", TC_INEXACT, split},
    {"stack", TC_ALL_DTYPES, join},
    {"stack_grad", TC_INEXACT, split},
    {"vstack", TC_ALL_DTYPES, vstack},
    {"row_stack", TC_ALL_DTYPES, vstack},
    {"hstack", TC_ALL_DTYPES, hstack},
    {"column_stack", TC_ALL_DTYPES, hstack},
    {"dstack", TC_ALL_DTYPES, dstack},
    {"atleast_1d", TC_ALL_DTYPES, reshape, VIEWS},
    {"atleast_2d", TC_ALL_DTYPES, reshape, VIEWS},
    {"atleast_3d", TC_ALL_DTYPES, reshape, VIEWS},
    {"reshape", TC_ALL_DTYPES, reshape, VIEWS},
    {"reshape_grad", TC_INEXACT, reshape, VIEWS},
    {"squeeze", TC_ALL_DTYPES, reshape, VIEWS},
    {"squeeze_grad", TC_INEXACT, reshape, VIEWS},
    {"unsqueeze", TC_ALL_DTYPES, reshape, VIEWS},
    {"unsqueeze_grad", TC_INEXACT, reshape, VIEWS},
    {"flatten", TC_ALL_DTYPES, reshape, VIEWS},
    {"flatten_grad", TC_INEXACT, reshape, VIEWS},
    {"transpose", TC_ALL_DTYPES, transpose, TC_KERNEL_STRIDED},
    {"transpose_grad", TC_INEXACT, transpose_grad, TC_KERNEL_STRIDED},
    {0},
};
