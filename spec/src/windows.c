#include "sliding.h"

#include <string.h>

static bool has_channels_last(const tc_call *call) {
    return tc_call_attr(call, "data_format")->text[1] != 'C';
}

/* "NCHW" and "NHWC" both keep the spatial axes together. */
static int spatial_axis(const tc_call *call, int index) {
    return index + (has_channels_last(call) ? 1 : 2);
}

int tc_channel_axis(const tc_call *call) {
    return has_channels_last(call) ? call->inputs[0].tensors[0]->type.rank - 1 : 1;
}

tc_tensor tc_channels_first(const tc_tensor *image, bool channels_last) {
    tc_tensor view = *image;
    for (int d = 1; d < view.type.rank && channels_last; d++) {
        const int from = d == 1 ? view.type.rank - 1 : d - 1;
        view.type.shape[d] = image->type.shape[from];
        view.strides[d] = image->strides[from];
    }
    return view;
}

static bool is_known(int64_t a, int64_t b) {
    return a != TC_UNKNOWN_DIM && b != TC_UNKNOWN_DIM;
}

/* ---- Along one axis ---- */

/* The stride and the padding along axis `index` of the first input, which is `length` long. */
static tc_slide padded_slide(const tc_call *call, int index, int64_t length, int64_t size) {
    const tc_attr *strides = tc_call_attr(call, "strides");
    const tc_attr *paddings = tc_call_attr(call, "paddings");
    tc_slide s = {.length = length, .size = size, .stride = strides->ints[index], .dilation = 1};
    if (tc_call_is(call, "padding_algorithm", "EXPLICIT")) {
        const int64_t each = paddings->count / strides->count;
        s.before = paddings->ints[each * index];
        s.after = paddings->ints[each * index + each - 1];
    } else if (tc_call_is(call, "padding_algorithm", "SAME") && is_known(length, size)) {
        int64_t last_start = ((length + s.stride - 1) / s.stride - 1) * s.stride;
        int64_t total = last_start + size > length ? last_start + size - length : 0;
        s.before = total / 2;
        s.after = total - s.before;
    }
    return s;
}

int64_t tc_slide_room(const tc_slide *s) {
    return s->before + s->length + s->after - (s->dilation * (s->size - 1) + 1);
}

int64_t tc_slide_least_length(const tc_slide *s) {
    return (s->count - 1) * s->stride + s->dilation * (s->size - 1) + 1 - s->before - s->after;
}

static int64_t window_count(const tc_call *call, const tc_slide *s, bool rounds_up) {
    if (s->length != TC_UNKNOWN_DIM && !rounds_up && tc_call_is(call, "padding_algorithm", "SAME"))
        return (s->length + s->stride - 1) / s->stride;
    if (!is_known(s->length, s->size))
        return TC_UNKNOWN_DIM;
    return (tc_slide_room(s) + (rounds_up ? s->stride - 1 : 0)) / s->stride + 1;
}

/* Entry `index` of a list that may still be in a tensor. */
static int64_t entry_of(const tc_attr *list, int index) {
    return tc_attr_entry_is_known(list, index) ? list->ints[index] : TC_UNKNOWN_DIM;
}

/* ---- Convolutions ---- */

static int64_t transposed_length(const tc_call *call, int index, const tc_slide *s) {
    const tc_attr *size = tc_call_attr(call, "output_size");
    const tc_attr *extra = tc_call_attr(call, "output_padding");
    if (size->count || !tc_attr_is_known(size))
        return entry_of(size, index);
    if (!is_known(s->count, s->size))
        return TC_UNKNOWN_DIM;
    return tc_slide_least_length(s) + (extra->count ? extra->ints[index] : 0);
}

static int64_t times(int64_t length, int64_t factor) {
    return length == TC_UNKNOWN_DIM ? length : length * factor;
}

tc_convolution tc_convolution_of(const tc_call *call) {
    const tc_type *x = &call->inputs[0].tensors[0]->type;
    const tc_type *filter = &tc_call_tensor(call, "filter")->type;
    const int64_t groups = tc_call_int(call, "groups");
    tc_convolution c = {.transposed = strstr(call->op, "transpose"),
                        .channels_last = has_channels_last(call),
                        .batch = x->shape[0],
                        .groups = groups,
                        .channels = filter->shape[1],
                        .filters = filter->shape[0] / groups,
                        .axes[TC_DEPTH] = {1, 0, 0, 1, 1, 1, 1}};
    const int spatial = x->rank - 2;
    for (int i = 0; i < spatial; i++) {
        tc_slide s = padded_slide(call, i, x->shape[spatial_axis(call, i)], filter->shape[2 + i]);
        if (!tc_call_is(call, "padding_algorithm", "SAME"))
            s.dilation = tc_call_attr(call, "dilations")->ints[i];
        s.count = c.transposed ? s.length : window_count(call, &s, false);
        if (c.transposed)
            s.length = transposed_length(call, i, &s);
        c.axes[TC_SPATIAL_AXES - spatial + i] = s;
    }
    return c;
}

