/* Convolutions. */
#include "sliding.h"

/* The rules that refuse a call have the same numbers in every entry. */
enum { OPERANDS = 2, ATTRIBUTES, CHANNELS, LENGTHS };

static tc_status check_operands(tc_inference *inference, int rank) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *filter = &tc_call_tensor(inference->call, "filter")->type;
    if (x->rank != rank || filter->rank != rank || x->dtype != filter->dtype)
        return tc_refuse(inference, OPERANDS, "%s and %s are not both of rank %d and of one dtype",
                         tc_show(inference, x), tc_show(inference, filter), rank);
    for (int d = 0; d < rank; d++)
        if (filter->shape[d] == 0 || filter->shape[d] > INT32_MAX)
            return tc_unsupported(inference->error,
                                  "the spec defines filters with axes of 1 to 2^31 - 1 elements, "
                                  "not %s",
                                  tc_show(inference, filter));
    TC_TRY(tc_check_sliding(inference, ATTRIBUTES));
    return tc_check_per_axis(inference, ATTRIBUTES, "dilations", 1);
}

static tc_status check_channels(tc_inference *inference, bool transposed) {
    const tc_type *filter = &tc_call_tensor(inference->call, "filter")->type;
    const int64_t groups = tc_call_int(inference->call, "groups");
    int64_t channels = tc_first_type(inference)->shape[tc_channel_axis(inference->call)];
    if (groups < 1 || groups > INT32_MAX ||
        (filter->shape[0] != TC_UNKNOWN_DIM && filter->shape[0] % groups))
        return tc_refuse(inference, CHANNELS, "the filter %s cannot be cut into %" PRId64 " groups",
                         tc_show(inference, filter), groups);
    int64_t taken = filter->shape[transposed ? 0 : 1];
    if (!transposed && taken != TC_UNKNOWN_DIM)
        taken *= groups;
    if (!tc_merge_dim(&channels, taken))
        return tc_refuse(inference, CHANNELS,
                         "the input has %" PRId64 " channels, and the filter takes %" PRId64,
                         channels, taken);
    return TC_OK;
}

static tc_status infer_convolution(tc_inference *inference, int rank) {
    TC_TRY(check_operands(inference, rank));
    TC_TRY(check_channels(inference, false));
    const tc_convolution c = tc_convolution_of(inference->call);
    for (const tc_slide *s = c.axes; s < c.axes + TC_SPATIAL_AXES; s++)
        if (s->length != TC_UNKNOWN_DIM && s->size != TC_UNKNOWN_DIM && tc_slide_room(s) < 0)
            return tc_refuse(inference, LENGTHS,
                             "the filter overhangs a padded axis of length %" PRId64 " by %" PRId64,
                             s->before + s->length + s->after, -tc_slide_room(s));
    const tc_type out = tc_convolved_type(inference->call, &c);
    return tc_yield(inference, &out);
}

static tc_status infer_conv2d(tc_inference *inference) {
    return infer_convolution(inference, 4);
}

static tc_status infer_conv3d(tc_inference *inference) {
    return infer_convolution(inference, 5);
}

static tc_status infer_depthwise(tc_inference *inference) {
    TC_TRY(infer_conv2d(inference));
    const int64_t channels = tc_call_tensor(inference->call, "filter")->type.shape[1];
    if (channels > 1)
        return tc_unsupported(inference->error,
                              "depthwise_conv2d is defined for groups of 1 channel, not %" PRId64,
                              channels);
    return TC_OK;
}

/* ---- conv2d_transpose ---- */

static tc_status check_optional_list(tc_inference *inference, const char *name) {
    return tc_call_attr(inference->call, name)->count
               ? tc_check_per_axis(inference, LENGTHS, name, 0)
               : TC_OK;
}

