/* Parts of tensors as tensors, so that slicing and rearranging come down to strided copies. A view
 * may have negative strides, and so is for a backend's own engines. The reference uses none. */
#ifndef TC_VIEWS_H
#define TC_VIEWS_H

#include <tc/sdk.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `count` elements of an axis, from `first` on and `step` apart. */
tc_tensor tc_narrowed(const tc_tensor *x, int axis, int64_t first, int64_t count, int64_t step);
/* A row-major x in another shape of the same size. */
tc_tensor tc_reshaped(const tc_tensor *x, tc_type shape);
/* A vector or a scalar as the one axis that is longer than 1, of `rank`. */
tc_tensor tc_along(const tc_tensor *vector, int axis, int rank);
/* x with the axes that `axes` names reversed. */
tc_tensor tc_flipped(const tc_tensor *x, const tc_attr *axes);

/* The box of x that a call of the slice family reads or writes, without its decreased axes and
 * with its inserted ones. */
tc_tensor tc_sliced(const tc_call *call, const tc_tensor *x);

/* The part of a padded tensor that is inside the attribute `paddings`. */
tc_tensor tc_unpadded(const tc_tensor *padded, const tc_attr *paddings);
/* The rest is a slab for each entry of `paddings`. They do not overlap. */
tc_tensor tc_padding_slab(const tc_tensor *padded, const tc_attr *paddings, int32_t entry);

/* A roll is one copy for each corner that its shifts cut out of `to`, which is not empty. */
typedef struct tc_corners {
    int count;
    tc_tensor *to, *from;
} tc_corners;
tc_status tc_roll_corners(tc_job *job, const tc_tensor *to, const tc_tensor *from, bool back,
                          tc_corners *corners);

/* A tiling is a pass for each axis that grows, the last axis first. A pass repeats the row-major
 * [outer, 1, run] to [outer, times, run], and a gradient takes the passes in reverse. */
typedef struct tc_tiling {
    int count; /* at least 1 */
    tc_type single[TC_MAX_RANK], repeated[TC_MAX_RANK];
} tc_tiling;
/* Neither type is empty. */
tc_tiling tc_tiling_of(const tc_type *x, const tc_type *tiled);

/* The scalars of an attribute in host memory, in the dtype that they were given in: int64, float64
 * or complex128. They fill `shape`, or are 0-D if that is NULL. */
tc_tensor tc_given_scalars(const tc_job *job, const tc_attr *scalars, const tc_attr *shape);

#ifdef __cplusplus
}
#endif

#endif
