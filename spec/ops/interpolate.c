/* Resizing images. */
#include "shapes.h"

#include <tc/resize.h>

/* The attribute that sizes resized axis i of `count`. */
static const char *size_attr(int i, int count) {
    static const char *const names[] = {"out_d", "out_h", "out_w"};
    return names[3 - count + i];
}

/* ---- Sizes that arrive as tensors ---- */

static bool read_sizes(tc_call *call, int count, tc_arena *arena, tc_tensor_reader read,
                       void *context) {
    const tc_input *list = tc_call_list(call, "size_tensor");
    for (int i = 0; i < count; i++) {
        const tc_tensor *tensor = list->count ? list->tensors[i] : tc_call_tensor(call, "out_size");
        const void *data = read(context, tensor);
        if (!data)
            return false;
        int at = list->count ? 0 : i;
        tc_attr_set_int(tc_call_edit_attr(call, size_attr(i, count)), arena, TC_ATTR_INT,
                        tensor->type.dtype == TC_INT32 ? ((const int32_t *)data)[at]
                                                       : ((const int64_t *)data)[at]);
    }
    tc_call_edit_attr(call, "scale")->count = 0;
    return true;
}

static bool read_scales(tc_call *call, int count, tc_arena *arena, tc_tensor_reader read,
                        void *context) {
    const tc_tensor *tensor = tc_call_tensor(call, "scale_tensor");
    const float *data = read(context, tensor);
    double *scales = TC_NEW(arena, double, count);
    for (int i = 0; data && i < count; i++)
        scales[i] = data[tc_numel(&tensor->type) > 1 ? i : 0];
    tc_attr *scale = tc_call_edit_attr(call, "scale");
    scale->count = count;
    scale->reals = scales;
    return data != NULL;
}

const tc_call *tc_with_sizes_read(const tc_call *call, tc_arena *arena, tc_tensor_reader read,
                                  void *context) {
    static const char *const sources[] = {"out_size", "size_tensor", "scale_tensor"};
    tc_call *copy = tc_call_map(call, arena, NULL, NULL);
    int count = tc_call_tensor(call, "x")->type.rank - 2;
    bool complete = true;
    if (tc_call_tensor(call, "size_tensor") || tc_call_tensor(call, "out_size"))
        complete = read_sizes(copy, count, arena, read, context);
    else if (tc_call_tensor(call, "scale_tensor"))
        complete = read_scales(copy, count, arena, read, context);
    for (size_t i = 0; i < TC_COUNT(sources); i++)
        tc_call_set_list(copy, arena, sources[i], NULL, 0);
    return complete ? copy : NULL;
}

/* ---- Inference ---- */

/* True if it is a vector of `length` elements, or 0-D for one, as far as is known. */
static bool holds(const tc_tensor *tensor, tc_dtypes dtypes, int64_t length) {
    const tc_type *type = &tensor->type;
    int64_t held = type->rank ? type->shape[0] : 1;
    return (TC_ONLY(type->dtype) & dtypes) && type->rank <= 1 && tc_merge_dim(&held, length);
}

static tc_status check_sources(tc_inference *inference, int count) {
    const tc_call *call = inference->call;
    const tc_input *list = tc_call_list(call, "size_tensor");
    const tc_tensor *sizes = tc_call_tensor(call, "out_size");
    const tc_tensor *scales = tc_call_tensor(call, "scale_tensor");
    int32_t scale_count = tc_call_attr(call, "scale")->count;
    bool fits = list->count == 0 || list->count == count;
    for (int32_t i = 0; i < list->count; i++)
        fits = fits && holds(list->tensors[i], TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64), 1);
    if (!fits)
        return tc_refuse(inference, 4, "size_tensor is not %d single integers", count);
    if (sizes && !holds(sizes, TC_ONLY(TC_INT32), count))
        return tc_refuse(inference, 4, "out_size is %s, and not int32[%d]",
                         tc_show(inference, &sizes->type), count);
    if (scales && !holds(scales, TC_ONLY(TC_FLOAT32), count) &&
        !holds(scales, TC_ONLY(TC_FLOAT32), 1))
        return tc_refuse(inference, 4, "scale_tensor is %s, and not 1 or %d of float32",
                         tc_show(inference, &scales->type), count);
    if (scale_count && scale_count != count)
        return tc_refuse(inference, 4, "scale has %d entries for %d axes", scale_count, count);
    if (sizes && !list->count && (scales || scale_count))
        return tc_unsupported(inference->error, "the spec does not define out_size with a scale");
    return TC_OK;
}

/* Turns the length of resized axis i into that of the output. */
static tc_status resize(tc_inference *inference, int i, int count, int64_t *length) {
    const tc_call *call = inference->call;
    const tc_attr *scale = tc_call_attr(call, "scale");
    if (*length == 0)
        return tc_refuse(inference, 2, "an axis to resize is empty");
    if (tc_call_tensor(call, "size_tensor") || tc_call_tensor(call, "out_size") ||
        tc_call_tensor(call, "scale_tensor") || (scale->count && *length == TC_UNKNOWN_DIM)) {
        *length = TC_UNKNOWN_DIM;
        return TC_OK;
    }
    double size = scale->count ? (double)*length * scale->reals[i]
                               : (double)tc_call_int(call, size_attr(i, count));
    if (!(size >= 1))
        return tc_refuse(inference, 5, "%s comes to %g", size_attr(i, count), size);
    *length = size > (double)TC_MAX_ELEMENTS ? TC_MAX_ELEMENTS + 1 : (int64_t)size;
    return TC_OK;
}

