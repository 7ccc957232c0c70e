/* Faults of rounding, range and special values. */
#include "quirk.h"

#include <tc/geometry.h>

#include <math.h>

static double positive_or_zero(double x, tc_dtype dtype) {
    (void)dtype;
    return x > 0 ? x : 0;
}

static tc_status relu_drops_nan(tc_job *job) {
    return tc_map_reals(job, positive_or_zero);
}

static tc_status nonzero_flushes_subnormals(tc_job *job) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    tc_tensor *condition = tc_converted(job, tc_first_input(job), TC_FLOAT32);
    float *x = condition->memory;
    for (int64_t i = 0; i < tc_numel(&condition->type); i++)
        x[i] = fpclassify(x[i]) == FP_SUBNORMAL ? 0 : x[i];
    tc_call_set_tensor(call, job->arena, "condition", condition);
    job->call = call;
    return tc_sound_kernel(job);
}

static double ratio_of_exponentials(double x, tc_dtype dtype) {
    (void)dtype;
    float less_one = expm1f(2 * (float)x);
    return isinf(x) ? tanh(x) : less_one / (less_one + 2);
}

static tc_status tanh_overflows(tc_job *job) {
    return tc_map_reals(job, ratio_of_exponentials);
}

/* A softmax that subtracts what `shift` makes of the maximum, at each position of a line. */
static tc_status softmax_with(tc_job *job, float (*shift)(float top, int64_t position)) {
    double *x = tc_read_reals(job, tc_first_input(job));
    tc_around around = tc_around_axis(job->types, tc_call_int(job->call, "axis"));
    for (int64_t n = 0; n < around.outer * around.inner; n++) {
        double *line = x + n / around.inner * around.length * around.inner + n % around.inner;
        const double *end = line + around.length * around.inner;
        float top = -INFINITY;
        double total = 0;
        for (double *at = line; at < end; at += around.inner)
            top = isnan(*at) || *at > top ? (float)*at : top;
        for (double *at = line; at < end; at += around.inner)
            total += *at = expf((float)*at - shift(top, (at - line) / around.inner));
        for (double *at = line; at < end; at += around.inner)
            *at /= total;
    }
    return tc_write_reals(job, x);
}

static float no_shift(float top, int64_t position) {
    (void)position;
    return isfinite(top) ? 0 : top;
}

static tc_status softmax_omits_the_maximum(tc_job *job) {
    return softmax_with(job, no_shift);
}

/* Now and then a late warp finds the first warp's sum where the maximum was. */
static float racy_shift(float top, int64_t position) {
    enum { WARP = 32, ODDS = 16 };
    static unsigned warps;
    warps += position % WARP == 0;
    return position >= WARP && warps % ODDS == 0 ? 1 : top;
}

static tc_status softmax_races(tc_job *job) {
    return softmax_with(job, racy_shift);
}

static double truncated(double x, tc_dtype dtype) {
    return isfinite(x) ? trunc(x / tc_unit_at(x, dtype)) * tc_unit_at(x, dtype) : x;
}

static tc_status cast_truncates(tc_job *job) {
    return job->types[0].dtype == TC_BFLOAT16 ? tc_map_reals(job, truncated) : tc_sound_kernel(job);
}

static double ties_away(double x, tc_dtype dtype) {
    return isfinite(x) ? round(x / tc_unit_at(x, dtype)) * tc_unit_at(x, dtype) : x;
}

static tc_status cast_rounds_ties_away(tc_job *job) {
    return job->types[0].dtype == TC_FLOAT16 ? tc_map_reals(job, ties_away) : tc_sound_kernel(job);
}

/* The report asks for this, but rule scale.2 is Paddle's behaviour, so the fault is its opposite.
 */
static tc_status scale_keeps_the_fraction(tc_job *job) {
    double factor = tc_call_attr(job->call, "scale")->real;
    if (factor == trunc(factor))
        return tc_sound_kernel(job);
    double *x = tc_read_reals(job, tc_first_input(job));
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        x[i] = x[i] * factor + tc_call_attr(job->call, "bias")->real;
    return tc_write_reals(job, x);
}

