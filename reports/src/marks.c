#include "marks.h"

#include <string.h>

static void split_index(const tc_type *type, int64_t flat, int64_t *index) {
    for (int d = type->rank - 1; d > 0; d--) {
        index[d] = flat % type->shape[d];
        flat /= type->shape[d];
    }
    index[0] = flat;
}

bool tc_next_wrong(tc_walk *walk) {
    const tc_marks *marks = walk->marks;
    const uint8_t *found =
        memchr(marks->wrong + walk->passed, 1, (size_t)(marks->end - marks->first - walk->passed));
    if (!found)
        return false;
    walk->passed = found - marks->wrong + 1;
    split_index(marks->type, marks->first + walk->passed - 1, walk->index);
    return true;
}

tc_block tc_whole_block(const tc_marks *marks) {
    tc_block block = {0};
    for (int d = 0; d < marks->type->rank; d++)
        block.spans[d] = tc_whole_span(marks, d);
    return block;
}

static int64_t count_below(tc_indices span, int64_t limit) {
    span.last = span.last < limit ? span.last : limit - 1;
    return tc_count_indices(span);
}

/* An element comes before `end` if it is lower at the first axis at which the two differ. */
int64_t tc_judged_in(const tc_marks *marks, const tc_block *block) {
    int64_t end[TC_MAX_RANK], total = 0;
    split_index(marks->type, marks->end, end);
    for (int d = 0; d < marks->type->rank; d++) {
        int64_t lower = count_below(block->spans[d], end[d]), elements = lower;
        for (int later = d + 1; later < marks->type->rank; later++)
            elements *= tc_count_indices(block->spans[later]);
        total += elements;
        if (count_below(block->spans[d], end[d] + 1) == lower)
            break;
    }
    return total;
}

/* Where the call does not say, a tensor of four axes or more is taken for NCHW. */
static int channel_axis(const tc_marks *marks) {
    if (marks->type->rank < 3)
        return -1;
    return marks->channel_axis ? marks->channel_axis : marks->type->rank > 3 ? 1 : -1;
}

int tc_column_axis(const tc_marks *marks) {
    int last = marks->type->rank - 1;
    return channel_axis(marks) == last ? last - 1 : last;
}

int tc_row_axis(const tc_marks *marks) {
    return channel_axis(marks) > 0 && marks->type->rank == 3 ? -1 : tc_column_axis(marks) - 1;
}

const char *tc_axis_name(const tc_marks *marks, int axis) {
    if (axis == tc_column_axis(marks))
        return marks->type->rank == 1 ? "element" : "column";
    return axis == tc_row_axis(marks) ? "row" : axis == channel_axis(marks) ? "channel" : "slice";
}
