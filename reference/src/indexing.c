#include "formula.h"

int64_t tc_broadcast_source(const tc_type *space, const tc_type *operand, int64_t index) {
    int64_t source = 0;
    int64_t stride = 1;
    for (int back = 1; back <= operand->rank; back++) {
        int64_t length = space->shape[space->rank - back];
        if (operand->shape[operand->rank - back] != 1) {
            source += index % length * stride;
            stride *= length;
        }
        index /= length;
    }
    return source;
}

static tc_groups measured(tc_groups groups) {
    groups.count = groups.length = 1;
    for (int d = 0; d < groups.space.rank; d++)
        *(groups.along[d] ? &groups.length : &groups.count) *= groups.space.shape[d];
    return groups;
}

tc_groups tc_groups_along(const tc_type *space, const tc_attr *axes) {
    tc_groups groups = {.space = *space};
    for (int d = 0; d < space->rank; d++)
        groups.along[d] = axes->count == 0;
    for (int32_t i = 0; i < axes->count; i++)
        groups.along[tc_axis(axes->ints[i], space->rank)] = true;
    return measured(groups);
}

tc_groups tc_groups_of_broadcast(const tc_type *space, const tc_type *operand) {
    tc_groups groups = {.space = *space};
    for (int back = 1; back <= space->rank; back++)
        groups.along[space->rank - back] =
            back > operand->rank || operand->shape[operand->rank - back] == 1;
    return measured(groups);
}

int64_t tc_member(const tc_groups *groups, int64_t group, int64_t position) {
    int64_t index = 0;
    int64_t stride = 1;
    for (int d = groups->space.rank - 1; d >= 0; d--) {
        int64_t *rest = groups->along[d] ? &position : &group;
        int64_t length = groups->space.shape[d];
        index += *rest % length * stride;
        *rest /= length;
        stride *= length;
    }
    return index;
}
