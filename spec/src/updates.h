/* Checks for the ops that update training state: optimizers and loss scaling. */
#ifndef TC_UPDATES_H
#define TC_UPDATES_H

#include "shapes.h"

/* What goes with tensors of the call's dtype: float32 for a 16-bit float, else that dtype. */
tc_dtype tc_wide_dtype(const tc_call *call);

/* Refuses, by the op's rule `number`, a first input that is empty or mixes dtypes. */
tc_status tc_check_updated_list(tc_inference *inference, int number);

/* Refuses, by the op's rule `number`, a tensor of this input that is not one element of a dtype
 * in `dtypes`. */
tc_status tc_check_single(tc_inference *inference, int number, const char *input, tc_dtypes dtypes);

/* In place, no tensor of `input` is overwritten, unless as the first input's tensor at its own
 * position and `may_be_first`. Any other call is unsupported. */
tc_status tc_check_kept(tc_inference *inference, const char *input, bool may_be_first);

/* Appends an output for each tensor of an input, with that tensor's type. */
tc_status tc_yield_like(tc_inference *inference, const char *input);

#endif
