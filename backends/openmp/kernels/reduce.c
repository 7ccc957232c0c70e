/* Reductions over a set of axes, and their gradients. */
#include "engines/reduce.h"
#include "kernels.h"

#include <math.h>

#define TERMS(formula, ...) (&(tc_omp_expression){formula, {__VA_ARGS__}})

static const tc_tensor *x_of(const tc_job *job) {
    return tc_call_tensor(job->call, "x");
}

/* A tensor in the shape of out, seen so that it broadcasts to x. It lasts as long as the job. */
static const tc_tensor *spread(const tc_job *job, const tc_tensor *reduced) {
    tc_tensor view = *reduced;
    if (tc_numel(&reduced->type) == 1)
        view.type.rank = 0;
    else
        view = tc_with_kept_axes(reduced, &x_of(job)->type, tc_call_attr(job->call, "axis"));
    return tc_arena_copy(job->arena, &view, sizeof view);
}

static const tc_tensor *spread_input(const tc_job *job, const char *name) {
    return spread(job, tc_call_tensor(job->call, name));
}

/* Scratch in the shape of `reduced`, and in the dtype that that is computed in. */
static tc_status work_like(tc_job *job, const tc_tensor *reduced, const tc_tensor **work) {
    return tc_omp_scratch_like(job, reduced, tc_omp_work_dtype(reduced->type.dtype), work);
}

/* The same for the output, which serves by itself if it has that dtype. */
static tc_status work_for_output(tc_job *job, const tc_tensor **work) {
    *work = job->outputs[0];
    tc_dtype dtype = (*work)->type.dtype;
    return tc_omp_work_dtype(dtype) == dtype ? TC_OK : work_like(job, job->outputs[0], work);
}

static tc_status reduce_to(tc_job *job, const tc_tensor *reduced, tc_omp_fold fold,
                           const tc_omp_expression *terms) {
    return tc_omp_reduce(job, spread(job, reduced), fold, terms);
}

static tc_status sum_to(tc_job *job, const tc_tensor *reduced, const tc_omp_expression *terms) {
    return tc_omp_sum(job, spread(job, reduced), terms);
}

/* ---- Sums and means ---- */

static tc_status sum(tc_job *job) {
    const tc_tensor *x = x_of(job), *terms = x;
    /* The engine casts terms to the work dtype, and they must pass through that of out. */
    tc_dtype dtype = job->types[0].dtype;
    if (x->type.dtype != dtype && tc_omp_work_dtype(dtype) != dtype) {
        TC_TRY(tc_omp_scratch_like(job, x, dtype, &terms));
        tc_omp_cast(job, terms, x);
    }
    return sum_to(job, job->outputs[0], TERMS(NULL, terms));
}

static tc_status sum_grad(tc_job *job) {
    tc_omp_cast(job, job->outputs[0], spread_input(job, "out_grad"));
    return TC_OK;
}

/* The output = reduced / n, where n elements of x went into each of `reduced`. */
static tc_status divide_by_count(tc_job *job, const tc_tensor *reduced) {
    int64_t n = tc_numel(&x_of(job)->type) / tc_numel(&reduced->type);
    tc_tensor count = tc_tensor_of(&(tc_type){TC_INT64}, &n);
    tc_omp_map(job, job->outputs[0], TERMS(tc_omp_simd_of(job)->divide_by_real, reduced, &count));
    return TC_OK;
}

static tc_status mean(tc_job *job) {
    const tc_tensor *sums;
    TC_TRY(work_for_output(job, &sums));
    TC_TRY(sum_to(job, sums, TERMS(NULL, x_of(job))));
    return divide_by_count(job, sums);
}

static tc_status mean_grad(tc_job *job) {
    return divide_by_count(job, spread_input(job, "out_grad"));
}

/* ---- Extremes ---- */

static tc_status maximum(tc_job *job) {
    return reduce_to(job, job->outputs[0], tc_omp_reducing_of(job)->maximum,
                     TERMS(NULL, x_of(job)));
}

static tc_status minimum(tc_job *job) {
    return reduce_to(job, job->outputs[0], tc_omp_reducing_of(job)->minimum,
                     TERMS(NULL, x_of(job)));
}

static tc_status extreme_grad(tc_job *job) {
    const tc_omp_reducing *r = tc_omp_reducing_of(job);
    const tc_tensor *x = x_of(job), *out = spread_input(job, "out"), *shares;
    TC_TRY(work_like(job, out, &shares));
    TC_TRY(tc_omp_sum(job, shares, TERMS(r->count_of_equal, x, out)));
    tc_omp_map(job, shares,
               TERMS(tc_omp_simd_of(job)->divide_by_real, spread_input(job, "out_grad"), shares));
    tc_omp_map(job, job->outputs[0], TERMS(r->pass_if_equal, x, out, shares));
    return TC_OK;
}

