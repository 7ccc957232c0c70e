/* Sampling images between their pixels, and the boxes of a detector. */
#include "indices.h"

#include <tc/priors.h>

#include <float.h>

static const tc_type *type_of(const tc_inference *inference, const char *input) {
    return &tc_call_tensor(inference->call, input)->type;
}

/* False for NaN too. */
static bool is_positive_float32(double x) {
    return x >= FLT_MIN && x <= FLT_MAX;
}

static tc_status infer_grid_sample(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *grid = type_of(inference, "grid");
    tc_type out = *x;
    int64_t axes = x->rank - 2;
    if ((axes != 2 && axes != 3) || grid->rank != x->rank || grid->dtype != x->dtype ||
        !tc_merge_dim(&axes, grid->shape[grid->rank - 1]) ||
        !tc_merge_dim(&out.shape[0], grid->shape[0]))
        return tc_refuse(inference, 5, "x is %s and the grid %s", tc_show(inference, x),
                         tc_show(inference, grid));
    TC_TRY(tc_check_choice(inference, 3, "mode"));
    TC_TRY(tc_check_choice(inference, 2, "padding_mode"));
    for (int d = 2; d < out.rank; d++)
        out.shape[d] = grid->shape[d - 1];
    return tc_yield(inference, &out);
}

/* ---- roi_align ---- */

static tc_status check_images_of_boxes(tc_inference *inference) {
    const tc_tensor *boxes = tc_call_tensor(inference->call, "boxes");
    const tc_tensor *counts = tc_call_tensor(inference->call, "boxes_num");
    int64_t images = tc_first_type(inference)->shape[0];
    if (counts && (!(TC_INDICES & TC_ONLY(counts->type.dtype)) || counts->type.rank != 1 ||
                   !tc_merge_dim(&images, counts->type.shape[0])))
        return tc_refuse(inference, 5, "boxes_num is %s for an x of %s",
                         tc_show(inference, &counts->type),
                         tc_show(inference, tc_first_type(inference)));
    if (!counts && (!boxes->lod || !tc_merge_dim(&images, tc_sequence_count(boxes))))
        return tc_refuse(inference, 5, "there is no boxes_num, and no sequence of boxes per image");
    return TC_OK;
}

static tc_status infer_roi_align(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *boxes = type_of(inference, "boxes");
    int64_t height = tc_call_int(inference->call, "pooled_height");
    int64_t width = tc_call_int(inference->call, "pooled_width");
    double scale = tc_call_real(inference->call, "spatial_scale");
    if (x->rank != 4 || !tc_type_compatible(boxes, &(tc_type){x->dtype, 2, {TC_UNKNOWN_DIM, 4}}))
        return tc_refuse(inference, 4, "x is %s and boxes %s", tc_show(inference, x),
                         tc_show(inference, boxes));
    if (height < 1 || width < 1 || !is_positive_float32(scale))
        return tc_refuse(inference, 4, "there are %" PRId64 " by %" PRId64 " bins at the scale %g",
                         height, width, scale);
    TC_TRY(check_images_of_boxes(inference));
    return tc_yield(inference,
                    &(tc_type){x->dtype, 4, {boxes->shape[0], x->shape[1], height, width}});
}

/* ---- prior_box ---- */

static tc_status check_positive_list(tc_inference *inference, const char *name) {
    enum { MOST_ENTRIES = 256 };
    const tc_attr *list = tc_call_attr(inference->call, name);
    if (list->count > MOST_ENTRIES)
        return tc_unsupported(inference->error, "%s has %d entries; the limit is %d", name,
                              list->count, MOST_ENTRIES);
    for (int32_t i = 0; i < list->count; i++)
        if (!is_positive_float32(list->reals[i]))
            return tc_refuse(inference, 4, "%s[%d] is %g", name, i, list->reals[i]);
    return TC_OK;
}