static tc_status check_transposed_length(tc_inference *inference, int index, const tc_slide *s) {
    const tc_attr *size = tc_call_attr(inference->call, "output_size");
    const tc_attr *extra = tc_call_attr(inference->call, "output_padding");
    if (!size->count && extra->count && extra->ints[index] >= s->stride &&
        extra->ints[index] >= s->dilation)
        return tc_refuse(inference, LENGTHS,
                         "output_padding %" PRId64 " is below neither the stride nor the dilation",
                         extra->ints[index]);
    if (s->count == TC_UNKNOWN_DIM || s->size == TC_UNKNOWN_DIM ||
        (size->count && !tc_attr_entry_is_known(size, index)))
        return TC_OK;
    const int64_t least = tc_slide_least_length(s);
    if (s->length < 0)
        return tc_refuse(inference, LENGTHS, "the padding leaves a length of %" PRId64, s->length);
    if (size->count && (s->length < least || s->length - s->stride >= least))
        return tc_refuse(inference, LENGTHS,
                         "output_size %" PRId64 " is not %" PRId64 " plus less than a stride",
                         s->length, least);
    return TC_OK;
}

static tc_status infer_transposed(tc_inference *inference) {
    TC_TRY(check_operands(inference, 4));
    TC_TRY(check_channels(inference, true));
    TC_TRY(check_optional_list(inference, "output_padding"));
    TC_TRY(check_optional_list(inference, "output_size"));
    const tc_convolution c = tc_convolution_of(inference->call);
    TC_TRY(check_transposed_length(inference, 0, &c.axes[TC_HEIGHT]));
    TC_TRY(check_transposed_length(inference, 1, &c.axes[TC_WIDTH]));
    const tc_type out = tc_convolved_type(inference->call, &c);
    return tc_yield(inference, &out);
}

/* ---- The entries ---- */

#define TRAITS (TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_FIXED_RANK | TC_MATRIX_PRODUCT)
#define ALGORITHMS .text = "EXPLICIT", .choices = "EXPLICIT SAME VALID"
#define FORMATS_2D .text = "NCHW", .choices = "NCHW NHWC"

