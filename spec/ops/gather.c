/* Reading a tensor at indices. Rule 3 of each op is the one that its data can break. */
#include "indices.h"

static const tc_type *index_type(const tc_inference *inference) {
    return &inference->call->inputs[1].tensors[0]->type;
}

/* ---- gather and index_select ---- */

static tc_type listed_along(const tc_type *x, int axis, const tc_type *index, int64_t length) {
    tc_type out = *x;
    out.shape[axis] = length;
    return index->rank ? out : tc_without_dim(x, axis);
}

static tc_status infer_gather(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *index = index_type(inference);
    bool known = tc_attr_is_known(tc_call_attr(inference->call, "axis"));
    int64_t axis = known ? tc_call_int(inference->call, "axis") : 0;
    int64_t length = 0;
    if (axis < -x->rank || axis >= x->rank)
        return tc_refuse_as(inference, TC_OUT_OF_RANGE, tc_own_rule(inference, 4),
                            "%s has no axis %" PRId64, tc_show(inference, x), axis);
    TC_TRY(tc_index_list_length(inference, index, &length));
    tc_type out = listed_along(x, tc_axis(axis, x->rank), index, length);
    for (int other = 1; other < x->rank && !known; other++) {
        tc_type possible = listed_along(x, other, index, length);
        for (int d = 0; d < out.rank; d++)
            out.shape[d] = out.shape[d] == possible.shape[d] ? out.shape[d] : TC_UNKNOWN_DIM;
    }
    return tc_yield(inference, &out);
}

static tc_status infer_index_select(tc_inference *inference) {
    TC_TRY(infer_gather(inference));
    return index_type(inference)->rank ? TC_OK : tc_refuse(inference, 2, "the index is 0-D");
}

/* ---- The others ---- */

static tc_status infer_index_sample(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    tc_type out = *index_type(inference);
    TC_TRY(tc_check_index_dtype(inference, &out));
    if (x->rank != 2 || out.rank != 2 || !tc_merge_dim(&out.shape[0], x->shape[0]))
        return tc_refuse(inference, 2, "x is %s and the index %s", tc_show(inference, x),
                         tc_show(inference, &out));
    out.dtype = x->dtype;
    return tc_yield(inference, &out);
}

static tc_status infer_gather_nd(tc_inference *inference) {
    tc_type out;
    TC_TRY(
        tc_slices_at_coordinates(inference, tc_first_type(inference), index_type(inference), &out));
    return tc_yield(inference, &out);
}

static tc_status infer_take_along_axis(tc_inference *inference) {
    const tc_type *arr = tc_first_type(inference);
    int64_t axis = tc_call_int(inference->call, "axis");
    tc_type out = *index_type(inference);
    TC_TRY(tc_check_index_dtype(inference, &out));
    TC_TRY(tc_check_axis(inference, 4, axis, arr->rank));
    bool fits = out.rank == arr->rank;
    for (int d = 0; fits && d < out.rank; d++)
        fits = d == tc_axis(axis, arr->rank) || arr->shape[d] == TC_UNKNOWN_DIM ||
               out.shape[d] <= arr->shape[d];
    if (!fits)
        return tc_refuse(inference, 2, "the indices %s do not fit into %s",
                         tc_show(inference, &out), tc_show(inference, arr));
    out.dtype = arr->dtype;
    return tc_yield(inference, &out);
}

static tc_status infer_masked_select(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *mask = index_type(inference);
    tc_type both;
    if (mask->dtype != TC_BOOL)
        return tc_refuse(inference, 2, "the mask %s is not bool", tc_show(inference, mask));
    if (!tc_broadcast(x, mask, &both))
        return tc_refuse_as(inference, TC_PRECONDITION_NOT_MET, tc_own_rule(inference, 2),
                            "%s and %s do not broadcast", tc_show(inference, x),
                            tc_show(inference, mask));
    if (!tc_type_is_within_limits(&both))
        return tc_unsupported(inference->error, "%s has more than 2^48 elements",
                              tc_show(inference, &both));
    return tc_yield(inference, &(tc_type){x->dtype, 1, {TC_UNKNOWN_DIM}});
}

static tc_status infer_one_hot(tc_inference *inference) {
    tc_type classes = {TC_FLOAT32, 1, {TC_UNKNOWN_DIM}};
    tc_type out;
    if (tc_attr_is_known(tc_call_attr(inference->call, "num_classes"))) {
        classes.shape[0] = tc_call_int(inference->call, "num_classes");
        if (classes.shape[0] < 0)
            return tc_refuse(inference, 2, "num_classes is %" PRId64, classes.shape[0]);
    }
    TC_TRY(tc_slices_type(inference, tc_first_type(inference), &classes, 0, &out));
    return tc_yield(inference, &out);
}

#define ADDS_UP                                                                                    \
    "Each element of the gradient is the sum of out_grad over the elements of out that were read " \
    "from it. That sum is kept in the output (N6)."

