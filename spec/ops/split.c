/* Ops that cut one tensor into many. */
#include "shapes.h"

static tc_status yield_unknown(tc_inference *inference, int64_t count) {
    const tc_type *x = tc_first_type(inference);
    tc_type piece;
    TC_TRY(tc_unknown_type(inference, x->dtype, x->rank, &piece));
    return tc_yield_many(inference, &piece, count);
}

/* An axis that is still in its tensor is valid only if there is an axis at all. */
static tc_status check_axis(tc_inference *inference) {
    const tc_attr *axis = tc_call_attr(inference->call, "axis");
    return tc_check_axis(inference, 2, tc_attr_is_known(axis) ? axis->ints[0] : 0,
                         tc_first_type(inference)->rank);
}

static int known_axis(const tc_inference *inference) {
    return tc_axis(tc_call_int(inference->call, "axis"), tc_first_type(inference)->rank);
}

/* What the section -1 stands for, given the length of the axis. */
static tc_status infer_rest(tc_inference *inference, const tc_attr *sections, int64_t length,
                            int64_t *rest) {
    int open = 0;
    int64_t total = 0;
    for (int32_t i = 0; i < sections->count; i++) {
        int64_t section = sections->ints[i];
        if (section < -1 || (section == -1 && open++))
            return tc_refuse(inference, 3, "section %d is %" PRId64 ", and only one may be -1", i,
                             section);
        if (section > 0)
            total += section < TC_MAX_ELEMENTS ? section : TC_MAX_ELEMENTS;
        if (total > TC_MAX_ELEMENTS)
            total = TC_MAX_ELEMENTS + 1;
    }
    *rest = length > 0 ? length - total : length;
    if (length > 0 && (open ? *rest < 1 : *rest != 0))
        return tc_refuse(inference, 4, "the sections take %" PRId64 " of an axis of %" PRId64 "%s",
                         total, length, open ? ", which leaves nothing for the -1" : "");
    return TC_OK;
}

static tc_status infer_split(tc_inference *inference) {
    const tc_attr *sections = tc_call_attr(inference->call, "sections");
    TC_TRY(check_axis(inference));
    if (sections->count == 0)
        return tc_refuse(inference, 3, "there are no sections");
    if (!tc_attr_is_known(sections) || !tc_attr_is_known(tc_call_attr(inference->call, "axis")))
        return yield_unknown(inference, sections->count);

    tc_type piece = *tc_first_type(inference);
    int axis = known_axis(inference);
    int64_t length = piece.shape[axis];
    int64_t rest;
    TC_TRY(infer_rest(inference, sections, length, &rest));
    for (int32_t i = 0; i < sections->count; i++) {
        piece.shape[axis] = sections->ints[i] == -1 || length <= 0 ? rest : sections->ints[i];
        TC_TRY(tc_yield(inference, &piece));
    }
    return TC_OK;
}

static tc_status infer_split_with_num(tc_inference *inference) {
    int64_t num = tc_call_int(inference->call, "num");
    TC_TRY(check_axis(inference));
    if (num < 1)
        return tc_refuse(inference, 3, "num is %" PRId64 ", not positive", num);
    if (!tc_attr_is_known(tc_call_attr(inference->call, "axis")))
        return yield_unknown(inference, num);

    tc_type piece = *tc_first_type(inference);
    int64_t *length = &piece.shape[known_axis(inference)];
    if (*length > 0 && *length % num)
        return tc_refuse(inference, 3, "%" PRId64 " does not divide %" PRId64, num, *length);
    if (*length > 0)
        *length /= num;
    return tc_yield_many(inference, &piece, num);
}

static tc_status yield_slices(tc_inference *inference, int64_t count) {
    tc_type slice = tc_without_dim(tc_first_type(inference), known_axis(inference));
    return tc_yield_many(inference, &slice, count);
}

static tc_status infer_unstack(tc_inference *inference) {
    TC_TRY(check_axis(inference));
    int64_t num = tc_call_int(inference->call, "num");
    int64_t length = tc_first_type(inference)->shape[known_axis(inference)];
    if (num < 0 || !tc_merge_dim(&length, num))
        return tc_refuse(inference, 3, "num is %" PRId64 " for an axis of %" PRId64, num, length);
    return yield_slices(inference, num);
}

static tc_status infer_unbind(tc_inference *inference) {
    TC_TRY(check_axis(inference));
    int64_t length = tc_first_type(inference)->shape[known_axis(inference)];
    if (length == TC_UNKNOWN_DIM)
        return tc_unsupported(inference->error, "unbind needs the length of its axis to be known");
    return yield_slices(inference, length);
}

#define AXIS_RULE "`axis` is in [-rank, rank), so a 0-D input is refused."

const tc_op tc_split_ops[] = {
    {
        .name = "split",
        .inputs = {{"x"}},
        .attrs = {{"sections", TC_ATTR_INTS, TC_REQUIRED | TC_AS_TENSOR},
                  {"axis", TC_ATTR_INT, TC_AXIS | TC_AS_TENSOR}},
        .outputs = {{"out", TC_LIST}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_NO_SCALARS,
        .infer = infer_split,
        .vjp = {"concat", {{"out_grad", TC_LIST}}, .rule = 7},
        .rules = {"out[i] is the next sections[i] slices of x along `axis`. A section may be 0.",
                  AXIS_RULE,
                  "There is at least one section. At most one is -1, and no other is negative.",
                  "The sections add up to the length of the axis. A -1 stands for the rest, which "
                  "must be at least 1.",
                  "If the axis has length 0, rule 4 is waived and every output has the shape of x.",
                  "While `axis` or any section is still in a tensor, every dimension is unknown. "
                  "An axis of unknown length may be empty, so it leaves every section unknown.",
                  "x_grad is the concat of out_grad along `axis`."},
    },
    {
        .name = "split_with_num",
        .inputs = {{"x"}},
        .attrs = {{"num", TC_ATTR_INT, TC_REQUIRED}, {"axis", TC_ATTR_INT, TC_AXIS | TC_AS_TENSOR}},
        .outputs = {{"out", TC_LIST}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_NO_SCALARS,
        .infer = infer_split_with_num,
        .vjp = {"concat", {{"out_grad", TC_LIST}}, .rule = 5},
        .rules = {"out is x cut along `axis` into `num` equal pieces, in order.", AXIS_RULE,
                  "`num` is positive and divides the length of the axis.",
                  "While `axis` is still in a tensor, every dimension is unknown.",
                  "x_grad is the concat of out_grad along `axis`."},
    },
    {
        .name = "unstack",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS}, {"num", TC_ATTR_INT}},
        .outputs = {{"out", TC_LIST}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_NO_SCALARS,
        .infer = infer_unstack,
        .vjp = {"unstack_grad",
                {{"out_grad", TC_LIST}},
                .rule = 4,
                .infer = tc_infer_stack,
                .second = tc_second_of_linear},
        .rules = {"out[i] is slice i of x along `axis`, with that axis removed.", AXIS_RULE,
                  "`num` equals the length of the axis.",
                  "x_grad is the stack of out_grad along `axis`."},
    },
    {
        .name = "unbind",
        .inputs = {{"input"}},
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS}},
        .outputs = {{"out", TC_LIST, .view = "input"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_NO_SCALARS,
        .infer = infer_unbind,
        .vjp = {"stack", {{"out_grad", TC_LIST}}, .rule = 3},
        .rules = {"out[i] is slice i of `input` along `axis`, with that axis removed. There is one "
                  "output per slice, so inference needs the length of the axis.",
                  AXIS_RULE, "input_grad is the stack of out_grad along `axis`."},
    },
    {0},
};
