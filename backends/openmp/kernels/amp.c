/* Loss scaling, for training in mixed precision. */
#include "engines/update.h"
#include "kernels.h"

#include <math.h>

static tc_status check_finite_and_unscale(tc_job *job) {
    int32_t count = tc_call_list(job->call, "x")->count;
    atomic_bool found = false;
    tc_omp_unscale_settings settings = {
        1 / tc_omp_get_real(job, tc_call_tensor(job->call, "scale")), &found};
    tc_omp_bundle *bundles = TC_NEW(job->arena, tc_omp_bundle, count);
    TC_TRY(tc_omp_start_from_inputs(job));
    for (int32_t i = 0; i < count; i++)
        bundles[i] = (tc_omp_bundle){{job->outputs[i]}, .settings = &settings};
    tc_omp_update(job, tc_omp_simd_of(job)->optimizers->unscale, bundles, count);
    *(bool *)tc_data(tc_job_result(job, "found_infinite")) = found;
    return TC_OK;
}

static void change_scale(tc_job *job, bool found) {
    const tc_tensor *scale = tc_job_result(job, "loss_scaling");
    double before = tc_omp_get_real(job, scale);
    double after = before * tc_call_real(job->call, found ? "decr_ratio" : "incr_ratio");
    tc_omp_set_real(job, scale, found && after < 1 ? 1 : after);
    if (!found && !isfinite(tc_omp_get_real(job, scale)))
        tc_omp_set_real(job, scale, before);
}

static tc_status update_loss_scaling(tc_job *job) {
    const tc_call *call = job->call;
    bool found = *(const bool *)tc_data(tc_call_tensor(call, "found_infinite"));
    TC_TRY(tc_omp_start_from_inputs(job));
    for (int32_t i = 0; found && i < tc_call_list(call, "x")->count; i++)
        tc_omp_clear(job, job->outputs[i]);
    if (tc_call_int(call, "stop_update"))
        return TC_OK;
    int32_t *good = tc_data(tc_job_result(job, "out_good_steps"));
    int32_t *bad = tc_data(tc_job_result(job, "out_bad_steps"));
    int32_t *rising = found ? bad : good;
    *(found ? good : bad) = 0;
    *rising = (int32_t)((uint32_t)*rising + 1);
    if (*rising == tc_call_int(call, found ? "decr_every_n_nan_or_inf" : "incr_every_n_steps")) {
        *rising = 0;
        change_scale(job, found);
    }
    return TC_OK;
}

const tc_kernel tc_omp_amp_kernels[] = {
    {"check_finite_and_unscale", TC_FLOATS, check_finite_and_unscale},
    {"update_loss_scaling", TC_FLOATS, update_loss_scaling},
    {0},
};
