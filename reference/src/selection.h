/* The elements of a tensor that indices name, for gathers and scatters. */
#ifndef TC_REFERENCE_SELECTION_H
#define TC_REFERENCE_SELECTION_H

#include "formula.h"

/* Pick i is element at[i] of the indexed tensor. There are none if the call has been refused. */
typedef struct tc_picks {
    int64_t count;
    int64_t *at;
} tc_picks;

/* Room for a pick per element of `selected`. */
tc_picks tc_picks_for(tc_evaluation *e, const tc_type *selected);

/* How an op reads an index. It refuses one that is out of range by its rule 3, as `refusal`. */
typedef struct tc_indexing {
    tc_error_kind refusal;
    bool never_negative;
} tc_indexing;

/* Element `at` of an index, as a coordinate on an axis. It is 0 if it is refused. */
int64_t tc_coordinate(tc_evaluation *e, tc_indexing how, const tc_array *index, int64_t at,
                      int64_t length);

/* The slices of x along an axis that a list names, in the order of gather. */
tc_picks tc_pick_listed(tc_evaluation *e, tc_indexing how, const tc_type *x, const tc_array *index,
                        int axis);
/* The slices of x whose coordinates lie along the last axis of `index`. */
tc_picks tc_pick_at_coordinates(tc_evaluation *e, tc_indexing how, const tc_type *x,
                                const tc_array *index);
/* The elements of `count` slices of x, each given by its place among those of the first `axes`. */
tc_picks tc_pick_slices(tc_evaluation *e, const tc_type *x, int axes, const int64_t *slices,
                        int64_t count);
/* The true elements of a mask that is broadcast to `space`. */
tc_picks tc_pick_true(tc_evaluation *e, const tc_type *space, const tc_array *mask);

/* The picks of each element, as lists that are linked by number + 1 and end with 0. */
typedef struct tc_pickers {
    int64_t *first; /* per element */
    int64_t *next;  /* per pick */
} tc_pickers;
tc_pickers tc_pickers_of(tc_evaluation *e, tc_picks picks, int64_t elements);

/* Element i of `to` is pick i of `from`. */
void tc_take(tc_array *to, const tc_array *from, tc_picks picks);

/* The shape that two shapes broadcast to, in *a. False if they do not. */
bool tc_widen_shape(tc_type *a, const tc_type *b);

#endif
