/* What the shape functions of gathers and scatters share. Each refuses by the op's rule 2. */
#ifndef TC_INDICES_H
#define TC_INDICES_H

#include "shapes.h"

/* The dtypes of an index. */
#define TC_INDICES (TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64))

tc_status tc_check_index_dtype(tc_inference *inference, const tc_type *index);

/* The length of an index that is a list: of shape [n] or [n, 1], or 0-D for one entry. */
tc_status tc_index_list_length(tc_inference *inference, const tc_type *index, int64_t *length);

/* The dimensions of `space`, and then those of x from `axis` on, in the dtype of x. */
tc_status tc_slices_type(tc_inference *inference, const tc_type *space, const tc_type *x, int axis,
                         tc_type *slices);

/* The slices of x whose coordinates lie along the last axis of `index`. */
tc_status tc_slices_at_coordinates(tc_inference *inference, const tc_type *x, const tc_type *index,
                                   tc_type *slices);

#endif
