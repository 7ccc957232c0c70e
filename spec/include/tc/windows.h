/* What the attributes of a convolution or a pooling come to. This is part of inference: which
 * elements a window then covers, the reference and each backend work out for themselves. */
#ifndef TC_WINDOWS_H
#define TC_WINDOWS_H

#ifdef __cplusplus
extern "C" {
#endif

#include <tc/call.h>

/* Windows that slide along one axis of an image. `length` and `count` may be unknown. */
typedef struct tc_slide {
    int64_t length, before, after; /* of the image, and of the padding at its ends */
    int64_t count;                 /* of windows */
    int64_t size, stride, dilation;
} tc_slide;

enum { TC_DEPTH, TC_HEIGHT, TC_WIDTH, TC_SPATIAL_AXES };

/* A convolution ties three tensors together, and it or its gradient finds one from the other two:
 *   the image     [batch, groups, channels, length...]
 *   the filter    [groups, filters, channels, size...]
 *   the features  [batch, groups, filters, count...]
 * A transposed convolution takes the features and gives the image. In 2-D the depth is 1. */
typedef struct tc_convolution {
    bool transposed, channels_last;
    int64_t batch, groups, channels, filters;
    tc_slide axes[TC_SPATIAL_AXES];
} tc_convolution;

typedef struct tc_pooling {
    bool averages, exclusive, adaptive, channels_last;
    int64_t batch, channels;
    tc_slide height, width; /* if adaptive, only their lengths and counts have a meaning */
} tc_pooling;

/* Both take a call of the op or of its gradient, whose ranks and attributes are valid. */
tc_convolution tc_convolution_of(const tc_call *call);
tc_pooling tc_pooling_of(const tc_call *call);

/* An image as [batch, channels, ...], given whether its channels come last. */
tc_tensor tc_channels_first(const tc_tensor *image, bool channels_last);

#ifdef __cplusplus
}
#endif

#endif
