#include "normalize.h"

#include "sweep.h"
#include "working.h"

/* The axes of x in a tc_normalization. */
enum { SAMPLES, BEFORE, RUNS, RUN, AFTER };

/* A longer group leaves the cache between passes, and is better shared among the threads. */
enum { LONGEST_LINE = 1 << 20 };

bool tc_omp_normalizes_lines(const tc_normalization *n) {
    const tc_type *x = &n->x->type;
    const int64_t *shape = x->shape;
    const tc_tensor *result = n->out_grad ? n->x_grad : n->out;
    if (!result || tc_numel(x) == 0 || shape[BEFORE] != 1 || n->length > LONGEST_LINE ||
        (n->residual && x->dtype != TC_FLOAT32))
        return false;
    if (n->frozen || n->groups.shape[SAMPLES] != shape[SAMPLES] || n->running.mean ||
        n->running.variance)
        return false;
    if (n->out_grad && (shape[RUNS] != 1 || shape[AFTER] != 1))
        return false;
    return tc_omp_is_swept(x->dtype, shape[AFTER] == 1 ? n->length : shape[AFTER]);
}

static float *data_or_null(const tc_tensor *tensor) {
    return tensor ? tc_data(tensor) : NULL;
}

static tc_status as_floats(tc_job *job, const tc_tensor *parameter, const float **floats) {
    if (parameter)
        TC_TRY(tc_omp_working_copy(job, parameter, &parameter));
    *floats = data_or_null(parameter);
    return TC_OK;
}

static tc_omp_groups groups_of(const tc_normalization *n, const tc_moments *moments) {
    return (tc_omp_groups){.runs = n->x->type.shape[RUNS],
                           .repeat = n->x->type.shape[AFTER],
                           .epsilon = (float)n->epsilon,
                           .centers = n->centers,
                           .mean = data_or_null(moments->mean),
                           .variance = data_or_null(moments->variance),
                           .r = data_or_null(moments->r)};
}

tc_status tc_omp_normalize_lines(tc_job *job, const tc_normalization *n) {
    tc_omp_groups groups = groups_of(n, &n->saved);
    TC_TRY(as_floats(job, n->scale, &groups.scale));
    TC_TRY(as_floats(job, n->bias, &groups.bias));
    tc_omp_lines lines = tc_omp_lines_of(job, n->out, n->x, NULL, n->length,
                                         groups.repeat == 1 ? n->length : groups.repeat);
    lines.context = &groups;
    return tc_omp_sweep_lines(job, tc_omp_simd_of(job)->sweeps->normalize, lines, false);
}

/* ---- Backward. Each slice of the lines has its own sums, so the threads decide no order. ---- */

enum { MOST_SLICES = 64, LEAST_LINES_PER_SLICE = 32 };

typedef struct gradient_plan {
    tc_omp_sweep sweep;
    tc_omp_lines lines;
    tc_omp_groups groups;
    int64_t slices;
    const tc_tensor *scale_sums, *bias_sums; /* a row per slice */
} gradient_plan;

static void differentiate_slices(const void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const gradient_plan *plan = context;
    tc_omp_lines lines = plan->lines;
    tc_omp_groups groups = plan->groups;
    lines.context = &groups;
    for (int64_t slice = begin; slice < end; slice++) {
        lines.begin = plan->lines.end * slice / plan->slices;
        lines.end = plan->lines.end * (slice + 1) / plan->slices;
        groups.scale_grad = tc_omp_element_at(plan->scale_sums, slice * lines.length);
        groups.bias_grad = tc_omp_element_at(plan->bias_sums, slice * lines.length);
        plan->sweep(&lines);
    }
}

static tc_status sum_slices(tc_job *job, const tc_tensor *gradient, const tc_tensor *sums) {
    return gradient ? tc_omp_sum(job, gradient, &(tc_omp_expression){NULL, {sums}}) : TC_OK;
}

tc_status tc_omp_normalize_lines_grad(tc_job *job, const tc_normalization *n) {
    gradient_plan plan = {tc_omp_simd_of(job)->sweeps->normalize_grad,
                          tc_omp_lines_of(job, n->x_grad, n->x, n->out_grad, n->length, n->length),
                          groups_of(n, &n->given)};
    TC_TRY(as_floats(job, n->scale, &plan.groups.scale));
    plan.slices = tc_omp_min(MOST_SLICES, tc_omp_divide_up(plan.lines.end, LEAST_LINES_PER_SLICE));
    tc_type sums = n->channels;
    sums.shape[SAMPLES] = plan.slices;
    TC_TRY(tc_job_scratch(job, &sums, &plan.scale_sums));
    TC_TRY(tc_job_scratch(job, &sums, &plan.bias_sums));
    tc_omp_share(tc_omp_team_size(job, plan.slices, tc_numel(&n->x->type)), plan.slices,
                 differentiate_slices, &plan);
    TC_TRY(sum_slices(job, n->scale_grad, plan.scale_sums));
    return sum_slices(job, n->bias_grad, plan.bias_sums);
}
