#include "indices.h"

tc_status tc_check_index_dtype(tc_inference *inference, const tc_type *index) {
    if (!(TC_INDICES & TC_ONLY(index->dtype)))
        return tc_refuse(inference, 2, "the index %s is neither int32 nor int64",
                         tc_show(inference, index));
    return TC_OK;
}

tc_status tc_index_list_length(tc_inference *inference, const tc_type *index, int64_t *length) {
    int64_t columns = index->rank == 2 ? index->shape[1] : 1;
    TC_TRY(tc_check_index_dtype(inference, index));
    if (columns == 0)
        return tc_unsupported(inference->error, "the spec does not define the index %s for %s",
                              tc_show(inference, index), inference->op->name);
    if (index->rank > 2 || !tc_merge_dim(&columns, 1))
        return tc_refuse(inference, 2, "the index %s is no list", tc_show(inference, index));
    *length = index->rank ? index->shape[0] : 1;
    return TC_OK;
}

tc_status tc_slices_type(tc_inference *inference, const tc_type *space, const tc_type *x, int axis,
                         tc_type *slices) {
    TC_TRY(tc_unknown_type(inference, x->dtype, space->rank + x->rank - axis, slices));
    for (int d = 0; d < slices->rank; d++)
        slices->shape[d] = d < space->rank ? space->shape[d] : x->shape[axis + d - space->rank];
    if (!tc_type_is_within_limits(slices))
        return tc_unsupported(inference->error, "the slices %s have more than 2^48 elements",
                              tc_show(inference, slices));
    return TC_OK;
}

tc_status tc_slices_at_coordinates(tc_inference *inference, const tc_type *x, const tc_type *index,
                                   tc_type *slices) {
    TC_TRY(tc_check_index_dtype(inference, index));
    if (index->rank == 0 || index->shape[index->rank - 1] > x->rank)
        return tc_refuse(inference, 2, "the index %s holds no coordinates of %s",
                         tc_show(inference, index), tc_show(inference, x));
    int64_t depth = index->shape[index->rank - 1];
    if (depth == TC_UNKNOWN_DIM)
        return tc_unsupported(inference->error, "no rank follows from the index %s",
                              tc_show(inference, index));
    tc_type space = tc_without_dim(index, index->rank - 1);
    return tc_slices_type(inference, &space, x, (int)depth, slices);
}