const tc_op tc_gather_ops[] = {
    {
        .name = "gather",
        .inputs = {{"x"}, {"index", TC_NO_GRAD}},
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS | TC_AS_TENSOR}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_CHECKS_DATA,
        .infer = infer_gather,
        .vjp = {"gather_grad", {{"x", TC_META}, {"index"}, {"out_grad"}}, .rule = 5},
        .rules = {"Slice i of out along `axis` is slice index[i] of x. A 0-D index gives that one "
                  "slice, without the axis.",
                  "The index is int32 or int64, and has the shape [], [n] or [n, 1].",
                  "On an axis of length L, an index outside [-L, L) is OutOfRange. A negative one "
                  "counts from the end.",
                  "An `axis` outside [-rank, rank) is OutOfRange, and so is a 0-D x.", ADDS_UP},
    },
    {
        .name = "index_select",
        .inputs = {{"x"}, {"index", TC_NO_GRAD}},
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS}},
        .outputs = {{"out"}},
        .dtypes = TC_ONLY(TC_BOOL) | TC_INDICES | TC_INEXACT,
        .traits = TC_CHECKS_DATA | TC_NO_SCALARS,
        .infer = infer_index_select,
        .vjp = {"index_select_grad", {{"x", TC_META}, {"index"}, {"out_grad"}}, .rule = 5},
        .rules = {"Slice i of out along `axis` is slice index[i] of x.",
                  "The index is int32 or int64, and has the shape [n] or [n, 1].",
                  "On an axis of length L, each index is in [-L, L). A negative one counts from "
                  "the end.",
                  "An `axis` outside [-rank, rank) is OutOfRange, and so is a 0-D x.", ADDS_UP},
    },
    {
        .name = "index_sample",
        .inputs = {{"x"}, {"index", TC_NO_GRAD}},
        .outputs = {{"out"}},
        .dtypes = TC_INDICES | TC_INEXACT,
        .traits = TC_CHECKS_DATA | TC_NO_SCALARS | TC_MATRICES,
        .infer = infer_index_sample,
        .vjp = {"index_sample_grad", {{"x", TC_META}, {"index"}, {"out_grad"}}, .rule = 4},
        .rules = {"out[i, j] = x[i, index[i, j]].",
                  "x and the index have rank 2 and equally many rows. The index is int32 or int64.",
                  "Each index is a column of x, and so is not negative.", ADDS_UP},
    },
    {
        .name = "gather_nd",
        .inputs = {{"x"}, {"index", TC_NO_GRAD}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_CHECKS_DATA,
        .infer = infer_gather_nd,
        .vjp = {"gather_nd_grad", {{"x", TC_META}, {"index"}, {"out_grad"}}, .rule = 4},
        .rules = {"The last axis of the index holds k coordinates, on the first k axes of x. out "
                  "has the other axes of the index, and at each place the slice of x at those "
                  "coordinates: all of x if k is 0.",
                  "The index is int32 or int64 and not 0-D, and k is at most the rank of x. The "
                  "spec does not define inference without k.",
                  "On an axis of length L, each coordinate is in [-L, L). A negative one counts "
                  "from the end.",
                  ADDS_UP},
    },
    {
        .name = "take_along_axis",
        .inputs = {{"arr"}, {"indices", TC_NO_GRAD}},
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS | TC_REQUIRED}},
        .outputs = {{"out"}},
        .dtypes = TC_ONLY(TC_UINT8) | TC_ONLY(TC_INT16) | TC_INDICES | TC_FLOATS,
        .traits = TC_CHECKS_DATA | TC_NO_SCALARS,
        .infer = infer_take_along_axis,
        .vjp = {"take_along_axis_grad", {{"arr"}, {"indices"}, {"out_grad"}}, .rule = 5},
        .rules = {"out has the shape of indices. Each element is that of arr with the same "
                  "coordinates, but that the one on `axis` is its index. Nothing is broadcast.",
                  "indices is int32 or int64 and has the rank of arr. On no axis but `axis` is it "
                  "longer than arr.",
                  "On an axis of length L, an index outside [-L, L) is OutOfRange. A negative one "
                  "counts from the end.",
                  "`axis` is in [-rank, rank), so arr is not 0-D.", ADDS_UP},
    },
    {
        .name = "masked_select",
        .inputs = {{"x"}, {"mask", TC_NO_GRAD}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_CHECKS_DATA,
        .infer = infer_masked_select,
        .vjp = {"masked_select_grad", {{"x", TC_META}, {"mask"}, {"out_grad"}}, .rule = 3},
        .rules = {"x and the mask are broadcast together. out lists, in row-major order, the "
                  "elements of x where the mask is true. Inference leaves their number unknown.",
                  "The mask is bool. Shapes that do not broadcast are PreconditionNotMet.",
                  "out_grad is as long as out. Each element of x_grad is the sum of out_grad over "
                  "the elements of out that were read from it."},
    },
    {
        .name = "one_hot",
        .inputs = {{"x", TC_NO_GRAD | TC_INDEX}},
        .attrs = {{"num_classes", TC_ATTR_INT, TC_REQUIRED | TC_AS_TENSOR}},
        .outputs = {{"out"}},
        .dtypes = TC_INDICES,
        .traits = TC_CHECKS_DATA,
        .infer = infer_one_hot,
        .rules = {"out is float32, with the shape of x and a last axis of `num_classes`. "
                  "out[..., c] is 1 where x is c, and else 0.",
                  "`num_classes` is not negative.", "Each element of x is in [0, `num_classes`)."},
    },
    {0},
};
