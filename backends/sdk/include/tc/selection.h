/* Any gather or scatter as a choice of rows. The reference uses none of it. */
#ifndef TC_SELECTION_H
#define TC_SELECTION_H

#include <tc/geometry.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An index for one axis. Each step along that axis is `rows` rows. */
typedef struct tc_subscript {
    tc_tensor index; /* int32 or int64, with the shape of tc_selection.origins */
    int64_t least;   /* an index is in [least, length), and a negative one counts from the end */
    int64_t length, rows;
} tc_subscript;

/* The indexed tensor is `whole.outer` blocks of `whole.length` rows. The same rows are chosen in
 * each block, one per element of `origins`: that element's position by its strides, moved on by
 * each subscript. */
typedef struct tc_selection {
    tc_type indexed, selected; /* the whole and the chosen rows, in their own shapes */
    tc_around whole;
    tc_tensor origins; /* it has no memory */
    int count;
    tc_subscript subscripts[TC_MAX_RANK];
    tc_error_kind refusal;
} tc_selection;

/* Gives the row-major positions of the true elements of a strided mask, as int64 of rank 1. */
typedef tc_status (*tc_finder)(tc_job *job, const tc_tensor *mask, tc_tensor *hits);

/* For a call of the gather and scatter families. It refuses shapes that a mask's data rules out.
 * In masked_select the indexed tensor is x as it is broadcast, and in one_hot it is out. */
tc_status tc_select(tc_job *job, tc_finder find, tc_selection *selection);

/* Refuses the call for an index that is out of range. */
tc_status tc_refuse_index(tc_job *job, const tc_selection *selection, const tc_subscript *subscript,
                          int64_t index);

#ifdef __cplusplus
}
#endif

#endif