static tc_status check_priors(tc_inference *inference) {
    const tc_attr *least = tc_call_attr(inference->call, "min_sizes");
    const tc_attr *most = tc_call_attr(inference->call, "max_sizes");
    int32_t variances = tc_call_attr(inference->call, "variances")->count;
    TC_TRY(check_positive_list(inference, "min_sizes"));
    TC_TRY(check_positive_list(inference, "max_sizes"));
    TC_TRY(check_positive_list(inference, "aspect_ratios"));
    if (variances != 4 || (most->count && most->count != least->count))
        return tc_refuse(inference, 4, "there are %d min_sizes, %d max_sizes and %d variances",
                         least->count, most->count, variances);
    for (int32_t i = 0; i < most->count; i++)
        if ((float)most->reals[i] <= (float)least->reals[i])
            return tc_refuse(inference, 4, "max_sizes[%d] is %g and min_sizes[%d] is %g", i,
                             most->reals[i], i, least->reals[i]);
    return TC_OK;
}

static tc_status infer_prior_box(tc_inference *inference) {
    const tc_type *input = tc_first_type(inference);
    const tc_type *image = type_of(inference, "image");
    if (input->rank != 4 || image->rank != 4)
        return tc_refuse(inference, 3, "the input is %s and the image %s",
                         tc_show(inference, input), tc_show(inference, image));
    TC_TRY(check_priors(inference));
    int64_t priors = tc_priors_of(inference->call, inference->arena).count;
    return tc_yield_many(
        inference, &(tc_type){input->dtype, 4, {input->shape[2], input->shape[3], priors, 4}}, 2);
}

#define WIDE_FLOATS (TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64))
#define ON_IMAGES (TC_ROUNDS | TC_FIXED_RANK | TC_NO_SCALARS)

