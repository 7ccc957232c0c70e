/* Sorts and running sums. */
#include "shapes.h"

static tc_status infer_cumsum(tc_inference *inference) {
    tc_type out = *tc_first_type(inference);
    const tc_attr *axis = tc_call_attr(inference->call, "axis");
    if (tc_call_int(inference->call, "flatten"))
        out = (tc_type){out.dtype, 1, {tc_type_is_known(&out) ? tc_numel(&out) : TC_UNKNOWN_DIM}};
    if (tc_attr_is_known(axis) &&
        tc_check_axis(inference, 2, axis->ints[0], out.rank ? out.rank : 1) != TC_OK) {
        inference->error->kind = out.rank ? TC_OUT_OF_RANGE : TC_INVALID_ARGUMENT;
        return TC_INVALID;
    }
    return tc_yield(inference, &out);
}

static tc_status check_axis(tc_inference *inference) {
    int rank = tc_first_type(inference)->rank;
    return tc_check_axis(inference, 2, tc_call_int(inference->call, "axis"), rank ? rank : 1);
}

static tc_status yield_with_indices(tc_inference *inference, tc_type out) {
    TC_TRY(tc_yield(inference, &out));
    out.dtype = TC_INT64;
    return tc_yield(inference, &out);
}

static tc_status infer_argsort(tc_inference *inference) {
    TC_TRY(check_axis(inference));
    return yield_with_indices(inference, *tc_first_type(inference));
}

static tc_status infer_topk(tc_inference *inference) {
    TC_TRY(check_axis(inference));
    tc_type out = *tc_first_type(inference);
    int axis = tc_axis(tc_call_int(inference->call, "axis"), out.rank);
    int64_t length = out.rank ? out.shape[axis] : 1;
    int64_t k = TC_UNKNOWN_DIM;
    if (tc_attr_is_known(tc_call_attr(inference->call, "k"))) {
        k = tc_call_int(inference->call, "k");
        if (k < 1)
            return tc_refuse(inference, 5, "k is %" PRId64 ", and must be at least 1", k);
        if (length != TC_UNKNOWN_DIM && k > length)
            return tc_refuse(inference, 5, "k is %" PRId64 ", but axis %d has length %" PRId64, k,
                             axis, length);
    }
    if (out.rank)
        out.shape[axis] = k;
    return yield_with_indices(inference, out);
}

#define AXIS_RULE "`axis` is in [-rank, rank). A 0-D x takes -1 or 0, and counts as one element."
#define ORDER_RULE "NaN is larger than every number and equals any other NaN. -0 equals 0."
#define SORTED_DTYPES (TC_FLOATS | TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64))

const tc_op tc_scan_ops[] = {
    {
        .name = "cumsum",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS | TC_AS_TENSOR, -1},
                  {"flatten", TC_ATTR_BOOL},
                  {"exclusive", TC_ATTR_BOOL},
                  {"reverse", TC_ATTR_BOOL}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_NUMBERS,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_cumsum,
        .vjp = {"cumsum_grad", {{"x"}, {"out_grad"}}, .rule = 5, .second = tc_second_of_linear},
        .rules = {"Each element of out is the sum of x along `axis` up to that position, in the "
                  "dtype of x. Each of these sums may take any order.",
                  "An `axis` outside [-rank, rank) of out is OutOfRange. A 0-D out takes -1 or 0, "
                  "and any other is InvalidArgument.",
                  "With `flatten`, x is first made a vector of its row-major elements.",
                  "With `reverse` the sums start from the end. With `exclusive` each leaves out "
                  "the element at its own position, even one that is Inf or NaN.",
                  "x_grad is the same sum of out_grad in the opposite direction, in the shape of "
                  "x."},
    },
    {
        .name = "argsort",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS, -1},
                  {"descending", TC_ATTR_BOOL},
                  {"stable", TC_ATTR_BOOL}},
        .outputs = {{"out"}, {"indices", TC_NO_GRAD}},
        .dtypes = SORTED_DTYPES | TC_ONLY(TC_INT16) | TC_ONLY(TC_UINT8),
        .traits = TC_MANY_ANSWERS,
        .infer = infer_argsort,
        .vjp = {"argsort_grad",
                {{"indices", TC_NO_GRAD}, {"x", TC_META | TC_GIVES_DTYPE}, {"out_grad"}},
                .rule = 5},
        .rules = {"indices is int64, and names each position along `axis` once, so that the "
                  "elements of x there rise, or with `descending` fall. out is those elements.",
                  AXIS_RULE, ORDER_RULE,
                  "With `stable`, equal elements keep their order, in either direction. Without it "
                  "they may come in any.",
                  "x_grad has each element of out_grad at the position that indices names."},
    },
    {
        .name = "topk",
        .inputs = {{"x"}},
        .attrs = {{"k", TC_ATTR_INT, TC_AS_TENSOR, 1},
                  {"axis", TC_ATTR_INT, TC_AXIS, -1},
                  {"largest", TC_ATTR_BOOL, 0, true},
                  {"sorted", TC_ATTR_BOOL, 0, true}},
        .outputs = {{"out"}, {"indices", TC_NO_GRAD}},
        .dtypes = SORTED_DTYPES,
        .traits = TC_MANY_ANSWERS,
        .infer = infer_topk,
        .vjp = {"topk_grad", {{"x"}, {"indices", TC_NO_GRAD}, {"out_grad"}}, .rule = 6},
        .rules = {"indices is int64, and names `k` different positions along `axis`: those of the "
                  "largest elements of x, or without `largest` the smallest. out is those "
                  "elements.",
                  AXIS_RULE, ORDER_RULE,
                  "Of equal elements any may be taken, in any order. With `sorted` the most "
                  "extreme comes first, and without it all may come in any order.",
                  "`k` is from 1 to the length of the axis. While it is still in a tensor, that "
                  "dimension is unknown.",
                  "x_grad has each element of out_grad at the position that indices names, and 0 "
                  "elsewhere."},
    },
    {0},
};
