/* What the ops that update training state are written with: optimizers and loss scaling. */
#ifndef TC_REFERENCE_UPDATES_H
#define TC_REFERENCE_UPDATES_H

#include "formula.h"

/* The output that overwrites tensor `index` of an input, or would in place. */
tc_array *tc_updated(const tc_evaluation *e, const char *input, int32_t index);
/* Sets that output to the tensor itself. */
void tc_leave_unchanged(const tc_evaluation *e, const char *input, int32_t index);

/* An attribute that Paddle holds in float32, whatever the dtype of the call. */
tc_number tc_float32_attr(tc_math m, tc_arena *arena, double value);

#endif
