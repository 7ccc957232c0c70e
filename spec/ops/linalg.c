/* Matrix products. */
#include "shapes.h"

/* An operand as a batch of matrices with `inner` as the axis that is summed over. */
typedef struct operand {
    tc_type batch;
    int64_t outer, inner;
} operand;

static operand operand_of(const tc_type *type, bool inner_is_last) {
    operand result = {.batch = *type, .outer = 1, .inner = type->shape[0]};
    result.batch.rank = type->rank > 2 ? type->rank - 2 : 0;
    if (type->rank >= 2) {
        result.inner = type->shape[type->rank - (inner_is_last ? 1 : 2)];
        result.outer = type->shape[type->rank - (inner_is_last ? 2 : 1)];
    }
    return result;
}

static tc_status infer_matmul(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *y = &tc_call_tensor(inference->call, "y")->type;
    if (x->rank == 0 || y->rank == 0 || x->dtype != y->dtype)
        return tc_refuse(inference, 2, "%s and %s cannot be multiplied", tc_show(inference, x),
                         tc_show(inference, y));
    operand left = operand_of(x, !tc_call_int(inference->call, "transpose_x"));
    operand right = operand_of(y, tc_call_int(inference->call, "transpose_y"));
    if (!tc_merge_dim(&left.inner, right.inner))
        return tc_refuse(inference, 3, "x has %" PRId64 " columns and y has %" PRId64 " rows",
                         left.inner, right.inner);
    tc_type out;
    if (!tc_broadcast(&left.batch, &right.batch, &out))
        return tc_refuse(inference, 4, "the batches %s and %s do not broadcast",
                         tc_show(inference, &left.batch), tc_show(inference, &right.batch));
    if (x->rank > 1)
        out.shape[out.rank++] = left.outer;
    if (y->rank > 1)
        out.shape[out.rank++] = right.outer;
    return tc_yield(inference, &out);
}

const tc_op tc_linalg_ops[] = {
    {
        .name = "matmul",
        .inputs = {{"x"}, {"y"}},
        .attrs = {{"transpose_x", TC_ATTR_BOOL}, {"transpose_y", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = TC_INEXACT | TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64),
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_MATRIX_PRODUCT,
        .infer = infer_matmul,
        .vjp = {"matmul_grad",
                {{"x"}, {"y"}, {"out_grad"}},
                .rule = 6,
                .second = tc_second_of_bilinear},
        .rules = {"out[..., i, j] = Σ x[..., i, k]·y[..., k, j], which is 0 where there is no k. "
                  "`transpose_x` and `transpose_y` first swap an operand's last two axes.",
                  "x and y have one dtype, and neither is 0-D.",
                  "x has as many columns as y has rows.", "The axes before the last two broadcast.",
                  "A 1-D x is a row and a 1-D y a column. Its transpose flag is ignored, and out "
                  "lacks the axis that it would have given.",
                  "x_grad = out_grad·yᴴ and y_grad = xᴴ·out_grad, each summed over the batch axes "
                  "along which its input was broadcast. The product of each batch may be rounded "
                  "as an intermediate before that sum."},
    },
    {0},
};