const tc_op tc_conv_ops[] = {
    {
        .name = "conv2d",
        .inputs = {{"input"}, {"filter"}},
        .attrs = {{"strides", TC_ATTR_INTS, .text = "1,1"},
                  {"paddings", TC_ATTR_INTS, .text = "0,0"},
                  {"padding_algorithm", TC_ATTR_STRING, ALGORITHMS},
                  {"dilations", TC_ATTR_INTS, .text = "1,1"},
                  {"groups", TC_ATTR_INT, .fallback = 1},
                  {"data_format", TC_ATTR_STRING, FORMATS_2D}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TRAITS,
        .infer = infer_conv2d,
        .vjp = {"conv2d_grad",
                {{"input"}, {"filter"}, {"out_grad"}},
                .rule = 8,
                .second = tc_second_of_bilinear},
        .rules =
            {"out[n, m, y, x] = Σ input[n, c, y·stride + i·dilation, x·stride + j·dilation]·"
             "filter[m, c, i, j], with the input padded by zeros. It is one dot product, in any "
             "order. Winograd's and Fourier's transforms, which bring the errors of its neighbours "
             "into an element, have no bound of their own.",
             "input and filter have rank 4 and one dtype. The spec does not define a call with an "
             "empty filter or an empty spatial axis.",
             "`strides` and `dilations` have an entry of at least 1 per spatial axis. `paddings` "
             "has one of at least 0 per axis, or two: before and after it. `data_format` orders "
             "the axes of input and out, and not those of filter.",
             "The channels of input and the M filters are each cut into `groups` equal runs, and a "
             "filter sees only its own run. So filter is [M, C / groups, height, width].",
             "The dilated filter fits into the padded input. out has an element for each place, a "
             "stride apart, at which it does.",
             "`padding_algorithm` VALID pads nothing. SAME pads as little as gives ⌈length / "
             "stride⌉ places, with the odd element after the axis, and takes every dilation as 1.",
             "A zero of the padding may be skipped or multiplied, so with an infinite or NaN "
             "factor it may give NaN. In input_grad so may a tap of the filter that no window puts "
             "on that element.",
             "Each term of rule 1 gives out_grad times its one factor to the gradient of the "
             "other. The sum for each tap of the filter in input_grad, and that for each sample in "
             "filter_grad, may be rounded, and the sum of those parts kept in the output (rule "
             "N6), "
             "as kernels do that unfold the windows into a matrix."},
    },
    {
        .name = "depthwise_conv2d",
        .inputs = {{"input"}, {"filter"}},
        .attrs = {{"strides", TC_ATTR_INTS, .text = "1,1"},
                  {"paddings", TC_ATTR_INTS, .text = "0,0"},
                  {"padding_algorithm", TC_ATTR_STRING, ALGORITHMS},
                  {"groups", TC_ATTR_INT, .fallback = 1},
                  {"dilations", TC_ATTR_INTS, .text = "1,1"},
                  {"data_format", TC_ATTR_STRING, FORMATS_2D}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TRAITS,
        .infer = infer_depthwise,
        .vjp = {"depthwise_conv2d_grad",
                {{"input"}, {"filter"}, {"out_grad"}},
                .rule = 6,
                .second = tc_second_of_bilinear},
        .rules = {"out is that of conv2d, padded by conv2d.6 and conv2d.7. The spec defines only "
                  "calls with a group for each channel.",
                  "input and filter are as in conv2d.2.", "The attributes are as in conv2d.3.",
                  "filter is [M, 1, height, width], and M is a multiple of `groups`, which is the "
                  "number of channels.",
                  "The filter fits, as in conv2d.5.",
                  "depthwise_conv2d_grad gives the gradients of conv2d.8."},
    },
    {
        .name = "conv3d",
        .inputs = {{"input"}, {"filter"}},
        .attrs = {{"strides", TC_ATTR_INTS, .text = "1,1,1"},
                  {"paddings", TC_ATTR_INTS, .text = "0,0,0"},
                  {"padding_algorithm", TC_ATTR_STRING, ALGORITHMS},
                  {"groups", TC_ATTR_INT, .fallback = 1},
                  {"dilations", TC_ATTR_INTS, .text = "1,1,1"},
                  {"data_format", TC_ATTR_STRING, .text = "NCDHW", .choices = "NCDHW NDHWC"}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TRAITS,
        .infer = infer_conv3d,
        .vjp = {"conv3d_grad",
                {{"input"}, {"filter"}, {"out_grad"}},
                .rule = 6,
                .second = tc_second_of_bilinear},
        .rules = {"out is that of conv2d with a third spatial axis, padded by conv2d.6 and "
                  "conv2d.7.",
                  "input and filter are as in conv2d.2, but have rank 5.",
                  "The attributes are as in conv2d.3.",
                  "filter is [M, C / groups, depth, height, width], in groups as in conv2d.4.",
                  "The filter fits, as in conv2d.5.",
                  "conv3d_grad gives the gradients of conv2d.8."},
    },
    {
        .name = "conv2d_transpose",
        .inputs = {{"x"}, {"filter"}},
        .attrs = {{"strides", TC_ATTR_INTS, .text = "1,1"},
                  {"paddings", TC_ATTR_INTS, .text = "0,0"},
                  {"output_padding", TC_ATTR_INTS},
                  {"output_size", TC_ATTR_INTS, TC_AS_TENSOR},
                  {"padding_algorithm", TC_ATTR_STRING, ALGORITHMS},
                  {"groups", TC_ATTR_INT, .fallback = 1},
                  {"dilations", TC_ATTR_INTS, .text = "1,1"},
                  {"data_format", TC_ATTR_STRING, FORMATS_2D}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TRAITS,
        .infer = infer_transposed,
        .vjp = {"conv2d_transpose_grad",
                {{"x"}, {"filter"}, {"out_grad"}},
                .rule = 7,
                .second = tc_second_of_bilinear},
        .rules =
            {"out is the input_grad of conv2d.7 and conv2d.8, with x as out_grad: each element of "
             "x "
             "adds a multiple of the filter to its window, and the padding is cut off.",
             "x and filter are as in conv2d.2.", "The attributes are as in conv2d.3.",
             "filter is [C, M / groups, height, width], where x has C channels, a multiple of "
             "`groups`, and out has M.",
             "A spatial axis of out has the length (n - 1)·stride + dilation·(size - 1) + 1, less "
             "its padding, where n is that of x. `output_size` may ask for less than a stride "
             "more. Without it `output_padding` is added, which is below the stride or the "
             "dilation. Either list is empty or has an entry per axis. No length is negative.",
             "`padding_algorithm` gives the padding that conv2d.6 would give to x, and not to out. "
             "So under SAME the length of out is n·stride only for some n.",
             "x_grad is the conv2d of out_grad, and filter_grad is that of conv2d.8 with out_grad "
             "as input and x as out_grad."},
    },
    {0},
};
