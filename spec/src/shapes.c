#include "shapes.h"

#include <stdio.h>

void tc_cite(tc_inference *inference, tc_error_kind kind, const char *rule) {
    inference->error->kind = kind;
    snprintf(inference->error->rule, sizeof inference->error->rule, "%s", rule);
}

const char *tc_own_rule(const tc_inference *inference, int number) {
    return tc_format(inference->arena, "%s.%d", inference->op->name, number);
}

const tc_type *tc_first_type(const tc_inference *inference) {
    return &inference->call->inputs[0].tensors[0]->type;
}

const char *tc_show(const tc_inference *inference, const tc_type *type) {
    return tc_type_text(inference->arena, type);
}

tc_status tc_yield_many(tc_inference *inference, const tc_type *type, int64_t count) {
    if (count > TC_MAX_OUTPUTS - inference->outputs.count)
        return tc_unsupported(inference->error, "a call has at most %d outputs", TC_MAX_OUTPUTS);
    if (!tc_type_is_within_limits(type))
        return tc_unsupported(inference->error, "the result %s has more than 2^48 elements",
                              tc_show(inference, type));
    for (int64_t i = 0; i < count; i++)
        TC_PUSH(inference->arena, inference->outputs.items, inference->outputs.count, *type);
    return TC_OK;
}

tc_status tc_yield(tc_inference *inference, const tc_type *type) {
    return tc_yield_many(inference, type, 1);
}

tc_status tc_yield_opaque(tc_inference *inference) {
    return tc_yield(inference, &(tc_type){TC_UINT8, 1, {0}});
}

tc_status tc_check_choice(tc_inference *inference, int number, const char *name) {
    const tc_attr_spec *spec = &inference->op->attrs[tc_attr_index(inference->op, name)];
    const char *choice;
    for (int i = 0; (choice = tc_attr_choice(spec, i, inference->arena)); i++)
        if (tc_call_is(inference->call, name, choice))
            return TC_OK;
    return tc_refuse(inference, number, "%s is \"%.80s\", and none of: %s", name,
                     tc_call_attr(inference->call, name)->text, spec->choices);
}

tc_status tc_check_input(tc_inference *inference, int number, const char *name, tc_type *expected) {
    const tc_tensor *given = tc_call_tensor(inference->call, name);
    if (!given)
        return TC_OK;
    if (!tc_type_compatible(&given->type, expected))
        return tc_refuse(inference, number, "%s is %s, and should be %s", name,
                         tc_show(inference, &given->type), tc_show(inference, expected));
    for (int d = 0; d < expected->rank; d++)
        tc_merge_dim(&expected->shape[d], given->type.shape[d]);
    return TC_OK;
}

tc_status tc_check_axis(tc_inference *inference, int number, int64_t axis, int rank) {
    if (axis < -rank || axis >= rank)
        return tc_refuse(inference, number, "axis %" PRId64 " is not in [%d, %d)", axis, -rank,
                         rank);
    return TC_OK;
}

tc_status tc_unknown_type(tc_inference *inference, tc_dtype dtype, int64_t rank, tc_type *type) {
    if (rank > TC_MAX_RANK)
        return tc_unsupported(inference->error, "the result has rank %" PRId64 "; the limit is %d",
                              rank, TC_MAX_RANK);
    *type = (tc_type){.dtype = dtype, .rank = (int32_t)rank};
    for (int i = 0; i < rank; i++)
        type->shape[i] = TC_UNKNOWN_DIM;
    return TC_OK;
}

bool tc_merge_dim(int64_t *dim, int64_t other) {
    if (*dim == TC_UNKNOWN_DIM)
        *dim = other;
    return *dim == other || other == TC_UNKNOWN_DIM;
}

bool tc_merge_shape(tc_type *type, const tc_type *other) {
    bool agree = type->rank == other->rank;
    for (int d = 0; agree && d < type->rank; d++)
        agree = tc_merge_dim(&type->shape[d], other->shape[d]);
    return agree;
}

bool tc_broadcast(const tc_type *a, const tc_type *b, tc_type *result) {
    tc_type out = {.dtype = a->dtype, .rank = a->rank > b->rank ? a->rank : b->rank};
    for (int back = 1; back <= out.rank; back++) {
        int64_t dim = back <= a->rank ? a->shape[a->rank - back] : 1;
        int64_t other = back <= b->rank ? b->shape[b->rank - back] : 1;
        if (dim == 1)
            dim = other;
        else if (other != 1 && !tc_merge_dim(&dim, other))
            return false;
        out.shape[out.rank - back] = dim;
    }
    *result = out;
    return true;
}

tc_type tc_without_dim(const tc_type *type, int axis) {
    tc_type out = {.dtype = type->dtype};
    for (int i = 0; i < type->rank; i++)
        if (i != axis)
            out.shape[out.rank++] = type->shape[i];
    return out;
}

tc_status tc_infer_same(tc_inference *inference) {
    tc_type out = *tc_first_type(inference);
    TC_TRY(tc_promoted_dtype(inference, &out.dtype));
    return tc_yield(inference, &out);
}

tc_status tc_infer_broadcast(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *y = &inference->call->inputs[1].tensors[0]->type;
    tc_type out;
    if (!tc_broadcast(x, y, &out))
        return tc_refuse_as(inference, TC_INVALID_ARGUMENT, "T6", "%s and %s do not broadcast",
                            tc_show(inference, x), tc_show(inference, y));
    TC_TRY(tc_promoted_dtype(inference, &out.dtype));
    return tc_yield(inference, &out);
}
