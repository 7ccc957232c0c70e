/* Faults in reductions and sorts. */
#include "quirk.h"

#include <tc/geometry.h>

#include <math.h>

/* The lines of a row-major tensor along the attribute `axis`. */
static tc_around lines_of(const tc_job *job, const tc_type *type) {
    return tc_around_axis(type, tc_call_int(job->call, "axis"));
}

static int64_t start_of(tc_around lines, int64_t line) {
    return line / lines.inner * lines.length * lines.inner + line % lines.inner;
}

static tc_status argmax_flushes_subnormals(tc_job *job) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    tc_tensor *flushed = tc_converted(job, tc_first_input(job), TC_FLOAT32);
    float *x = flushed->memory;
    for (int64_t i = 0; i < tc_numel(&flushed->type); i++)
        x[i] = fpclassify(x[i]) == FP_SUBNORMAL ? 0 : x[i];
    tc_call_set_tensor(call, job->arena, "x", flushed);
    job->call = call;
    return tc_sound_kernel(job);
}

static tc_status argmax_takes_the_last_tie(tc_job *job) {
    const tc_tensor *input = tc_first_input(job);
    tc_around lines = tc_call_int(job->call, "flatten") ? (tc_around){1, tc_numel(&input->type), 1}
                                                        : lines_of(job, &input->type);
    const double *x = tc_read_reals(job, input);
    double *positions = TC_NEW(job->arena, double, tc_numel(job->types));
    for (int64_t n = 0; n < lines.outer * lines.inner; n++) {
        const double *line = x + start_of(lines, n);
        int64_t best = 0;
        for (int64_t k = 1; k < lines.length; k++)
            best = line[k * lines.inner] >= line[best * lines.inner] ? k : best;
        positions[n] = (double)best;
    }
    return tc_write_reals(job, positions);
}

/* Inf - Inf is NaN. */
static tc_status logsumexp_subtracts_infinity(tc_job *job) {
    TC_TRY(tc_sound_kernel(job));
    double *out = tc_read_reals(job, job->outputs[0]);
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        out[i] = out[i] == INFINITY ? NAN : out[i];
    return tc_write_reals(job, out);
}

/* An input in the shape of out, repeated to that of x. */
static double *repeated(tc_job *job, const char *name) {
    tc_tensor kept = tc_with_kept_axes(tc_call_tensor(job->call, name), job->types,
                                       tc_call_attr(job->call, "axis"));
    tc_tensor *full = tc_blank(job, job->types, TC_FLOAT64);
    tc_assign(job, full, &kept);
    return full->memory;
}

static tc_status ties_each_get_the_gradient(tc_job *job) {
    const double *x = tc_read_reals(job, tc_first_input(job)), *out = repeated(job, "out");
    double *g = repeated(job, "out_grad");
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        g[i] = x[i] == out[i] ? g[i] : 0;
    return tc_write_reals(job, g);
}

/* An insertion sort, in which no element gets past a NaN. */
static tc_status sort_has_no_order_for_nan(tc_job *job) {
    tc_around lines = lines_of(job, job->types);
    double sign = tc_call_int(job->call, "descending") ? -1 : 1;
    double *x = tc_read_reals(job, tc_first_input(job));
    tc_tensor *indices = tc_blank(job, job->types, TC_INT64);
    int64_t *positions = indices->memory;
    for (int64_t n = 0; n < lines.outer * lines.inner; n++) {
        const int64_t start = start_of(lines, n);
        for (int64_t k = 0; k < lines.length; k++) {
            int64_t at = start + k * lines.inner;
            const double next = x[at];
            for (; at > start && sign * next < sign * x[at - lines.inner]; at -= lines.inner) {
                x[at] = x[at - lines.inner];
                positions[at] = positions[at - lines.inner];
            }
            x[at] = next;
            positions[at] = k;
        }
    }
    TC_TRY(tc_assign(job, job->outputs[1], indices));
    return tc_write_reals(job, x);
}

/* Where the sound kernel has named equal elements, the first position is given for each. */
static tc_status topk_repeats_a_tie(tc_job *job) {
    TC_TRY(tc_sound_kernel(job));
    tc_around lines = lines_of(job, job->types);
    const double *out = tc_read_reals(job, job->outputs[0]);
    int64_t *positions = tc_data(job->outputs[1]);
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        if (i / lines.inner % lines.length && out[i] == out[i - lines.inner])
            positions[i] = positions[i - lines.inner];
    return TC_OK;
}

/* A selection that finds the kth element, and then takes the first k that are as extreme. */
static tc_status topk_fills_up_with_ties(tc_job *job) {
    TC_TRY(tc_sound_kernel(job));
    if (tc_call_int(job->call, "sorted"))
        return TC_OK;
    tc_around from = lines_of(job, &tc_first_input(job)->type), to = lines_of(job, job->types);
    double sign = tc_call_int(job->call, "largest") ? 1 : -1;
    const double *x = tc_read_reals(job, tc_first_input(job));
    double *out = tc_read_reals(job, job->outputs[0]);
    int64_t *positions = tc_data(job->outputs[1]);
    for (int64_t n = 0; n < to.outer * to.inner; n++) {
        int64_t at = start_of(to, n), last = at + (to.length - 1) * to.inner;
        const double *line = x + start_of(from, n), kth = out[last];
        for (int64_t k = 0; k < from.length && at <= last; k++) {
            if (sign * line[k * from.inner] < sign * kth)
                continue;
            out[at] = line[k * from.inner];
            positions[at] = k;
            at += to.inner;
        }
    }
    return tc_write_reals(job, out);
}

static tc_status norm_grad_ignores_epsilon(tc_job *job) {
    tc_call *call = tc_call_keep(job->call, job->arena);
    tc_call_edit_attr(call, "epsilon")->real = 0;
    job->call = call;
    return tc_sound_kernel(job);
}

#define F32 TC_ONLY(TC_FLOAT32)

const tc_quirk tc_order_faults[] = {
    {"argmax-flushes-subnormals", "takes a subnormal for zero", "positions/*",
     "https://github.com/ml-explore/mlx/issues/1895", "argmax argmin", argmax_flushes_subnormals,
     F32},
    {"argmax-takes-the-last-tie", "lets a later equal element replace the best", "positions/*",
     "https://github.com/ggml-org/llama.cpp/issues/15484", "argmax", argmax_takes_the_last_tie,
     F32},
    {"logsumexp-subtracts-infinity", "subtracts the maximum even if it is Inf", "logsumexp/*",
     "https://github.com/ml-explore/mlx/issues/576", "logsumexp", logsumexp_subtracts_infinity,
     F32},
    {"max-grad-does-not-share", "gives each tie the whole gradient", "extremes/*",
     "https://github.com/apache/mxnet/issues/18563", "max_grad amax_grad",
     ties_each_get_the_gradient, F32},
    {"p-norm-grad-ignores-epsilon", "divides by the bare norm, whatever epsilon is", "p_norm/*",
     NULL, "p_norm_grad", norm_grad_ignores_epsilon, F32},
    {"sort-has-no-order-for-nan", "compares with a plain less-than", "argsort/*",
     "https://github.com/tensorflow/tensorflow/issues/115735", "argsort", sort_has_no_order_for_nan,
     F32},
    {"topk-repeats-a-tie", "names one position for all equal elements", "topk/*", NULL, "topk",
     topk_repeats_a_tie, F32},
    {"topk-fills-up-with-ties", "lets ties with the kth element crowd out larger ones", "topk/*",
     NULL, "topk", topk_fills_up_with_ties, F32},
    {0},
};
