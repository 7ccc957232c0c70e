#include "picks.h"

tc_stepping tc_repeating_picks(const tc_type *space, const tc_type *source) {
    tc_stepping picks = {*space};
    for (int d = 0, own = source->rank - space->rank; d < space->rank; d++, own++) {
        picks.length[d] = own < 0 ? 1 : source->shape[own];
        picks.step[d] = 1;
    }
    return picks;
}

int64_t tc_picked(const tc_stepping *picks, int64_t index) {
    int64_t picked = 0;
    int64_t stride = 1;
    for (int d = picks->space.rank - 1; d >= 0; d--) {
        int64_t i = index % picks->space.shape[d];
        picked += (picks->first[d] + picks->step[d] * i) % picks->length[d] * stride;
        stride *= picks->length[d];
        index /= picks->space.shape[d];
    }
    return picked;
}

void tc_take_picks(tc_array *to, const tc_stepping *picks, const tc_array *source) {
    for (int64_t i = to->window.first; i < to->window.end; i++)
        tc_move(to, i, source, tc_picked(picks, i), 1);
}

void tc_return_picks(tc_array *source, const tc_stepping *picks, const tc_array *from) {
    for (int64_t i = 0, count = tc_numel(&picks->space); i < count; i++)
        tc_move(source, tc_picked(picks, i), from, i, 1);
}

void tc_sum_picks(tc_evaluation *e, tc_array *source, const tc_stepping *picks,
                  const tc_array *from, const tc_stepping *through) {
    /* A linked list of pickers for each element. They count from 1, and 0 ends a list. */
    int64_t count = tc_numel(&picks->space);
    int64_t *last = TC_NEW(e->arena, int64_t, tc_length(source));
    int64_t *previous = TC_NEW(e->arena, int64_t, count + 1);
    for (int64_t i = 1; i <= count; i++) {
        int64_t picked = tc_picked(picks, i - 1);
        previous[i] = last[picked];
        last[picked] = i;
    }
    for (int64_t at = 0; at < tc_length(source); at++) {
        tc_sum sum = tc_sum_start(e->m);
        for (int64_t i = last[at]; i; i = previous[i])
            tc_sum_add(&sum, tc_load(from, through ? tc_picked(through, i - 1) : i - 1));
        tc_store(source, at, tc_sum_result(&sum));
    }
}

const tc_array *tc_zero_like(tc_evaluation *e, const tc_array *like) {
    tc_type scalar = {tc_type_of(like)->dtype};
    return tc_array_of(e->arena, &scalar, tc_arena_alloc(e->arena, tc_bytes(&scalar)));
}

void tc_move_to_all(tc_array *to, const tc_array *value) {
    for (int64_t i = 0, count = tc_length(to); i < count; i++)
        tc_move(to, i, value, 0, 1);
}