tc_type tc_convolved_type(const tc_call *call, const tc_convolution *c) {
    tc_type out = call->inputs[0].tensors[0]->type;
    out.shape[tc_channel_axis(call)] = c->transposed
                                           ? times(c->channels, c->groups)
                                           : tc_call_tensor(call, "filter")->type.shape[0];
    for (int i = 0; i < out.rank - 2; i++) {
        const tc_slide *s = &c->axes[TC_SPATIAL_AXES - (out.rank - 2) + i];
        out.shape[spatial_axis(call, i)] = c->transposed ? s->length : s->count;
    }
    return out;
}

/* ---- Pooling ---- */

static tc_slide pooling_slide(const tc_call *call, int index) {
    const int64_t length = tc_call_tensor(call, "x")->type.shape[spatial_axis(call, index)];
    if (tc_call_int(call, "global_pooling"))
        return (tc_slide){length, .count = 1, .size = length, .stride = 1, .dilation = 1};
    const int64_t size = entry_of(tc_call_attr(call, "kernel_size"), index);
    if (tc_call_int(call, "adaptive"))
        return (tc_slide){length, .count = size};
    tc_slide s = padded_slide(call, index, length, size);
    s.count = window_count(call, &s, tc_call_int(call, "ceil_mode"));
    return s;
}

tc_pooling tc_pooling_of(const tc_call *call) {
    const tc_type *x = &tc_call_tensor(call, "x")->type;
    return (tc_pooling){.averages = tc_call_is(call, "pooling_type", "avg"),
                        .exclusive = tc_call_int(call, "exclusive"),
                        .adaptive = tc_call_int(call, "adaptive"),
                        .channels_last = has_channels_last(call),
                        .batch = x->shape[0],
                        .channels = x->shape[tc_channel_axis(call)],
                        .height = pooling_slide(call, 0),
                        .width = pooling_slide(call, 1)};
}

tc_type tc_pooled_type(const tc_call *call, const tc_pooling *p) {
    tc_type out = tc_call_tensor(call, "x")->type;
    out.shape[spatial_axis(call, 0)] = p->height.count;
    out.shape[spatial_axis(call, 1)] = p->width.count;
    return out;
}

/* ---- Verification ---- */

tc_status tc_check_per_axis(tc_inference *inference, int number, const char *name, int64_t least) {
    const tc_attr *list = tc_call_attr(inference->call, name);
    const int spatial = tc_first_type(inference)->rank - 2;
    const bool per_end = strcmp(name, "paddings") == 0 && list->count == 2 * spatial;
    if (list->count != spatial && list->count != TC_UNKNOWN_DIM && !per_end)
        return tc_refuse(inference, number, "%s has %d entries for %d axes", name, list->count,
                         spatial);
    for (int32_t i = 0; i < list->count; i++) {
        if (tc_attr_entry_is_known(list, i) && list->ints[i] < least)
            return tc_refuse(inference, number, "%s has %" PRId64 ", and the least is %" PRId64,
                             name, list->ints[i], least);
        if (entry_of(list, i) > INT32_MAX)
            return tc_unsupported(inference->error, "%s has %" PRId64 "; the limit is 2^31 - 1",
                                  name, list->ints[i]);
    }
    return TC_OK;
}

tc_status tc_check_sliding(tc_inference *inference, int number) {
    const tc_type *x = tc_first_type(inference);
    TC_TRY(tc_check_choice(inference, number, "data_format"));
    TC_TRY(tc_check_choice(inference, number, "padding_algorithm"));
    TC_TRY(tc_check_per_axis(inference, number, "strides", 1));
    TC_TRY(tc_check_per_axis(inference, number, "paddings", 0));
    for (int i = 0; i < x->rank - 2; i++) {
        int64_t length = x->shape[spatial_axis(inference->call, i)];
        if (length == 0 || length > INT32_MAX)
            return tc_unsupported(inference->error,
                                  "the spec defines spatial axes of 1 to 2^31 - 1 elements, not %s",
                                  tc_show(inference, x));
    }
    return TC_OK;
}