const tc_op tc_vision_ops[] = {
    {
        .name = "grid_sample",
        .inputs = {{"x"}, {"grid"}},
        .attrs = {{"mode", TC_ATTR_STRING, .text = "bilinear", .choices = "bilinear nearest"},
                  {"padding_mode", TC_ATTR_STRING, .text = "zeros",
                   .choices = "zeros border reflection"},
                  {"align_corners", TC_ATTR_BOOL, 0, true}},
        .outputs = {{"out"}},
        .dtypes = WIDE_FLOATS,
        .traits = ON_IMAGES,
        .infer = infer_grid_sample,
        .vjp = {"grid_sample_grad", {{"x"}, {"grid"}, {"out_grad"}}, .rule = 6},
        .rules = {"out[n, c, ...] is x[n, c] sampled at the point grid[n, ...], whose coordinates "
                  "go from the last axis of x to the first. On an axis of L pixels, g is the "
                  "position (g + 1)·h - o, or g·h + (h - o). With `align_corners` h is (L - 1) / 2 "
                  "and o is 0; otherwise h is L / 2 and o is 1/2. An empty x gives zeros.",
                  "`padding_mode` is one of these. With zeros, pixels outside x are left out. With "
                  "border, a position is clamped to [0, L - 1]. With reflection it is first "
                  "mirrored at -o and L - 1 + o until it lies between them.",
                  "`mode` is one of these. bilinear sums the pixels around the position, each "
                  "times 1 - distance for every axis; one whose weight is 0 may be left out, "
                  "even if it is not finite. nearest takes the nearest pixel, and of two the even "
                  "one.",
                  "A sample is not judged if its position may not be finite, is uncertain by a "
                  "whole pixel, or is reflected from beyond 2^20. Nor is x_grad of that image.",
                  "x is [N, C, H, W] and the grid [N, h, w, 2], or x is [N, C, D, H, W] and the "
                  "grid [N, d, h, w, 3]. They have one dtype.",
                  "x_grad sums out_grad times the weights. grid_grad is 0 for nearest and where "
                  "the position is clamped, and else the slope between the pixels ⌊p⌋ and ⌊p⌋ + 1. "
                  "That is not judged where rounding leaves ⌊p⌋ open, where clamping begins, or "
                  "where out_grad or twice a pixel is not finite."},
    },
    {
        .name = "roi_align",
        .inputs = {{"x"},
                   {"boxes", TC_NO_GRAD | TC_READS_LOD},
                   {"boxes_num", TC_NO_GRAD | TC_OPTIONAL}},
        .attrs = {{"pooled_height", TC_ATTR_INT, 0, 1},
                  {"pooled_width", TC_ATTR_INT, 0, 1},
                  {"spatial_scale", TC_ATTR_FLOAT, 0, 1},
                  {"sampling_ratio", TC_ATTR_INT, 0, -1},
                  {"aligned", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = WIDE_FLOATS,
        .traits = ON_IMAGES | TC_SUMS | TC_CHECKS_DATA,
        .infer = infer_roi_align,
        .vjp = {"roi_align_grad",
                {{"x", TC_META}, {"boxes", TC_READS_LOD}, {"boxes_num", TC_OPTIONAL}, {"out_grad"}},
                .rule = 7},
        .rules = {"Box r, which is (x1, y1, x2, y2) times `spatial_scale`, is cut into "
                  "`pooled_height` by `pooled_width` bins. out[r, c] has the mean of each bin's "
                  "samples of channel c of the box's image, or 0 if it has none. With `aligned` "
                  "the box is moved by -1/2; otherwise each side is made at least 1 long. The "
                  "scale may be rounded to float32 in any dtype.",
                  "Along each axis a bin of length b has n samples: `sampling_ratio` if that is "
                  "positive, else ⌈b⌉. Sample i of bin k is at start + k·b + (i + 1/2)·b / n, or "
                  "start + b·(k + (i + 1/2) / n). Where rounding leaves n open, the box and x_grad "
                  "of its image are not judged. The spec does not define over 2^31 samples.",
                  "On an axis of L pixels, a sample outside [-1, L] is 0. Any other is as in "
                  "grid_sample with bilinear and border, but that the last pixel may count "
                  "again with the weight 0.",
                  "x is [N, C, H, W], and boxes is [R, 4] in its dtype. The numbers of bins and "
                  "the scale are positive.",
                  "boxes_num is int32 or int64 of shape [N], and tells how many boxes each image "
                  "has in turn. Without it, boxes has a LoD with a sequence per image.",
                  "The boxes are finite. No number in boxes_num is negative, and they add up to R.",
                  "x_grad sums out_grad times the weights of the samples, over their number."},
    },
    {
        .name = "prior_box",
        .inputs = {{"input", TC_NO_GRAD | TC_GIVES_DTYPE}, {"image", TC_NO_GRAD}},
        .attrs = {{"min_sizes", TC_ATTR_FLOATS, TC_REQUIRED},
                  {"max_sizes", TC_ATTR_FLOATS},
                  {"aspect_ratios", TC_ATTR_FLOATS},
                  {"variances", TC_ATTR_FLOATS},
                  {"flip", TC_ATTR_BOOL, 0, true},
                  {"clip", TC_ATTR_BOOL, 0, true},
                  {"step_w", TC_ATTR_FLOAT},
                  {"step_h", TC_ATTR_FLOAT},
                  {"offset", TC_ATTR_FLOAT, 0, 0.5},
                  {"min_max_aspect_ratios_order", TC_ATTR_BOOL}},
        .outputs = {{"out"}, {"var"}},
        .dtypes = WIDE_FLOATS,
        .traits = ON_IMAGES,
        .infer = infer_prior_box,
        .rules = {"out[i, j, p] is prior p as (x1, y1, x2, y2) around the centre ((j + `offset`)·"
                  "`step_w`, (i + `offset`)·`step_h`), divided by the image's width and height, "
                  "and with `clip` clamped to [0, 1]. If either step is 0, both are the image's "
                  "length over the input's. var[i, j, p] is `variances`. Attributes and the "
                  "priors' sides may be rounded to float32 in any dtype.",
                  "Each s of `min_sizes` has a prior s·√r wide and s / √r high for each ratio r. "
                  "Those are 1, and then each of `aspect_ratios` that is not within 1e-6 of an "
                  "earlier one, followed with `flip` by its reciprocal. With an m in `max_sizes`, "
                  "a square of side √(s·m) comes last, or with `min_max_aspect_ratios_order` "
                  "second.",
                  "The input and the image have rank 4, with height and width last. Their "
                  "elements are not read. If either has none, both outputs are zeros.",
                  "Sizes and ratios are positive, and the spec defines up to 256 of each. "
                  "`max_sizes` is empty, or has a larger entry for each of `min_sizes`. There are "
                  "4 `variances`."},
    },
    {0},
};
