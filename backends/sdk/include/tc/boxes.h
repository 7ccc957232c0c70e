/* The boxes of roi_align, as the host needs them to plan its work. */
#ifndef TC_BOXES_H
#define TC_BOXES_H

#include <tc/sdk.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A box along one axis, in pixels of x. Each of its bins has `samples` samples. */
typedef struct tc_box_side {
    double start, bin;
    int64_t samples;
} tc_box_side;

typedef struct tc_box {
    int64_t first; /* the number of its first sample, among those of all boxes */
    int64_t image;
    tc_box_side down, across;
} tc_box;

typedef struct tc_boxes {
    int64_t count, samples;
    const tc_box *items;
    const int64_t *starts; /* per image, and one more: its first box */
} tc_boxes;

/* For roi_align and its gradient. It refuses what rules roi_align.2 and roi_align.6 rule out. */
tc_status tc_read_boxes(tc_job *job, tc_boxes *boxes);

#ifdef __cplusplus
}
#endif

#endif