/* The positions that are told apart, seen so that they broadcast to x. */
static tc_status number_positions(tc_job *job, const tc_tensor *reduced,
                                  const tc_tensor **positions) {
    tc_type type = x_of(job)->type;
    type.dtype = TC_INT64;
    for (int d = 0; d < reduced->type.rank; d++)
        type.shape[d] /= reduced->type.shape[d];
    TC_TRY(tc_job_scratch(job, &type, positions));
    int64_t *numbers = tc_data(*positions);
    for (int64_t i = 0, count = tc_numel(&type); i < count; i++)
        numbers[i] = i;
    return TC_OK;
}

/* A dtype that has extremes, and holds both the elements and their positions. */
static tc_dtype dtype_for_search(tc_dtype dtype, int64_t positions) {
    bool is_narrow = tc_dtype_size(dtype) <= 4 && positions <= 1 << 24;
    if (tc_dtype_is_inexact(dtype))
        return is_narrow ? TC_FLOAT32 : TC_FLOAT64;
    return is_narrow ? TC_INT32 : TC_INT64;
}

/* The least of the positions that hold the extreme. */
static tc_status locate(tc_job *job, tc_omp_fold fold) {
    const tc_omp_reducing *r = tc_omp_reducing_of(job);
    const tc_tensor *x = x_of(job), *out = spread(job, job->outputs[0]);
    const tc_tensor *positions, *extremes, *found;
    TC_TRY(number_positions(job, out, &positions));
    tc_dtype dtype = dtype_for_search(x->type.dtype, tc_numel(&positions->type));
    TC_TRY(tc_omp_scratch_like(job, out, dtype, &extremes));
    TC_TRY(tc_omp_scratch_like(job, out, dtype, &found));
    TC_TRY(tc_omp_reduce(job, extremes, fold, TERMS(NULL, x)));
    TC_TRY(
        tc_omp_reduce(job, found, r->minimum, TERMS(r->position_if_equal, x, extremes, positions)));
    tc_omp_cast(job, out, found);
    return TC_OK;
}

static tc_status argmax(tc_job *job) {
    return locate(job, tc_omp_reducing_of(job)->maximum);
}

static tc_status argmin(tc_job *job) {
    return locate(job, tc_omp_reducing_of(job)->minimum);
}

/* ---- Products ---- */

static tc_status prod(tc_job *job) {
    return reduce_to(job, job->outputs[0], tc_omp_reducing_of(job)->product,
                     TERMS(NULL, x_of(job)));
}

/* out / x is the product of the others, except at a zero. */
static tc_status prod_grad(tc_job *job) {
    const tc_omp_reducing *r = tc_omp_reducing_of(job);
    const tc_tensor *x = x_of(job), *g = spread_input(job, "out_grad"), *at_zero, *work;
    TC_TRY(work_like(job, g, &at_zero));
    TC_TRY(work_like(job, g, &work));
    TC_TRY(tc_omp_reduce(job, at_zero, r->product, TERMS(r->factor_or_one, x)));
    TC_TRY(tc_omp_sum(job, work, TERMS(r->count_of_zero, x)));
    tc_omp_map(job, at_zero, TERMS(r->unless_several, g, at_zero, work));
    tc_omp_map(job, work,
               TERMS(tc_omp_formula_of(job, "multiply_grad"), g, spread_input(job, "out")));
    tc_omp_map(job, job->outputs[0], TERMS(r->product_grad, x, work, at_zero));
    return TC_OK;
}

/* ---- Sums of powers ---- */

static tc_status squared_l2_norm(tc_job *job) {
    const tc_tensor *x = x_of(job);
    return sum_to(job, job->outputs[0], TERMS(tc_omp_formula_of(job, "multiply"), x, x));
}

static tc_status squared_l2_norm_grad(tc_job *job) {
    tc_omp_map(
        job, job->outputs[0],
        TERMS(tc_omp_reducing_of(job)->twice_product, x_of(job), spread_input(job, "out_grad")));
    return TC_OK;
}

static tc_status p_norm(tc_job *job) {
    const tc_omp_reducing *r = tc_omp_reducing_of(job);
    const tc_tensor *out = job->outputs[0], *sums;
    const double p = tc_call_real(job->call, "porder");
    const double exponent = isinf(p) ? 1 : p, inverse = p ? 1 / p : 1;
    const tc_omp_expression terms = {r->magnitude_power, {x_of(job)}, &exponent};
    if (tc_numel(&x_of(job)->type) == 0) {
        tc_omp_clear(job, out);
        return TC_OK;
    }
    if (isinf(p))
        return reduce_to(job, out, p > 0 ? r->maximum : r->minimum, &terms);
    TC_TRY(work_for_output(job, &sums));
    TC_TRY(sum_to(job, sums, &terms));
    tc_omp_map(job, out, &(tc_omp_expression){r->power, {sums}, &inverse});
    return TC_OK;
}

