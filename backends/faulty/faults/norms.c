/* Faults in norms and losses. */
#include "quirk.h"

#include <tc/geometry.h>
#include <tc/normalization.h>

#include <math.h>

static tc_status write_into(tc_job *job, const tc_tensor *to, double *reals) {
    tc_type type = to->type;
    type.dtype = TC_FLOAT64;
    tc_tensor from = tc_tensor_of(&type, reals);
    return tc_assign(job, to, &from);
}

/* Its sums are exact, so that only the last subtraction is to blame. The variance that it reports
 * is sound. */
static tc_status variance_takes_one_pass(tc_job *job) {
    TC_TRY(tc_sound_kernel(job));
    tc_normalization n = tc_normalization_of(job);
    double *x = tc_read_reals(job, n.x);
    const double *scale = n.scale ? tc_read_reals(job, n.scale) : NULL;
    const double *bias = n.bias ? tc_read_reals(job, n.bias) : NULL;
    for (double *row = x; row < x + tc_numel(&n.x->type); row += n.length) {
        double sum = 0;
        double squares = 0;
        for (int64_t k = 0; k < n.length; k++) {
            sum += row[k];
            squares += row[k] * row[k];
        }
        float mean = (float)(sum / (double)n.length);
        float variance = (float)(squares / (double)n.length) - mean * mean;
        double r = 1 / sqrt((variance < 0 ? 0 : variance) + n.epsilon);
        for (int64_t k = 0; k < n.length; k++)
            row[k] = (row[k] - mean) * r * (scale ? scale[k] : 1) + (bias ? bias[k] : 0);
    }
    return tc_write_reals(job, x);
}

/* The parameters are flat here, so the buffer that is too short leaves the rest of them at 0. */
static tc_status many_rows_see_only_the_last_axis(tc_job *job) {
    enum { MANY_ROWS = 65536 };
    TC_TRY(tc_sound_kernel(job));
    const tc_type *x = &tc_first_input(job)->type;
    tc_normalization n = tc_normalization_of(job);
    if (!n.scale_grad || tc_numel(&n.groups) <= MANY_ROWS)
        return TC_OK;
    double *gradient = tc_read_reals(job, n.scale_grad);
    for (int64_t k = x->shape[x->rank - 1]; k < n.length; k++)
        gradient[k] = 0;
    return write_into(job, n.scale_grad, gradient);
}

/* The report asks for this, but rule batch_norm.4 is Paddle's convention, so here it is the fault.
 */
static tc_status running_variance_is_unbiased(tc_job *job) {
    tc_normalization n = tc_normalization_of(job);
    const double *old = tc_read_reals(job, n.given.variance);
    TC_TRY(tc_sound_kernel(job));
    if (n.frozen)
        return TC_OK;
    double *running = tc_read_reals(job, n.running.variance);
    for (int64_t c = 0; c < tc_numel(&n.groups); c++)
        running[c] += (running[c] - old[c] * n.momentum) / (double)(n.length - 1);
    return write_into(job, n.running.variance, running);
}

/* A negative one is still skipped, as it would be by a check of the label's range. */
static tc_status ignore_index_is_ignored(tc_job *job) {
    int64_t index = tc_call_int(job->call, "ignore_index");
    tc_around lines = tc_around_axis(job->types, tc_call_int(job->call, "axis"));
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    if (index >= 0 && index < lines.length)
        tc_attr_set_int(tc_call_edit_attr(call, "ignore_index"), job->arena, TC_ATTR_INT, -100);
    job->call = call;
    return tc_sound_kernel(job);
}

const tc_quirk tc_norms_faults[] = {
    {"layer-norm-takes-one-pass", "takes the variance as the mean of squares less the squared mean",
     "layer_norm/*", NULL, "layer_norm", variance_takes_one_pass, TC_ONLY(TC_FLOAT32)},
    {"layer-norm-grad-sees-one-axis",
     "over 65,536 rows, sizes the gradient of scale by the last axis", "layer_norm/*",
     "https://github.com/pytorch/pytorch/pull/192016", "layer_norm_grad",
     many_rows_see_only_the_last_axis, .tier = "full"},
    {"batch-norm-unbiases-the-variance", "keeps a running variance that divides by n - 1",
     "batch_norm/*", "https://github.com/ml-explore/mlx/pull/3817", "batch_norm",
     running_variance_is_unbiased},
    {"cross-entropy-counts-the-ignored", "takes an ignore_index that names a class for that class",
     "cross_entropy_with_softmax/*", NULL, "cross_entropy_with_softmax", ignore_index_is_ignored},
    {0},
};
