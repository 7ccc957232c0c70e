/* Faults in functions of one number. */
#include "quirk.h"

#include <math.h>

static double gelu_by_a_ratio(double x, tc_dtype dtype) {
    (void)dtype;
    double u = M_2_SQRTPI * M_SQRT1_2 * (x + 0.044715 * x * x * x);
    float less_one = expm1f(2 * (float)u);
    return x * ((1 + (isinf(x) ? tanh(x) : less_one / (less_one + 2))) / 2);
}

static tc_status gelu_overflows(tc_job *job) {
    return tc_call_int(job->call, "approximate") ? tc_map_reals(job, gelu_by_a_ratio)
                                                 : tc_sound_kernel(job);
}

static double half_away_from_zero(double x, tc_dtype dtype) {
    (void)dtype;
    return round(x);
}

static tc_status round_sends_halves_away(tc_job *job) {
    return tc_call_int(job->call, "decimals") ? tc_sound_kernel(job)
                                              : tc_map_reals(job, half_away_from_zero);
}

static double log_of_a_rounded_sum(double x, tc_dtype dtype) {
    return log(tc_round_to(1 + x, dtype));
}

static tc_status log1p_rounds_the_sum(tc_job *job) {
    return tc_map_reals(job, log_of_a_rounded_sum);
}

/* Exact for small angles, which is all that random data has. */
static double sine_by_a_short_pi(double x, tc_dtype dtype) {
    (void)dtype;
    return sin(fabs(x) < 0x1p20 ? x : fmod(x, 2 * M_PI));
}

static tc_status sin_reduces_by_a_short_pi(tc_job *job) {
    return tc_map_reals(job, sine_by_a_short_pi);
}

const tc_quirk tc_functions_faults[] = {
    {"gelu-overflows", "builds its tanh from exponentials that both overflow", "*gelu*",
     "https://github.com/pytorch/pytorch/issues/186278", "gelu", gelu_overflows,
     TC_ONLY(TC_BFLOAT16)},
    {"round-sends-halves-away", "rounds a half away from zero", "round/* function/*=round*",
     "https://github.com/ml-explore/mlx/pull/482", "round", round_sends_halves_away,
     TC_ONLY(TC_FLOAT32)},
    {"log1p-rounds-the-sum", "is log(1 + x)", "*log1p*", NULL, "log1p", log1p_rounds_the_sum,
     TC_ONLY(TC_FLOAT32)},
    {"sin-reduces-by-a-short-pi", "reduces a large angle with the 53 bits of π in a double",
     "function/*=sin*", NULL, "sin", sin_reduces_by_a_short_pi, TC_ONLY(TC_FLOAT32)},
    {0},
};
