/* What the shape functions of convolutions and pooling share. */
#ifndef TC_SLIDING_H
#define TC_SLIDING_H

#include "shapes.h"

#include <tc/windows.h>

/* Of the first input, by `data_format`. */
int tc_channel_axis(const tc_call *call);

/* How far a window can move in the padded image: negative if it does not fit. */
int64_t tc_slide_room(const tc_slide *slide);
/* The shortest image that has `count` windows. */
int64_t tc_slide_least_length(const tc_slide *slide);

tc_type tc_convolved_type(const tc_call *call, const tc_convolution *convolution);
tc_type tc_pooled_type(const tc_call *call, const tc_pooling *pooling);

/* Both refuse by the op's rule `number`, and need a first input of the right rank. The first checks
 * a list with an entry per spatial axis. The second checks the attributes that all these ops have,
 * and the lengths of those axes. */
tc_status tc_check_per_axis(tc_inference *inference, int number, const char *name, int64_t least);
tc_status tc_check_sliding(tc_inference *inference, int number);

#endif
