/* Index geometry that any backend needs. The reference uses none of it. */
#ifndef TC_GEOMETRY_H
#define TC_GEOMETRY_H

#include <tc/sdk.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TC_MAX_OPERANDS 5

/* A nest of loops, outermost first, with each operand's step in elements. Axes of length 1 are
 * dropped and neighbours merged where every operand allows it. The rank is at least 1. */
typedef struct tc_loop {
    int rank;
    int64_t count; /* the product of `shape` */
    int64_t shape[TC_MAX_RANK];
    int64_t strides[TC_MAX_OPERANDS][TC_MAX_RANK];
} tc_loop;

/* A loop over the shape of `space`. Each operand broadcasts to it, with step 0 where it repeats. */
tc_loop tc_loop_over(const tc_type *space, const tc_tensor *const *operands, int count);

/* The same loop cut in two, for summing into operands[0]: `kept` runs over its elements, and
 * `summed` over the axes along which it is broadcast. */
typedef struct tc_reduction {
    tc_loop kept, summed;
} tc_reduction;
tc_reduction tc_reduction_over(const tc_type *space, const tc_tensor *const *operands, int count);

/* `reduced`, the output of a reduction of x over `axes` or its gradient, seen with `keepdim`. */
tc_tensor tc_with_kept_axes(const tc_tensor *reduced, const tc_type *x, const tc_attr *axes);

/* x seen with its axes permuted by `perm`, or by its inverse. */
tc_tensor tc_permuted(const tc_tensor *x, const tc_attr *perm, bool inverse);

/* The row-major [outer, length, inner] that a type is around an axis. A 0-D type is [1, 1, 1]. */
typedef struct tc_around {
    int64_t outer, length, inner;
} tc_around;
tc_around tc_around_axis(const tc_type *type, int64_t axis);

/* Any split or join: row-major `whole` is `rows` rows, each one row of every piece in turn. */
typedef struct tc_pieces {
    const tc_tensor *whole;
    int64_t rows;
    int32_t count;
    const tc_tensor *const *tensors; /* NULL for a gradient that is not wanted */
    const int64_t *starts;           /* count + 1: where each begins in a row, in elements */
} tc_pieces;
/* The first input's tensors into the output: concat, stack, unstack_grad and the stack family. */
tc_pieces tc_join_pieces(const tc_job *job, int64_t axis);
/* The last input into the outputs: the split family, concat_grad and stack_grad. */
tc_pieces tc_split_pieces(const tc_job *job, int64_t axis);

/* The operands of matmul, or their gradients, as batches of matrices: x is [..., m, k], y is
 * [..., k, n] and out is [..., m, n]. Transposes and 1-D operands are folded into the strides. */
typedef struct tc_matrices {
    tc_tensor x, y, out;
} tc_matrices;
tc_matrices tc_as_matrices(const tc_call *call, const tc_tensor *x, const tc_tensor *y,
                           const tc_tensor *out);
tc_tensor tc_swap_last_axes(const tc_tensor *matrices);

#ifdef __cplusplus
}
#endif

#endif
