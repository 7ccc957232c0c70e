/* Dense optimizers. Each is a rule in simd/optimizers.h, and a function that prepares one
 * param for it. What is the same for all elements is worked out there, in float64. */
#include "engines/update.h"
#include "kernels.h"

#include <tc/catalogue.h>

#include <math.h>
#include <string.h>

/* Adds the state and the settings of param number `index` to its bundle. */
typedef void (*preparer)(tc_job *job, int32_t index, tc_omp_bundle *bundle);

static const tc_tensor *output(const tc_job *job, const char *name, int32_t index) {
    return job->outputs[tc_output_index(job->call, name) + index];
}

static double learning_rate(tc_job *job, int32_t index) {
    const tc_input *rates = tc_call_list(job->call, "learning_rate");
    return tc_omp_get_real(job, rates->tensors[rates->count > 1 ? index : 0]);
}

static tc_status optimize(tc_job *job, tc_omp_rule rule, preparer prepare) {
    const tc_input *grads = tc_call_list(job->call, "grad");
    bool has_master = tc_call_int(job->call, "multi_precision");
    tc_omp_bundle *bundles = TC_NEW(job->arena, tc_omp_bundle, grads->count);
    TC_TRY(tc_omp_start_from_inputs(job));
    for (int32_t i = 0; i < grads->count; i++) {
        bundles[i].updated[0] = output(job, has_master ? "master_param_out" : "param_out", i);
        bundles[i].read = grads->tensors[i];
        bundles[i].rounded = has_master ? output(job, "param_out", i) : NULL;
        prepare(job, i, &bundles[i]);
    }
    tc_omp_update(job, rule, bundles, grads->count);
    return TC_OK;
}

/* ---- sgd ---- */

static void prepare_sgd(tc_job *job, int32_t index, tc_omp_bundle *bundle) {
    double rate = learning_rate(job, index);
    bundle->settings = tc_arena_copy(job->arena, &rate, sizeof rate);
}

static tc_status sgd(tc_job *job) {
    return optimize(job, tc_omp_simd_of(job)->optimizers->sgd, prepare_sgd);
}

/* ---- momentum ---- */

static void prepare_momentum(tc_job *job, int32_t index, tc_omp_bundle *bundle) {
    const tc_call *call = job->call;
    const tc_attr *method = tc_call_attr(call, "regularization_method");
    const tc_attr *coeff = tc_call_attr(call, "regularization_coeff");
    tc_omp_momentum_settings s = {learning_rate(job, index), tc_call_real(call, "mu"),
                                  tc_call_real(call, "rescale_grad"),
                                  .nesterov = tc_call_int(call, "use_nesterov")};
    if (method->kind == TC_ATTR_STRING) {
        s.decays = *method->text;
        s.decay = coeff->real;
    } else if (method->count) {
        s.decays = *method->texts[index];
        s.decay = coeff->reals[index];
    }
    bundle->updated[1] = output(job, "velocity_out", index);
    bundle->settings = tc_arena_copy(job->arena, &s, sizeof s);
}

static tc_status momentum(tc_job *job) {
    return optimize(job, tc_omp_simd_of(job)->optimizers->momentum, prepare_momentum);
}

/* ---- adagrad ---- */

static void prepare_adagrad(tc_job *job, int32_t index, tc_omp_bundle *bundle) {
    tc_omp_adagrad_settings s = {learning_rate(job, index), tc_call_real(job->call, "epsilon")};
    bundle->updated[1] = output(job, "moment_out", index);
    bundle->settings = tc_arena_copy(job->arena, &s, sizeof s);
}

static tc_status adagrad(tc_job *job) {
    return optimize(job, tc_omp_simd_of(job)->optimizers->adagrad, prepare_adagrad);
}

/* ---- adam and adamw ---- */

/* Gives the bias correction of this step, and moves the power on to the next. */
static double advance(tc_job *job, const tc_tensor *power, double beta) {
    double so_far = tc_omp_get_real(job, power);
    if (!tc_call_int(job->call, "use_global_beta_pow"))
        tc_omp_set_real(job, power, so_far * beta);
    return 1 - so_far;
}

static void prepare_adam(tc_job *job, int32_t index, tc_omp_bundle *bundle) {
    const tc_call *call = job->call;
    tc_omp_adam_settings s = {tc_call_real(call, "beta1"), tc_call_real(call, "beta2"),
                              learning_rate(job, index), tc_call_real(call, "epsilon"), 1};
    if (strcmp(call->op, "adamw") == 0) {
        s.rate *= tc_call_real(call, "lr_ratio");
        s.kept -= tc_call_int(call, "with_decay") ? s.rate * tc_call_real(call, "coeff") : 0;
    }
    double root = sqrt(advance(job, output(job, "beta2_pow_out", index), s.beta2));
    s.rate *= root / advance(job, output(job, "beta1_pow_out", index), s.beta1);
    s.epsilon *= root;
    bundle->updated[1] = output(job, "moment1_out", index);
    bundle->updated[2] = output(job, "moment2_out", index);
    if (tc_call_int(call, "amsgrad"))
        bundle->updated[3] = output(job, "moment2_max_out", index);
    bundle->settings = tc_arena_copy(job->arena, &s, sizeof s);
}

static tc_status merged_adam(tc_job *job) {
    return optimize(job, tc_omp_simd_of(job)->optimizers->adam, prepare_adam);
}

static tc_status adam(tc_job *job) {
    const tc_tensor *skip = tc_call_tensor(job->call, "skip_update");
    return skip && *(const bool *)tc_data(skip) ? tc_omp_start_from_inputs(job) : merged_adam(job);
}

#define NO_BFLOAT16 (TC_FLOATS & ~TC_ONLY(TC_BFLOAT16))

const tc_kernel tc_omp_optimizer_kernels[] = {
    {"sgd", TC_FLOATS, sgd},
    {"momentum", NO_BFLOAT16, momentum},
    {"merged_momentum", NO_BFLOAT16, momentum},
    {"adagrad", NO_BFLOAT16, adagrad},
    {"adam", TC_FLOATS, adam},
    {"adamw", TC_FLOATS, adam},
    {"merged_adam", TC_FLOATS, merged_adam},
    {0},
};