static tc_status map_gradient(tc_job *job, tc_omp_formula formula, const void *context) {
    const tc_tensor *out = spread_input(job, "out"), *g = spread_input(job, "out_grad");
    tc_omp_map(job, job->outputs[0], &(tc_omp_expression){formula, {x_of(job), out, g}, context});
    return TC_OK;
}

static tc_status p_norm_grad(tc_job *job) {
    const tc_omp_reducing *r = tc_omp_reducing_of(job);
    const double p = tc_call_real(job->call, "porder");
    const double context[] = {p - 1, tc_call_real(job->call, "epsilon")};
    if (p != 0)
        return map_gradient(job, isinf(p) ? r->extreme_norm_grad : r->norm_grad, context);
    tc_omp_clear(job, job->outputs[0]);
    return TC_OK;
}

static tc_status logsumexp(tc_job *job) {
    const tc_omp_reducing *r = tc_omp_reducing_of(job);
    const tc_tensor *x = x_of(job), *out = spread(job, job->outputs[0]), *maxima, *sums;
    TC_TRY(work_like(job, out, &maxima));
    TC_TRY(work_like(job, out, &sums));
    TC_TRY(tc_omp_reduce(job, maxima, r->maximum, TERMS(NULL, x)));
    TC_TRY(tc_omp_sum(job, sums, TERMS(r->shifted_exp, x, maxima)));
    tc_omp_map(job, out, TERMS(r->unshifted_log, sums, maxima));
    return TC_OK;
}

static tc_status logsumexp_grad(tc_job *job) {
    return map_gradient(job, tc_omp_reducing_of(job)->logsumexp_grad, NULL);
}

#define WIDE_REALS (TC_FLOATS | TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64))

const tc_kernel tc_omp_reduce_kernels[] = {
    {"sum", TC_ALL_DTYPES, sum, TC_KERNEL_STRIDED},
    {"sum_grad", TC_INEXACT, sum_grad, TC_KERNEL_STRIDED},
    {"mean", TC_INEXACT, mean, TC_KERNEL_STRIDED},
    {"mean_grad", TC_INEXACT, mean_grad, TC_KERNEL_STRIDED},
    {"mean_all", TC_INEXACT, mean, TC_KERNEL_STRIDED},
    {"mean_all_grad", TC_INEXACT, mean_grad, TC_KERNEL_STRIDED},
    {"max", WIDE_REALS, maximum, TC_KERNEL_STRIDED},
    {"max_grad", TC_FLOATS, extreme_grad, TC_KERNEL_STRIDED},
    {"min", WIDE_REALS, minimum, TC_KERNEL_STRIDED},
    {"min_grad", TC_FLOATS, extreme_grad, TC_KERNEL_STRIDED},
    {"amax", WIDE_REALS, maximum, TC_KERNEL_STRIDED},
    {"amax_grad", TC_FLOATS, extreme_grad, TC_KERNEL_STRIDED},
    {"amin", WIDE_REALS, minimum, TC_KERNEL_STRIDED},
    {"amin_grad", TC_FLOATS, extreme_grad, TC_KERNEL_STRIDED},
    {"all", TC_ALL_DTYPES, prod, TC_KERNEL_STRIDED},
    {"any", TC_ALL_DTYPES, sum, TC_KERNEL_STRIDED},
    {"argmax", TC_FLOATS | TC_INTEGERS, argmax, TC_KERNEL_STRIDED},
    {"argmin", TC_FLOATS | TC_INTEGERS, argmin, TC_KERNEL_STRIDED},
    {"prod", WIDE_REALS | TC_COMPLEXES, prod, TC_KERNEL_STRIDED},
    {"prod_grad", TC_INEXACT, prod_grad, TC_KERNEL_STRIDED},
    {"squared_l2_norm", TC_FLOATS, squared_l2_norm, TC_KERNEL_STRIDED},
    {"squared_l2_norm_grad", TC_FLOATS, squared_l2_norm_grad, TC_KERNEL_STRIDED},
    {"p_norm", TC_FLOATS, p_norm, TC_KERNEL_STRIDED},
    {"p_norm_grad", TC_FLOATS, p_norm_grad, TC_KERNEL_STRIDED},
    {"logsumexp", TC_FLOATS, logsumexp, TC_KERNEL_STRIDED},
    {"logsumexp_grad", TC_FLOATS, logsumexp_grad, TC_KERNEL_STRIDED},
    {0},
};
