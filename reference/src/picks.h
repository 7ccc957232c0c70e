/* Ops in which each element of one tensor is picked from another, axis by axis. */
#ifndef TC_PICKS_H
#define TC_PICKS_H

#include "formula.h"

/* Coordinate i along axis d of `space` picks (first[d] + step[d]·i) mod length[d] in the source. */
typedef struct tc_stepping {
    tc_type space;
    int64_t length[TC_MAX_RANK], first[TC_MAX_RANK], step[TC_MAX_RANK];
} tc_stepping;

/* The source, aligned from the right, and repeated until it fills the space. */
tc_stepping tc_repeating_picks(const tc_type *space, const tc_type *source);
/* The element of the source that element `index` of the space picks. */
int64_t tc_picked(const tc_stepping *picks, int64_t index);

/* `to` has the elements of the space. */
void tc_take_picks(tc_array *to, const tc_stepping *picks, const tc_array *source);
/* The way back, if no element is picked twice. The others stay as they are. */
void tc_return_picks(tc_array *source, const tc_stepping *picks, const tc_array *from);
/* Each element of `source` is the sum over the elements of the space that pick it. Their terms are
 * the elements of `from`, or what `through` picks there if it is given. */
void tc_sum_picks(tc_evaluation *e, tc_array *source, const tc_stepping *picks,
                  const tc_array *from, const tc_stepping *through);

/* One +0, to move from. */
const tc_array *tc_zero_like(tc_evaluation *e, const tc_array *like);
/* Makes every element a copy of the first of `value`. */
void tc_move_to_all(tc_array *to, const tc_array *value);

#endif
