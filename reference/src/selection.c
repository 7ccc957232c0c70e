#include "selection.h"

#include <inttypes.h>

enum { RANGE_RULE = 3 };

tc_picks tc_picks_for(tc_evaluation *e, const tc_type *selected) {
    e->too_costly |= (double)tc_numel(selected) > TC_MAX_TERMS;
    int64_t count = e->too_costly || e->error->kind ? 0 : tc_numel(selected);
    return (tc_picks){count, TC_NEW(e->arena, int64_t, count)};
}

int64_t tc_coordinate(tc_evaluation *e, tc_indexing how, const tc_array *index, int64_t at,
                      int64_t length) {
    int64_t value = (int64_t)tc_load(index, at).integer;
    int64_t least = how.never_negative ? 0 : -length;
    if (least <= value && value < length)
        return value < 0 ? value + length : value;
    if (!e->error->kind)
        tc_refuse_data(e, how.refusal, RANGE_RULE,
                       "the index %" PRId64 " is not in [%" PRId64 ", %" PRId64 ")", value, least,
                       length);
    return 0;
}

tc_picks tc_pick_listed(tc_evaluation *e, tc_indexing how, const tc_type *x, const tc_array *index,
                        int axis) {
    int64_t listed = tc_length(index);
    int64_t inner = tc_extent(x, axis + 1, x->rank);
    int64_t *slices = TC_NEW(e->arena, int64_t, listed);
    for (int64_t i = 0; i < listed; i++)
        slices[i] = tc_coordinate(e, how, index, i, x->shape[axis]);
    tc_picks picks =
        tc_picks_for(e, &(tc_type){x->dtype, 3, {tc_extent(x, 0, axis), listed, inner}});
    for (int64_t i = 0; i < picks.count; i++)
        picks.at[i] =
            (i / inner / listed * x->shape[axis] + slices[i / inner % listed]) * inner + i % inner;
    return picks;
}

tc_picks tc_pick_at_coordinates(tc_evaluation *e, tc_indexing how, const tc_type *x,
                                const tc_array *index) {
    tc_type space = *tc_type_of(index);
    int depth = (int)space.shape[--space.rank];
    tc_picks slices = tc_picks_for(e, &space);
    for (int64_t i = 0; i < slices.count; i++)
        for (int d = 0; d < depth; d++)
            slices.at[i] = slices.at[i] * x->shape[d] +
                           tc_coordinate(e, how, index, i * depth + d, x->shape[d]);
    return tc_pick_slices(e, x, depth, slices.at, slices.count);
}

tc_picks tc_pick_slices(tc_evaluation *e, const tc_type *x, int axes, const int64_t *slices,
                        int64_t count) {
    int64_t inner = tc_extent(x, axes, x->rank);
    tc_picks picks = tc_picks_for(e, &(tc_type){x->dtype, 2, {count, inner}});
    for (int64_t i = 0; i < picks.count; i++)
        picks.at[i] = slices[i / inner] * inner + i % inner;
    return picks;
}

tc_picks tc_pick_true(tc_evaluation *e, const tc_type *space, const tc_array *mask) {
    tc_picks all = tc_picks_for(e, space);
    tc_picks picks = {0, all.at};
    for (int64_t i = 0; i < all.count; i++)
        if (tc_load(mask, tc_broadcast_source(space, tc_type_of(mask), i)).integer)
            picks.at[picks.count++] = i;
    return picks;
}

tc_pickers tc_pickers_of(tc_evaluation *e, tc_picks picks, int64_t elements) {
    tc_pickers pickers = {TC_NEW(e->arena, int64_t, elements),
                          TC_NEW(e->arena, int64_t, picks.count)};
    for (int64_t i = 0; i < picks.count; i++) {
        pickers.next[i] = pickers.first[picks.at[i]];
        pickers.first[picks.at[i]] = i + 1;
    }
    return pickers;
}

void tc_take(tc_array *to, const tc_array *from, tc_picks picks) {
    for (int64_t i = 0; i < picks.count; i++)
        tc_move(to, i, from, picks.at[i], 1);
}

bool tc_widen_shape(tc_type *a, const tc_type *b) {
    tc_type both = a->rank > b->rank ? *a : *b;
    const tc_type *shorter = a->rank > b->rank ? b : a;
    for (int d = 0; d < shorter->rank; d++) {
        int64_t *length = &both.shape[both.rank - shorter->rank + d];
        if (*length == 1)
            *length = shorter->shape[d];
        else if (shorter->shape[d] != 1 && shorter->shape[d] != *length)
            return false;
    }
    both.dtype = a->dtype;
    *a = both;
    return true;
}
