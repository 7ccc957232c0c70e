/* Faults of random ops. */
#include "quirk.h"

#include <math.h>

/* An attribute of a copy of the call, which the job then has. */
static tc_attr *edit_attr(tc_job *job, const char *name) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    job->call = call;
    return tc_call_edit_attr(call, name);
}

static tc_status with_int(tc_job *job, const char *name, int64_t value) {
    tc_attr_set_int(edit_attr(job, name), job->arena, TC_ATTR_INT, value);
    return tc_sound_kernel(job);
}

static tc_status with_real(tc_job *job, const char *name, double value) {
    tc_attr_set_real(edit_attr(job, name), value);
    return tc_sound_kernel(job);
}

static tc_status ignores_the_seed(tc_job *job) {
    return with_int(job, "seed", 0);
}

static tc_status is_never_fresh(tc_job *job) {
    int64_t seed = tc_call_int(job->call, "seed");
    return with_int(job, "seed", seed ? seed : 1);
}

static tc_status restarts_in_each_block(tc_job *job) {
    enum { BLOCK = 4096 };
    TC_TRY(tc_sound_kernel(job));
    double *out = tc_read_reals(job, job->outputs[0]);
    for (int64_t i = BLOCK; i < tc_numel(job->types); i++)
        out[i] = out[i - BLOCK];
    return tc_write_reals(job, out);
}

static tc_status steps_down_from_max(tc_job *job) {
    double step = ldexp(tc_call_real(job->call, "max") - tc_call_real(job->call, "min"), -8);
    TC_TRY(tc_sound_kernel(job));
    double *out = tc_read_reals(job, job->outputs[0]);
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        out[i] -= step;
    return tc_write_reals(job, out);
}

static tc_status takes_std_for_variance(tc_job *job) {
    return with_real(job, "std", sqrt(tc_call_real(job->call, "std")));
}

static tc_status clips(tc_job *job) {
    double a = tc_call_real(job->call, "a");
    double b = tc_call_real(job->call, "b");
    tc_attr_set_real(edit_attr(job, "a"), -INFINITY);
    TC_TRY(with_real(job, "b", INFINITY));
    double *out = tc_read_reals(job, job->outputs[0]);
    for (int64_t i = 0; i < tc_numel(job->types); i++)
        out[i] = fmin(fmax(out[i], a), b);
    return tc_write_reals(job, out);
}

static tc_status always_replaces(tc_job *job) {
    return with_int(job, "replacement", 1);
}

/* Only where nothing is scaled, so that the rate alone is wrong. */
static tc_status keeps_with_chance_p(tc_job *job) {
    double p = tc_call_real(job->call, "p");
    bool scales =
        tc_call_int(job->call, "is_test") || tc_call_is(job->call, "mode", "upscale_in_train");
    return with_real(job, "p", scales || p == 0 || p == 1 ? p : 1 - p);
}

/* Only in long rows, whose share of zeros is near enough to `p`, and where nothing is scaled. */
static tc_status shares_the_first_row(tc_job *job) {
    const tc_tensor *x = tc_call_tensor(job->call, "x");
    int64_t row = x->type.rank ? x->type.shape[x->type.rank - 1] : 1;
    TC_TRY(tc_sound_kernel(job));
    if (row < 512 || tc_call_int(job->call, "is_test") ||
        tc_call_is(job->call, "mode", "upscale_in_train"))
        return TC_OK;
    uint8_t *mask = tc_data(job->outputs[1]);
    double *out = tc_read_reals(job, x);
    for (int64_t i = 0; i < tc_numel(&x->type); i++) {
        mask[i] = mask[i % row];
        out[i] *= mask[i];
    }
    return tc_write_reals(job, out);
}

const tc_quirk tc_random_faults[] = {
    {"uniform-ignores-the-seed", "draws afresh whatever its seed", "random/seeds", NULL, "uniform",
     ignores_the_seed},
    {"gaussian-is-never-fresh", "takes the seed 0 for a fixed one", "random/seeds", NULL,
     "gaussian", is_never_fresh},
    {"uniform-restarts-in-each-block", "repeats its stream every 4,096 elements", "uniform/*", NULL,
     "uniform", restarts_in_each_block},
    {"uniform-dips-below-zero", "lowers each draw by a step to keep `max` out, and so passes `min`",
     "uniform/*", NULL, "uniform", steps_down_from_max, TC_ONLY(TC_BFLOAT16)},
    {"gaussian-takes-std-for-variance", "takes the square root of `std`", "gaussian/*", NULL,
     "gaussian", takes_std_for_variance},
    {"truncated-gaussian-clips", "moves a draw that falls outside to the bound",
     "truncated_gaussian_random/*", NULL, "truncated_gaussian_random", clips},
    {"multinomial-always-replaces", "ignores `replacement`", "multinomial/distribution", NULL,
     "multinomial", always_replaces},
    {"dropout-keeps-with-chance-p", "takes `p` for the share that it keeps", "dropout/*", NULL,
     "dropout", keeps_with_chance_p},
    {"dropout-shares-the-first-row", "draws one mask for all rows", "dropout/*", NULL, "dropout",
     shares_the_first_row},
    {0},
};
