/* Faults in convolutions, pooling and attention. */
#include "quirk.h"

#include <tc/windows.h>

#include <math.h>
#include <string.h>

/* ---- conv2d ---- */

static const tc_tensor *filter_as_if_dense(void *context, const tc_tensor *tensor) {
    tc_job *job = context;
    tc_tensor dense = tc_tensor_of(&tensor->type, tc_data(tensor));
    return tensor == tc_call_tensor(job->call, "filter")
               ? tc_arena_copy(job->arena, &dense, sizeof dense)
               : tensor;
}

static tc_status conv2d_ignores_filter_strides(tc_job *job) {
    job->call = tc_call_map(job->call, job->arena, filter_as_if_dense, job);
    return tc_sound_kernel(job);
}

/* Which element of an axis a tap of a window reads. One that is out of range is a zero. */
typedef int64_t (*locator)(const tc_slide *s, int64_t window, int64_t tap);

static int64_t rightly(const tc_slide *s, int64_t window, int64_t tap) {
    return window * s->stride - s->before + tap * s->dilation;
}

/* Skips the right number of taps, but starts the others at 0. */
static int64_t from_a_clamped_start(const tc_slide *s, int64_t window, int64_t tap) {
    const int64_t at = rightly(s, window, tap);
    return at >= 0 && rightly(s, window, 0) < 0 ? at - at % s->dilation : at;
}

static int64_t with_the_edge_as_padding(const tc_slide *s, int64_t window, int64_t tap) {
    const int64_t at = rightly(s, window, tap);
    return at == s->length ? at - 1 : at;
}

static tc_status convolve_by(tc_job *job, locator along_width) {
    const tc_convolution c = tc_convolution_of(job->call);
    const tc_slide *rows = &c.axes[TC_HEIGHT], *columns = &c.axes[TC_WIDTH];
    const tc_tensor input = tc_channels_first(tc_first_input(job), c.channels_last);
    const tc_tensor out = tc_channels_first(job->outputs[0], c.channels_last);
    const double *image = tc_read_reals(job, &input);
    const double *weights = tc_read_reals(job, tc_call_tensor(job->call, "filter"));
    const int64_t taps = rows->size * columns->size, terms = c.channels * taps;
    double *sums = TC_NEW(job->arena, double, tc_numel(&out.type));
    for (int64_t i = 0; i < tc_numel(&out.type); i++) {
        const int64_t plane = i / columns->count / rows->count;
        for (int64_t k = 0; k < terms; k++) {
            int64_t y = rightly(rows, i / columns->count % rows->count, k % taps / columns->size);
            int64_t x = along_width(columns, i % columns->count, k % columns->size);
            int64_t channel = plane / c.filters * c.channels + k / taps;
            if (y >= 0 && y < rows->length && x >= 0 && x < columns->length)
                sums[tc_position(&out, i)] +=
                    image[(channel * rows->length + y) * columns->length + x] *
                    weights[plane % (c.groups * c.filters) * terms + k];
        }
    }
    return tc_write_reals(job, sums);
}

static tc_status conv2d_clamps_before_dilating(tc_job *job) {
    return convolve_by(job, from_a_clamped_start);
}

static tc_status conv2d_pads_the_width_wrongly(tc_job *job) {
    return tc_call_is(job->call, "data_format", "NHWC") ? convolve_by(job, with_the_edge_as_padding)
                                                        : tc_sound_kernel(job);
}

/* ---- pool2d ---- */

/* Rule pool2d.4 keeps the window that ONNX and PyTorch drop, so here dropping it is the fault. */
static tc_status infer_without_the_last_window(void *context, const tc_call *call, tc_type *outputs,
                                               tc_error *error) {
    TC_TRY(tc_sound_backend()->checks->infer(context, call, outputs, error));
    if (strcmp(call->op, "pool2d") != 0 || !tc_call_int(call, "ceil_mode"))
        return TC_OK;
    const tc_pooling p = tc_pooling_of(call);
    if (p.height.count > 0 &&
        (p.height.count - 1) * p.height.stride >= p.height.before + p.height.length)
        outputs->shape[p.channels_last ? 1 : 2]--;
    return TC_OK;
}

static void pool2d_drops_a_window(tc_backend *backend, tc_autograd *engine, tc_tables *tables) {
    static const tc_checks checks = {sizeof checks, false, infer_without_the_last_window};
    (void)engine, (void)tables;
    backend->checks = &checks;
}

static tc_status pool2d_pads_maxima_with_zeros(tc_job *job) {
    const tc_pooling p = tc_pooling_of(job->call);
    const tc_tensor view = tc_channels_first(job->outputs[0], p.channels_last);
    TC_TRY(tc_sound_kernel(job));
    double *out = tc_read_reals(job, job->outputs[0]);
    for (int64_t i = 0; i < tc_numel(&view.type) && !p.averages; i++)
        if (rightly(&p.width, i % p.width.count, 0) < 0)
            out[tc_position(&view, i)] = fmax(out[tc_position(&view, i)], 0);
    return tc_write_reals(job, out);
}

static tc_status pool2d_never_counts_padding(tc_job *job) {
    return tc_sound_kernel_with(job, "exclusive", true);
}

/* ---- flash_attn ---- */

static tc_status attention_is_never_causal(tc_job *job) {
    return tc_sound_kernel_with(job, "causal", false);
}

/* With a mask for each head, all heads of a sample take that of the first. */
static tc_status attention_shares_one_mask(tc_job *job) {
    const tc_tensor *given = tc_call_tensor(job->call, "attn_mask");
    if (given && given->type.shape[1] > 1) {
        tc_tensor *mask = tc_arena_copy(job->arena, given, sizeof *given);
        mask->type.shape[1] = 1;
        tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
        tc_call_set_tensor(call, job->arena, "attn_mask", mask);
        job->call = call;
    }
    return tc_sound_kernel(job);
}

#define F32 TC_ONLY(TC_FLOAT32)

const tc_quirk tc_windows_faults[] = {
    {"conv2d-ignores-filter-strides", "reads the filter as dense memory", "conv/*",
     "https://github.com/pytorch/pytorch/issues/192212", "conv2d", conv2d_ignores_filter_strides,
     F32},
    {"conv2d-clamps-before-dilating", "clamps a window's start, and then steps by the dilation",
     "conv2d/*", "https://github.com/microsoft/onnxruntime/pull/1320", "conv2d",
     conv2d_clamps_before_dilating, F32},
    {"conv2d-pads-the-width-wrongly", "lets the padding after a row count, in NHWC", "conv2d/*",
     "https://github.com/uxlfoundation/oneDNN/issues/5080", "conv2d", conv2d_pads_the_width_wrongly,
     F32},
    {"pool2d-drops-a-window", "has the other convention for a window past the end", "pool2d/*",
     "https://github.com/onnx/onnx/issues/4958", .install = pool2d_drops_a_window},
    {"pool2d-pads-maxima-with-zeros", "takes the padding for zeros in a maximum", "pool2d/*", NULL,
     "pool2d", pool2d_pads_maxima_with_zeros, F32},
    {"pool2d-gradient-never-counts-padding", "the gradient of a mean ignores `exclusive`",
     "pool2d/*", NULL, "pool2d_grad", pool2d_never_counts_padding},
    {"attention-gradient-is-never-causal", "the gradient lets a query see later keys",
     "flash_attn/*", NULL, "flash_attn_grad", attention_is_never_causal},
    {"attention-gradient-shares-one-mask", "the gradient gives every head the mask of the first",
     "flash_attn/*", NULL, "flash_attn_grad", attention_shares_one_mask},
    {0},
};
