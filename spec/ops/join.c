/* Ops that join many tensors into one. */
#include "shapes.h"

/* Rules 2 and 3. Gives what the types tell of their common shape, leaving out `free_axis`. */
static tc_status merge_types(tc_inference *inference, const tc_type *types, int32_t count,
                             int free_axis, tc_type *common) {
    *common = types[0];
    for (int32_t i = 1; i < count; i++) {
        bool agree = types[i].dtype == common->dtype && types[i].rank == common->rank;
        for (int d = 0; agree && d < common->rank; d++)
            agree = d == free_axis || tc_merge_dim(&common->shape[d], types[i].shape[d]);
        if (!agree)
            return tc_refuse(inference, types[i].dtype == common->dtype ? 3 : 2,
                             "input %d is %s, which does not go with %s", i,
                             tc_show(inference, &types[i]), tc_show(inference, common));
    }
    return TC_OK;
}

static tc_status concat_on_unknown_axis(tc_inference *inference, const tc_type *types,
                                        int32_t count) {
    tc_type *blurred = TC_NEW(inference->arena, tc_type, count);
    for (int32_t i = 0; i < count; i++)
        TC_TRY(tc_unknown_type(inference, types[i].dtype, types[i].rank, &blurred[i]));
    tc_type out;
    TC_TRY(merge_types(inference, blurred, count, -1, &out));
    return tc_yield(inference, &out);
}

tc_status tc_infer_concat(tc_inference *inference, const tc_type *types, int32_t count,
                          const tc_attr *axis) {
    if (count == 0)
        return tc_refuse(inference, 2, "the list is empty");
    TC_TRY(tc_check_axis(inference, 4, tc_attr_is_known(axis) ? axis->ints[0] : 0, types[0].rank));
    if (!tc_attr_is_known(axis))
        return concat_on_unknown_axis(inference, types, count);

    int along = tc_axis(axis->ints[0], types[0].rank);
    tc_type out;
    TC_TRY(merge_types(inference, types, count, along, &out));
    int64_t *length = &out.shape[along];
    for (int32_t i = 1; i < count && *length != TC_UNKNOWN_DIM && *length <= TC_MAX_ELEMENTS; i++)
        *length = types[i].shape[along] < 0 ? TC_UNKNOWN_DIM : *length + types[i].shape[along];
    return tc_yield(inference, &out);
}

static const tc_type *listed_types(const tc_inference *inference) {
    const tc_input *list = &inference->call->inputs[0];
    tc_type *types = TC_NEW(inference->arena, tc_type, list->count);
    for (int32_t i = 0; i < list->count; i++)
        types[i] = list->tensors[i]->type;
    return types;
}

static tc_status infer_concat(tc_inference *inference) {
    return tc_infer_concat(inference, listed_types(inference), inference->call->inputs[0].count,
                           tc_call_attr(inference->call, "axis"));
}

tc_status tc_infer_stack(tc_inference *inference) {
    int32_t count = inference->call->inputs[0].count;
    if (count == 0)
        return tc_refuse(inference, 2, "the list is empty");
    tc_type slice;
    tc_type out;
    int64_t axis = tc_call_int(inference->call, "axis");
    TC_TRY(merge_types(inference, listed_types(inference), count, -1, &slice));
    TC_TRY(tc_check_axis(inference, 4, axis, slice.rank + 1));
    TC_TRY(tc_unknown_type(inference, slice.dtype, slice.rank + 1, &out));
    for (int d = 0, from = 0; d < out.rank; d++)
        out.shape[d] = d == tc_axis(axis, out.rank) ? count : slice.shape[from++];
    return tc_yield(inference, &out);
}

#define LIST_RULE "The list is not empty, and its tensors have one dtype: there is no promotion."

const tc_op tc_join_ops[] = {
    {
        .name = "concat",
        .inputs = {{"x", TC_LIST}},
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS | TC_AS_TENSOR}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_NO_SCALARS,
        .infer = infer_concat,
        .vjp = {"concat_grad",
                {{"x", TC_LIST | TC_META}, {"out_grad"}},
                .rule = 6,
                .second = tc_second_of_linear},
        .rules = {"out is the tensors of x one after another along `axis`.", LIST_RULE,
                  "All tensors, empty ones too, have one rank and agree on every other axis.",
                  "`axis` is in [-rank, rank), so 0-D inputs are refused.",
                  "While `axis` is still in a tensor, every dimension is unknown.",
                  "x_grad[i] is the part of out_grad that x[i] filled."},
    },
    {
        .name = "stack",
        .inputs = {{"x", TC_LIST}},
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = tc_infer_stack,
        .vjp = {"stack_grad",
                {{"x", TC_LIST | TC_META}, {"out_grad"}},
                .rule = 5,
                .second = tc_second_of_linear},
        .rules = {"out has a new axis at `axis`, along which slice i is x[i].", LIST_RULE,
                  "All tensors have one shape. They may be 0-D or empty.",
                  "`axis` is in [-rank - 1, rank].",
                  "x_grad[i] is slice i of out_grad along `axis`."},
    },
    {0},
};
