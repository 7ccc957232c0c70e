/* Pooling. */
#include "sliding.h"

enum { RANK = 2, ATTRIBUTES, LENGTHS };

static tc_status check_fit(tc_inference *inference, const tc_pooling *p, const tc_slide *s) {
    const bool known = !p->adaptive && s->length != TC_UNKNOWN_DIM && s->size != TC_UNKNOWN_DIM;
    if (known && s->count < 0)
        return tc_refuse(inference, LENGTHS,
                         "a window of %" PRId64 " is too long for a padded axis of %" PRId64,
                         s->size, s->before + s->length + s->after);
    return TC_OK;
}

static tc_status infer_pool2d(tc_inference *inference) {
    const tc_call *call = inference->call;
    if (tc_first_type(inference)->rank != 4)
        return tc_refuse(inference, RANK, "x is %s, and must have rank 4",
                         tc_show(inference, tc_first_type(inference)));
    TC_TRY(tc_check_choice(inference, ATTRIBUTES, "pooling_type"));
    TC_TRY(tc_check_per_axis(inference, ATTRIBUTES, "kernel_size", 1));
    TC_TRY(tc_check_sliding(inference, ATTRIBUTES));
    if (tc_call_int(call, "global_pooling") && tc_call_int(call, "adaptive"))
        return tc_unsupported(inference->error,
                              "the spec does not define pooling that is both global and adaptive");
    const tc_pooling p = tc_pooling_of(call);
    TC_TRY(check_fit(inference, &p, &p.height));
    TC_TRY(check_fit(inference, &p, &p.width));
    const tc_type out = tc_pooled_type(call, &p);
    return tc_yield(inference, &out);
}

const tc_op tc_pool_ops[] = {
    {
        .name = "pool2d",
        .inputs = {{"x"}},
        .attrs = {{"kernel_size", TC_ATTR_INTS, TC_REQUIRED | TC_AS_TENSOR},
                  {"strides", TC_ATTR_INTS, .text = "1,1"},
                  {"paddings", TC_ATTR_INTS, .text = "0,0"},
                  {"ceil_mode", TC_ATTR_BOOL},
                  {"exclusive", TC_ATTR_BOOL, .fallback = 1},
                  {"data_format", TC_ATTR_STRING, .text = "NCHW", .choices = "NCHW NHWC"},
                  {"pooling_type", TC_ATTR_STRING, .text = "max", .choices = "max avg"},
                  {"global_pooling", TC_ATTR_BOOL},
                  {"adaptive", TC_ATTR_BOOL},
                  {"padding_algorithm", TC_ATTR_STRING, .text = "EXPLICIT",
                   .choices = "EXPLICIT SAME VALID"}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_FIXED_RANK,
        .infer = infer_pool2d,
        .vjp = {"pool2d_grad", {{"x"}, {"out"}, {"out_grad"}}, .rule = 9},
        .rules =
            {"Each element of out is the largest (`max`) or the mean (`avg`) of the elements of x "
             "in one window of one channel. The padding has no elements. A mean is computed as in "
             "the op mean.",
             "x has rank 4. The spec does not define a call with an empty spatial axis.",
             "`kernel_size` and `strides` have two entries of at least 1. `paddings`, "
             "`padding_algorithm` and `data_format` are as in conv2d.3 and conv2d.6.",
             "Windows start a stride apart, from the start of the padding. Their number is 1 + "
             "(padded length - size) / stride, cut toward zero, and is not negative. `ceil_mode` "
             "first adds stride - 1 to the padded length, and keeps a window "
             "that starts past the end of x.",
             "Unless `exclusive`, a mean counts the padding in its window as zeros. It never "
             "counts "
             "what lies beyond the padding.",
             "With `global_pooling` the one window is the whole channel. With `adaptive`, "
             "`kernel_size` is the shape of the result, and window i of n covers [⌊i·length / n⌋, "
             "⌈(i + 1)·length / n⌉). Neither has strides or padding, and the spec does not define "
             "both at once.",
             "The result of a window that has no element of x is not judged.",
             "Nor is the maximum of a window that has a NaN, or the gradient of any element in it.",
             "A mean gives out_grad / count, or out_grad·(1 / count), to each element of its "
             "window. "
             "A maximum gives out_grad to the first of its largest elements, row by row. Where "
             "windows overlap, the sum may be kept in x_grad (rule N6)."},
    },
    {0},
};
