/* Normalizations. Statistics take two passes. Groups that are lines in memory have an engine of
 * their own. For the others every step is a map or a sum over tensors that broadcast, so those
 * engines find the order and the threads that suit each layout. */
#include "engines/normalize.h"
#include "steps.h"

static const struct tc_omp_norm_steps *steps_of(const tc_job *job) {
    return tc_omp_simd_of(job)->norm;
}

/* Sets *mean, to scratch if it is NULL, to the mean of an expression over each group. */
static tc_status average(tc_job *job, const tc_normalization *n, const tc_tensor **mean,
                         const tc_omp_expression *expression) {
    if (!*mean)
        TC_TRY(tc_job_scratch(job, &n->groups, mean));
    TC_TRY(tc_omp_sum(job, *mean, expression));
    MAP(job, *mean, tc_omp_simd_of(job)->divide_by_real, *mean,
        tc_omp_number(job, (double)n->length));
    return TC_OK;
}

static tc_status invert(tc_job *job, const tc_normalization *n, tc_moments *m) {
    if (!m->r)
        TC_TRY(tc_job_scratch(job, &n->groups, &m->r));
    MAP(job, m->r, steps_of(job)->inverse_root, m->variance, tc_omp_number(job, n->epsilon));
    return TC_OK;
}

/* The sum takes the place of x, and is not rounded to a 16-bit float. */
static tc_status add_residual(tc_job *job, tc_normalization *n) {
    if (!n->residual)
        return TC_OK;
    const tc_tensor *sum;
    TC_TRY(tc_omp_work_like(job, n->x, &sum));
    MAP(job, sum, steps_of(job)->sum, n->x, n->residual, tc_omp_or_number(job, n->shift, 0));
    n->x = sum;
    if (n->residual_out)
        tc_omp_cast(job, n->residual_out, sum);
    return TC_OK;
}

/* Sets *z, to scratch unless it can hold them unrounded, to the standardized values. */
static tc_status standardize(tc_job *job, const tc_normalization *n, const tc_moments *m,
                             const tc_tensor **z) {
    if (!*z || (*z)->type.dtype != n->groups.dtype)
        TC_TRY(tc_omp_work_like(job, n->x, z));
    MAP(job, *z, steps_of(job)->difference_times, n->x, tc_omp_or_number(job, m->mean, 0), m->r);
    return TC_OK;
}

/* ---- Forward ---- */

static tc_status measure(tc_job *job, const tc_normalization *n, tc_moments *m) {
    if (n->centers)
        TC_TRY(average(job, n, &m->mean, &(tc_omp_expression){NULL, {n->x}}));
    return average(job, n, &m->variance,
                   &(tc_omp_expression){steps_of(job)->squared_deviation,
                                        {n->x, tc_omp_or_number(job, m->mean, 0)}});
}

static void update(tc_job *job, const tc_normalization *n, const tc_tensor *to,
                   const tc_tensor *old, const tc_tensor *fresh) {
    if (to && !n->frozen)
        MAP(job, to, steps_of(job)->blend, old, fresh, tc_omp_number(job, n->momentum));
    else if (to && tc_data(to) != tc_data(old))
        tc_omp_copy(job, to, old);
}

static tc_status forward(tc_job *job) {
    tc_normalization n = tc_normalization_of(job);
    tc_moments m = n.frozen ? (tc_moments){n.given.mean, n.given.variance, n.saved.r} : n.saved;
    const bool by_lines = tc_omp_normalizes_lines(&n);
    TC_TRY(add_residual(job, &n));
    if (by_lines)
        return tc_omp_normalize_lines(job, &n);
    if (!n.frozen)
        TC_TRY(measure(job, &n, &m));
    else if (n.saved.mean)
        tc_omp_copy(job, n.saved.mean, m.mean);
    TC_TRY(invert(job, &n, &m));

    const tc_tensor *z = n.out;
    TC_TRY(standardize(job, &n, &m, &z));
    if (n.out && (z != n.out || n.scale || n.bias))
        MAP(job, n.out, steps_of(job)->product_plus, z, tc_omp_or_number(job, n.scale, 1),
            tc_omp_or_number(job, n.bias, 0));
    update(job, &n, n.running.mean, n.given.mean, m.mean);
    update(job, &n, n.running.variance, n.given.variance, m.variance);
    return TC_OK;
}

/* ---- Backward ---- */

/* x_grad = r·(h - (z·slope + offset)), which uses z up. */
static tc_status through_statistics(tc_job *job, const tc_normalization *n, const tc_tensor *z) {
    const struct tc_omp_norm_steps *steps = steps_of(job);
    tc_omp_formula multiply = tc_omp_formula_of(job, "multiply");
    const tc_tensor *g = n->out_grad, *scale = tc_omp_or_number(job, n->scale, 1);
    const tc_tensor *slope = NULL, *offset = NULL;
    TC_TRY(average(job, n, &slope, &(tc_omp_expression){steps->product, {g, scale, z}}));
    if (n->centers)
        TC_TRY(average(job, n, &offset, &(tc_omp_expression){multiply, {g, scale}}));
    MAP(job, z, steps->product_plus, z, slope, tc_omp_or_number(job, offset, 0));
    MAP(job, z, steps->product_minus, g, scale, z);
    MAP(job, n->x_grad, multiply, z, n->given.r);
    return TC_OK;
}

static tc_status backward(tc_job *job) {
    tc_normalization n = tc_normalization_of(job);
    if (tc_omp_normalizes_lines(&n)) {
        TC_TRY(add_residual(job, &n));
        return tc_omp_normalize_lines_grad(job, &n);
    }
    const tc_tensor *z = n.x_grad;
    if (n.bias_grad)
        TC_TRY(SUM(job, n.bias_grad, NULL, n.out_grad));
    if (!n.given.r)
        TC_TRY(invert(job, &n, &n.given));
    if (n.scale_grad || (n.x_grad && !n.frozen)) {
        TC_TRY(add_residual(job, &n));
        TC_TRY(standardize(job, &n, &n.given, &z));
    }
    if (n.scale_grad)
        TC_TRY(SUM(job, n.scale_grad, tc_omp_formula_of(job, "multiply"), n.out_grad, z));
    if (n.x_grad && n.frozen)
        MAP(job, n.x_grad, steps_of(job)->product, n.out_grad, tc_omp_or_number(job, n.scale, 1),
            n.given.r);
    return n.x_grad && !n.frozen ? through_statistics(job, &n, z) : TC_OK;
}

const tc_kernel tc_omp_norm_kernels[] = {
    {"layer_norm", TC_FLOATS, forward},
    {"layer_norm_grad", TC_FLOATS, backward},
    {"batch_norm", TC_FLOATS, forward},
    {"batch_norm_grad", TC_FLOATS, backward},
    {"group_norm", TC_FLOATS, forward},
    {"group_norm_grad", TC_FLOATS, backward},
    {"rms_norm", TC_FLOATS, forward},
    {"rms_norm_grad", TC_FLOATS, backward},
    {0},
};