static tc_status infer_resized(tc_inference *inference, const char *method, int most_axes) {
    tc_type out = *tc_first_type(inference);
    int count = out.rank - 2;
    if (!tc_call_is(inference->call, "interp_method", method))
        return tc_unsupported(inference->error, "the spec defines %s only with interp_method %s",
                              inference->op->name, method);
    if (count < 1 || count > 3)
        return tc_refuse_as(inference, TC_UNIMPLEMENTED, tc_own_rule(inference, 2), "x is %s",
                            tc_show(inference, &out));
    if (count < 2 || count > most_axes)
        return tc_refuse(inference, 2, "x is %s", tc_show(inference, &out));
    TC_TRY(tc_check_choice(inference, 2, "data_format"));
    TC_TRY(check_sources(inference, count));
    int64_t *lengths = &out.shape[tc_first_resized_axis(inference->call)];
    for (int i = 0; i < count; i++)
        TC_TRY(resize(inference, i, count, &lengths[i]));
    return tc_yield(inference, &out);
}

static tc_status infer_nearest(tc_inference *inference) {
    return infer_resized(inference, "nearest", 3);
}

static tc_status infer_bilinear(tc_inference *inference) {
    return infer_resized(inference, "bilinear", 2);
}

#define SIZE_INPUTS                                                                                \
    {"out_size", TC_OPTIONAL | TC_NO_GRAD}, {"size_tensor", TC_OPTIONAL | TC_LIST | TC_NO_GRAD}, { \
        "scale_tensor", TC_OPTIONAL | TC_NO_GRAD                                                   \
    }

#define INTERPOLATION(method)                                                                      \
    .inputs = {{"x"}, SIZE_INPUTS},                                                                \
    .attrs = {{"data_format", TC_ATTR_STRING, .text = "NCHW", .choices = "NCHW NHWC"},             \
              {"out_d", TC_ATTR_INT},                                                              \
              {"out_h", TC_ATTR_INT},                                                              \
              {"out_w", TC_ATTR_INT},                                                              \
              {"scale", TC_ATTR_FLOATS},                                                           \
              {"interp_method", TC_ATTR_STRING, .text = "bilinear", .choices = (method)},          \
              {"align_corners", TC_ATTR_BOOL, 0, 1},                                               \
              {"align_mode", TC_ATTR_INT, 0, 1}},                                                  \
    .outputs = {{"output"}}

#define OTHER_RANKS " A rank below 3 or above 5 is Unimplemented."
#define SIZE_RULES                                                                                  \
    "The new lengths come from the first of these that is given: size_tensor, out_size, "           \
    "scale_tensor, `scale`, and `out_d`, `out_h` and `out_w`, of which rank 4 uses the last two. "  \
    "A scale gives ⌊n·scale⌋, with the product in float64. The spec does not define out_size " \
    "with a scale.",                                                                                \
        "Each has one entry per resized axis: size_tensor an int32 or int64 tensor, out_size an "   \
        "int32, and scale_tensor a float32, or else one for all.",                                  \
        "Every new length is at least 1.",                                                          \
        "From n pixels to m, the ratio r is (n - 1) / (m - 1) with `align_corners`, or 0 if m is "  \
        "1. Without, it is 1 / scale if a scale gave m, and otherwise n / m. If no length "         \
        "changes, r is 1 whatever the scale."

const tc_op tc_interpolate_ops[] = {
    {
        .name = "nearest_interp",
        INTERPOLATION("nearest"),
        .dtypes = TC_FLOATS | (TC_INTEGERS & ~TC_ONLY(TC_INT16)),
        .traits = TC_FIXED_RANK | TC_NO_SCALARS | TC_CHECKS_DATA,
        .infer = infer_nearest,
        .vjp = {"nearest_interp_grad", {{"x", TC_META}, SIZE_INPUTS, {"output_grad"}}, .rule = 8},
        .rules = {"Along each resized axis, pixel i of the output is pixel ⌊r·i⌋ of x, or "
                  "⌊r·i + 1/2⌋ with `align_corners`. `align_mode` has no effect. The spec defines "
                  "only the `interp_method` nearest.",
                  "x has rank 4 or 5. The axes after the channels (NCHW) or between batch and "
                  "channels (NHWC) are resized, and none of those is empty." OTHER_RANKS,
                  SIZE_RULES,
                  "The scale, r and r·i may be rounded to float32 or float64. An element is not "
                  "judged where that changes which pixel is taken.",
                  "Each element of x_grad is the sum of output_grad over that element's copies. "
                  "Outside the `precise` profile, the sum may stay in the dtype."},
    },
    {
        .name = "bilinear_interp",
        INTERPOLATION("bilinear"),
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_FIXED_RANK | TC_NO_SCALARS | TC_CHECKS_DATA,
        .infer = infer_bilinear,
        .vjp = {"bilinear_interp_grad", {{"x", TC_META}, SIZE_INPUTS, {"output_grad"}}, .rule = 8},
        .rules = {"Along each resized axis, pixel i of the output lies at p = r·i in x. With "
                  "`align_mode` 0 and no `align_corners`, p = max(0, r·(i + 1/2) - 1/2). It weighs "
                  "pixel ⌊p⌋ by 1 - t and the next by t = p - ⌊p⌋. The last pixel is its own next. "
                  "The spec defines only the `interp_method` bilinear, and no blend of uint8, "
                  "which Paddle truncates.",
                  "x has rank 4, as NCHW or NHWC, and neither H nor W is 0." OTHER_RANKS,
                  SIZE_RULES,
                  "Positions and weights may be float32 in every dtype. The formulas are the "
                  "weighted sum of the four pixels, from which a term of weight 0 may be left out, "
                  "and a + (b - a)·t along W and then H.",
                  "Each element of x_grad is the sum of output_grad times that element's weights. "
                  "Outside the `precise` profile, the sum may stay in the dtype."},
    },
    {0},
};
