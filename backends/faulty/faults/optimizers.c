/* Faults in dense optimizers, loss scaling and recurrent networks. */
#include "autograd/engine.h"
#include "engines/update.h"
#include "quirk.h"

#include <math.h>

static tc_status adamw_skips_the_undecayed(tc_job *job) {
    return tc_call_int(job->call, "with_decay") ? tc_sound_kernel(job)
                                                : tc_omp_start_from_inputs(job);
}

/* A copy of the call that the job now runs, and that may be edited. */
static tc_call *own_call(tc_job *job) {
    tc_call *call = tc_call_map(job->call, job->arena, NULL, NULL);
    job->call = call;
    return call;
}

static void set_power(tc_job *job, tc_call *call, const char *name, const char *beta) {
    const tc_tensor *power = tc_job_result(job, tc_format(job->arena, "%s_out", name));
    double so_far = tc_omp_get_real(job, tc_call_tensor(call, name));
    tc_omp_set_real(job, power, so_far * tc_call_real(call, beta));
    tc_call_set_tensor(call, job->arena, name, power);
}

/* The powers come out right, but are advanced before the step reads them. */
static tc_status adam_corrects_for_the_next_step(tc_job *job) {
    if (tc_call_int(job->call, "use_global_beta_pow") || tc_call_tensor(job->call, "skip_update"))
        return tc_sound_kernel(job);
    tc_call *call = own_call(job);
    set_power(job, call, "beta1_pow", "beta1");
    set_power(job, call, "beta2_pow", "beta2");
    tc_attr_set_int(tc_call_edit_attr(call, "use_global_beta_pow"), job->arena, TC_ATTR_BOOL, true);
    return tc_sound_kernel(job);
}

/* All else is right, so only a case whose step shows in a 16-bit param can tell. */
static tc_status master_is_not_copied_back(tc_job *job) {
    const tc_tensor *before = tc_converted(job, tc_first_input(job), job->types[0].dtype);
    TC_TRY(tc_sound_kernel(job));
    return tc_call_int(job->call, "multi_precision") ? tc_assign(job, job->outputs[0], before)
                                                     : TC_OK;
}

/* Whether a faulty check overlooks element i of tensor k, which is x and is not finite. */
typedef bool (*blind_spot)(const tc_input *list, int32_t k, int64_t i, double x);

static tc_status unscale_with(tc_job *job, blind_spot overlooks) {
    const tc_input *list = tc_call_list(job->call, "x");
    bool found = false;
    for (int32_t k = 0; k < list->count; k++) {
        const double *x = tc_read_reals(job, list->tensors[k]);
        for (int64_t i = 0; i < tc_numel(&list->tensors[k]->type); i++)
            found |= !isfinite(x[i]) && !overlooks(list, k, i, x[i]);
    }
    TC_TRY(tc_sound_kernel(job));
    *(bool *)tc_data(tc_job_result(job, "found_infinite")) = found;
    return TC_OK;
}

static bool is_before_the_last_tensor(const tc_input *list, int32_t k, int64_t i, double x) {
    (void)i, (void)x;
    return k < list->count - 1;
}

static bool is_before_the_last_launch(const tc_input *list, int32_t k, int64_t i, double x) {
    enum { PER_LAUNCH = 110 };
    (void)i, (void)x;
    return k / PER_LAUNCH < (list->count - 1) / PER_LAUNCH;
}

static bool is_nan_in_a_vector(const tc_input *list, int32_t k, int64_t i, double x) {
    enum { LANES = 8 };
    return isnan(x) && i < tc_numel(&list->tensors[k]->type) / LANES * LANES;
}

static tc_status unscale_checks_the_last_tensor(tc_job *job) {
    return unscale_with(job, is_before_the_last_tensor);
}

static tc_status unscale_checks_the_last_launch(tc_job *job) {
    return unscale_with(job, is_before_the_last_launch);
}

static tc_status unscale_checks_the_maximum(tc_job *job) {
    return unscale_with(job, is_nan_in_a_vector);
}

/* 1e-8 is 0 in float16. */
static tc_status adam_rounds_epsilon(tc_job *job) {
    tc_attr *epsilon = tc_call_edit_attr(own_call(job), "epsilon");
    if (!tc_call_int(job->call, "multi_precision") && epsilon->real <= 0x1p-25)
        epsilon->real = 0;
    return tc_sound_kernel(job);
}

static tc_status rnn_gradient_ignores_lengths(tc_job *job) {
    if (tc_call_int(job->call, "is_bidirec"))
        tc_call_set_list(own_call(job), job->arena, "sequence_length", NULL, 0);
    return tc_sound_kernel(job);
}

static tc_status apply_with_one_version(tc_eager *eager, const tc_call *call, bool no_grad,
                                        const tc_tensor **outputs, tc_error *error) {
    TC_TRY(tc_sdk_autograd.apply(eager, call, no_grad, outputs, error));
    for (int32_t i = 1; call->inplace && i < call->inputs[0].count; i++)
        --*tc_version_of(tc_var_of(outputs[i])->buffer);
    return TC_OK;
}

static void list_keeps_later_versions(tc_backend *backend, tc_autograd *engine, tc_tables *tables) {
    (void)backend, (void)tables;
    engine->apply = apply_with_one_version;
}

const tc_quirk tc_optimizers_faults[] = {
    {"adamw-skips-the-undecayed", "AdamW never updates a parameter that has no decay", "adamw/*",
     "https://github.com/PaddlePaddle/PaddleCustomDevice/pull/1202", "adamw",
     adamw_skips_the_undecayed},
    {"adam-corrects-for-the-next-step", "Adam takes the bias correction of step t + 1", "adam/*",
     "https://github.com/PaddlePaddle/Paddle/issues/53052", "adam adamw",
     adam_corrects_for_the_next_step},
    {"master-is-not-copied-back", "updates the master weights, and not the 16-bit ones", "sgd/*",
     .ops = "sgd", .kernel = master_is_not_copied_back},
    {"unscale-checks-the-last-tensor", "a later finite tensor clears found_infinite",
     "check_finite_and_unscale/*", .ops = "check_finite_and_unscale",
     .kernel = unscale_checks_the_last_tensor},
    {"unscale-checks-the-last-launch", "each launch of 110 tensors clears found_infinite",
     "check_finite_and_unscale/*", .ops = "check_finite_and_unscale",
     .kernel = unscale_checks_the_last_launch},
    {"unscale-checks-the-maximum", "whole vectors are checked by their maximum, which drops NaN",
     "check_finite_and_unscale/*", .ops = "check_finite_and_unscale",
     .kernel = unscale_checks_the_maximum},
    {"adam-rounds-epsilon", "without a master, an epsilon that underflows in float16 is 0",
     "adam/*", NULL, "adam adamw merged_adam", adam_rounds_epsilon, TC_ONLY(TC_FLOAT16)},
    {"rnn-gradient-ignores-lengths", "a gradient of both directions runs through the padding",
     "rnn/lengths*", .ops = "rnn_grad", .kernel = rnn_gradient_ignores_lengths},
    {"list-keeps-later-versions", "a list op in place raises only its first tensor's version",
     "merged_momentum/versions*", "https://github.com/pytorch/pytorch/pull/197502",
     .install = list_keeps_later_versions},
    {0},
};
