/* Ops that reduce over a set of axes. */
#include "shapes.h"

static tc_status reduce(tc_inference *inference, tc_dtype dtype) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *axes = tc_call_attr(inference->call, "axis");
    bool keep = tc_call_int(inference->call, "keepdim");
    int rank = x->rank ? x->rank : 1;
    tc_type out = {.dtype = dtype};
    if (axes->count > rank)
        return tc_refuse(inference, 2, "%d axes are given for rank %d", axes->count, x->rank);
    if (!tc_attr_is_known(axes)) {
        TC_TRY(tc_unknown_type(inference, dtype, keep || !x->rank ? x->rank : rank - axes->count,
                               &out));
        return tc_yield(inference, &out);
    }

    bool reduced[TC_MAX_RANK] = {0};
    for (int32_t i = 0; i < axes->count; i++) {
        TC_TRY(tc_check_axis(inference, 2, axes->ints[i], rank));
        int axis = tc_axis(axes->ints[i], rank);
        if (reduced[axis])
            return tc_refuse(inference, 2, "axis %d is named twice", axis);
        reduced[axis] = true;
    }
    for (int d = 0; d < x->rank; d++) {
        if (axes->count && !reduced[d])
            out.shape[out.rank++] = x->shape[d];
        else if (keep)
            out.shape[out.rank++] = 1;
    }
    return tc_yield(inference, &out);
}

static tc_status infer_sum(tc_inference *inference) {
    tc_dtype from = tc_first_type(inference)->dtype;
    tc_dtype dtype = (tc_dtype)tc_call_int(inference->call, "dtype");
    if (dtype == TC_UNDEFINED)
        dtype = from == TC_BOOL || from == TC_INT32 ? TC_INT64 : from;
    return reduce(inference, dtype);
}

static tc_status infer_mean(tc_inference *inference) {
    return reduce(inference, tc_first_type(inference)->dtype);
}

#define AXES_RULE                                                                                  \
    "`axis` names axes in [-rank, rank), none twice, and the empty list names all. A 0-D x takes " \
    "-1 or 0. With `keepdim` a reduced axis stays, with length 1."
#define TENSOR_RULE "While any entry of `axis` is still in a tensor, every dimension is unknown."

const tc_op tc_reduce_ops[] = {
    {
        .name = "sum",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INTS, TC_AXIS | TC_AS_TENSOR},
                  {"dtype", TC_ATTR_DTYPE, 0, TC_UNDEFINED},
                  {"keepdim", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_sum,
        .vjp =
            {"sum_grad", {{"x", TC_META}, {"out_grad"}}, .rule = 6, .second = tc_second_of_linear},
        .rules = {"out is the sum of x over `axis`. The sum of nothing is 0.", AXES_RULE,
                  TENSOR_RULE,
                  "Without `dtype`, bool and int32 give int64, and every other dtype is kept.",
                  "Each term is cast to the dtype of out before it is added; a cast to a float may "
                  "be left until after. A sum in bool is an or.",
                  "x_grad is out_grad, cast to the dtype of x and repeated along `axis`."},
    },
    {
        .name = "mean",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INTS, TC_AXIS | TC_AS_TENSOR}, {"keepdim", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = TC_INEXACT,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_mean,
        .vjp =
            {"mean_grad", {{"x", TC_META}, {"out_grad"}}, .rule = 5, .second = tc_second_of_linear},
        .rules = {"out = Σx / n over the n elements along `axis`. A kernel may multiply by 1 / n, "
                  "divide each term first, or keep a running mean.",
                  AXES_RULE, TENSOR_RULE,
                  "The mean of nothing is NaN. A term that is Inf or NaN gives what it gives in a "
                  "sum, even in a running mean.",
                  "x_grad = out_grad / n or out_grad·(1 / n), repeated along `axis`."},
    },
    {0},
};
