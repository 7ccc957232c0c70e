/* Faults in functions of two numbers. */
#include "quirk.h"

#include <math.h>

/* The output is `function` of x and y, once the sound kernel has had its chance to refuse them. */
static tc_status map_pairs(tc_job *job, double (*function)(double x, double y)) {
    double *operands[2];
    for (int i = 0; i < 2; i++) {
        tc_tensor *stretched = tc_blank(job, job->types, TC_FLOAT64);
        TC_TRY(tc_assign(job, stretched, job->call->inputs[i].tensors[0]));
        operands[i] = stretched->memory;
    }
    TC_TRY(tc_sound_kernel(job));
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        operands[0][i] = function(operands[0][i], operands[1][i]);
    return tc_write_reals(job, operands[0]);
}

static double truncated_quotient(double x, double y) {
    return trunc(x / y);
}

static tc_status floor_divide_truncates(tc_job *job) {
    return map_pairs(job, truncated_quotient);
}

static double remainder_in_float32(double x, double y) {
    float rest = fmodf((float)x, (float)y);
    return rest * y < 0 ? rest + (float)y : rest;
}

static tc_status remainder_passes_through_float32(tc_job *job) {
    return map_pairs(job, remainder_in_float32);
}

static double is_not_less(double x, double y) {
    return !(x < y);
}

static tc_status greater_equal_negates_less_than(tc_job *job) {
    return map_pairs(job, is_not_less);
}

static tc_status maximum_drops_nan(tc_job *job) {
    return map_pairs(job, fmax);
}

const tc_quirk tc_integers_faults[] = {
    {"floor-divide-truncates", "rounds its quotient toward zero", "division/*",
     "https://github.com/ml-explore/mlx/pull/4302", "floor_divide", floor_divide_truncates,
     TC_ONLY(TC_INT32)},
    {"remainder-passes-through-float32", "takes the remainder of int64 in float32", "division/*",
     "https://github.com/pytorch/pytorch/issues/154171", "remainder",
     remainder_passes_through_float32, TC_ONLY(TC_INT64)},
    {"greater-equal-negates-less-than", "is true of NaN, since it is `not less_than`", "compare/*",
     NULL, "greater_equal", greater_equal_negates_less_than, TC_ONLY(TC_FLOAT32)},
    {"maximum-drops-nan", "is C's fmax, which passes over a NaN", "extremes/*", NULL, "maximum",
     maximum_drops_nan, TC_ONLY(TC_FLOAT32)},
    {0},
};
