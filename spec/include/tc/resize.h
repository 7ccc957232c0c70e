/* The interpolations, whose output size may come from tensors. */
#ifndef TC_RESIZE_H
#define TC_RESIZE_H

#include <tc/call.h>

/* The same call, or gradient call, with what out_size, size_tensor and scale_tensor hold moved into
 * its attributes, so that inference knows every dimension. `scale` is then empty, or is in force
 * and has an entry per resized axis. The call must be valid. NULL if a tensor cannot be read. */
const tc_call *tc_with_sizes_read(const tc_call *call, tc_arena *arena, tc_tensor_reader read,
                                  void *context);

/* The first of the rank - 2 axes that are resized. */
static inline int tc_first_resized_axis(const tc_call *call) {
    return tc_call_is(call, "data_format", "NHWC") ? 1 : 2;
}

#endif
