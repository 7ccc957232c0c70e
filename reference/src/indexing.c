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

/* How many coordinates of an axis are told apart. */
static int64_t distinct_along(const tc_groups *groups, int axis) {
    int64_t length = groups->space.shape[axis];
    return groups->along[axis] && groups->period && groups->period < length ? groups->period
                                                                            : length;
}

tc_groups tc_folded(tc_groups groups, int64_t period) {
    groups.period = period;
    groups.count = groups.length = groups.distinct = 1;
    for (int d = 0; d < groups.space.rank; d++) {
        *(groups.along[d] ? &groups.length : &groups.count) *= groups.space.shape[d];
        groups.distinct *= groups.along[d] ? distinct_along(&groups, d) : 1;
    }
    return groups;
}

tc_groups tc_groups_along(const tc_type *space, const tc_attr *axes) {
    tc_groups groups = {.space = *space};
    for (int d = 0; d < space->rank; d++)
        groups.along[d] = axes->count == 0;
    for (int32_t i = 0; i < axes->count; i++)
        groups.along[tc_axis(axes->ints[i], space->rank)] = true;
    return tc_folded(groups, 0);
}

tc_groups tc_groups_of_broadcast(const tc_type *space, const tc_type *operand) {
    tc_groups groups = {.space = *space};
    for (int back = 1; back <= space->rank; back++)
        groups.along[space->rank - back] =
            back > operand->rank || operand->shape[operand->rank - back] == 1;
    return tc_folded(groups, 0);
}

int64_t tc_member(const tc_groups *groups, int64_t group, int64_t position) {
    int64_t index = 0;
    int64_t stride = 1;
    for (int d = groups->space.rank - 1; d >= 0; d--) {
        int64_t *rest = groups->along[d] ? &position : &group;
        int64_t length = distinct_along(groups, d);
        index += *rest % length * stride;
        *rest /= length;
        stride *= groups->space.shape[d];
    }
    return index;
}

int64_t tc_group_of(const tc_groups *groups, int64_t index) {
    tc_type one_per_group = groups->space;
    for (int d = 0; d < one_per_group.rank; d++)
        one_per_group.shape[d] = groups->along[d] ? 1 : one_per_group.shape[d];
    return tc_broadcast_source(&groups->space, &one_per_group, index);
}

int64_t tc_times(const tc_groups *groups, int64_t position) {
    int64_t times = 1;
    for (int d = groups->space.rank - 1; d >= 0 && groups->period; d--) {
        if (!groups->along[d])
            continue;
        int64_t length = distinct_along(groups, d);
        times *= (groups->space.shape[d] - 1 - position % length) / length + 1;
        position /= length;
    }
    return times;
}

bool tc_group_is_due(const tc_groups *groups, int64_t group, const tc_array *output) {
    return tc_is_whole(output) ||
           (tc_member(groups, group, 0) < output->window.end &&
            tc_member(groups, group, groups->length - 1) >= output->window.first);
}