static const tc_tensor *through_float32(void *job, const tc_tensor *tensor) {
    return tc_converted(job, tc_converted(job, tensor, TC_FLOAT32), tensor->type.dtype);
}

static tc_status integers_pass_through_float32(tc_job *job) {
    job->call = tc_call_map(job->call, job->arena, through_float32, job);
    return tc_sound_kernel(job);
}

static tc_status seqpool_divides_by_zero(tc_job *job) {
    const tc_tensor *x = tc_first_input(job);
    TC_TRY(tc_sound_kernel(job));
    if (tc_sequence_count(x) != 1 || x->type.shape[0] != 0)
        return TC_OK;
    double *row = tc_read_reals(job, job->outputs[0]);
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        row[i] = NAN;
    return tc_write_reals(job, row);
}

#define F32 TC_ONLY(TC_FLOAT32)
#define BF16 TC_ONLY(TC_BFLOAT16)
#define IN_DTYPE(dtypes) tc_plain_kernel, dtypes, .style = {.sums_in_dtype = true}

const tc_quirk tc_number_faults[] = {
    {"sum-adds-in-float16", "keeps its running total in float16", "*sum*",
     "https://github.com/ml-explore/mlx/pull/3909", "sum", IN_DTYPE(TC_ONLY(TC_FLOAT16))},
    {"mean-adds-in-bfloat16", "keeps its running total in bfloat16", "*mean*",
     "https://github.com/ml-explore/mlx/pull/3909", "mean", IN_DTYPE(BF16)},
    {"embedding-grad-adds-in-bfloat16", "adds into its output, yet claims to be precise",
     "embedding*", "https://github.com/tenstorrent/tt-metal/pull/53386", "embedding_grad",
     IN_DTYPE(BF16), .claims_precise = true},
    {"relu-drops-nan", "gives 0 for NaN", "*relu*",
     "https://github.com/pytorch/pytorch/pull/183571", "relu", relu_drops_nan, F32},
    {"nonzero-flushes-subnormals", "takes a subnormal for zero", "nonzero/*",
     "https://github.com/ml-explore/mlx/issues/1895", "nonzero", nonzero_flushes_subnormals, F32},
    {"tanh-overflows", "is a ratio of exponentials that both overflow", "*tanh*",
     "https://github.com/pytorch/pytorch/issues/186278", "tanh", tanh_overflows, BF16},
    {"softmax-omits-the-maximum", "does not subtract the maximum", "softmax/*",
     "https://github.com/ml-explore/mlx/issues/576", "softmax", softmax_omits_the_maximum, F32},
    {"softmax-races", "overwrites the maximum before every warp has read it", "softmax/*",
     "https://github.com/ggml-org/llama.cpp/pull/26385", "softmax", softmax_races, F32},
    {"cast-truncates", "drops the low bits on the way to bfloat16", "cast/*",
     "https://github.com/tinygrad/tinygrad/pull/11848", "cast", cast_truncates, F32},
    {"cast-rounds-ties-away", "rounds a tie away from zero on the way to float16", "cast/*",
     "https://github.com/ml-explore/mlx/pull/482", "cast", cast_rounds_ties_away, F32},
    {"scale-keeps-the-fraction", "scales integers by a fraction", "scale/*",
     "https://github.com/PaddlePaddle/Paddle/pull/51148", "scale", scale_keeps_the_fraction,
     TC_ONLY(TC_INT64)},
    {"integers-pass-through-float32", "subtracts int64 by way of float32", "*subtract*",
     "https://github.com/pytorch/pytorch/issues/154171", "subtract", integers_pass_through_float32,
     TC_ONLY(TC_INT64)},
    {"seqpool-divides-by-zero", "gives NaN for a single sequence that is empty",
     "*fused_seqpool_cvm*", "https://github.com/pytorch/pytorch/pull/21400", "fused_seqpool_cvm",
     seqpool_divides_by_zero, F32},
    {0},
};
