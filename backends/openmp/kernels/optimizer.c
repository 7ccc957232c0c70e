/* Dense optimizers. Each is a rule for a stretch of elements, and a function that prepares one
 * param for it. What is the same for all elements is worked out there, in float64. */
#include "engines/update.h"
#include "kernels.h"

#include <tc/catalogue.h>

#include <string.h>
#include <tgmath.h>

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

static void sgd_rule(const tc_omp_stretch *at) {
    const double *given_rate = at->settings;
    TC_OMP_WITH_REAL(at->dtype, {
        const real rate = (real)*given_rate, *grad = at->read;
        real *param = at->updated[0];
        TC_OMP_EACH(at->count) {
            param[i] -= rate * grad[i];
        }
    })
}

static void prepare_sgd(tc_job *job, int32_t index, tc_omp_bundle *bundle) {
    double rate = learning_rate(job, index);
    bundle->settings = tc_arena_copy(job->arena, &rate, sizeof rate);
}

static tc_status sgd(tc_job *job) {
    return optimize(job, sgd_rule, prepare_sgd);
}

/* ---- momentum ---- */

typedef struct momentum_settings {
    double rate, mu, rescale, decay;
    bool nesterov, decays;
} momentum_settings;

static void momentum_rule(const tc_omp_stretch *at) {
    const momentum_settings *s = at->settings;
    const bool nesterov = s->nesterov, decays = s->decays;
    TC_OMP_WITH_REAL(at->dtype, {
        const real rate = (real)s->rate, mu = (real)s->mu, *grad = at->read;
        const real rescale = (real)s->rescale, decay = (real)s->decay;
        real *param = at->updated[0], *velocity = at->updated[1];
        TC_OMP_EACH(at->count) {
            const real g = rescale * grad[i] + (decays ? decay * param[i] : 0);
            const real v = velocity[i] = mu * velocity[i] + g;
            param[i] -= rate * (nesterov ? g + mu * v : v);
        }
    })
}

static void prepare_momentum(tc_job *job, int32_t index, tc_omp_bundle *bundle) {
    const tc_call *call = job->call;
    const tc_attr *method = tc_call_attr(call, "regularization_method");
    const tc_attr *coeff = tc_call_attr(call, "regularization_coeff");
    momentum_settings s = {learning_rate(job, index), tc_call_real(call, "mu"),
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
    return optimize(job, momentum_rule, prepare_momentum);
}

/* ---- adagrad ---- */

typedef struct adagrad_settings {
    double rate, epsilon;
} adagrad_settings;

static void adagrad_rule(const tc_omp_stretch *at) {
    const adagrad_settings *s = at->settings;
    TC_OMP_WITH_REAL(at->dtype, {
        const real rate = (real)s->rate, epsilon = (real)s->epsilon, *grad = at->read;
        real *param = at->updated[0], *moment = at->updated[1];
        TC_OMP_EACH(at->count) {
            moment[i] += grad[i] * grad[i];
            param[i] -= rate * grad[i] / (sqrt(moment[i]) + epsilon);
        }
    })
}

static void prepare_adagrad(tc_job *job, int32_t index, tc_omp_bundle *bundle) {
    adagrad_settings s = {learning_rate(job, index), tc_call_real(job->call, "epsilon")};
    bundle->updated[1] = output(job, "moment_out", index);
    bundle->settings = tc_arena_copy(job->arena, &s, sizeof s);
}

static tc_status adagrad(tc_job *job) {
    return optimize(job, adagrad_rule, prepare_adagrad);
}

/* ---- adam and adamw ---- */

typedef struct adam_settings {
    double beta1, beta2;
    double rate, epsilon; /* with the bias corrections folded in */
    double kept;          /* the share of param that the decay leaves */
} adam_settings;

/* Without amsgrad, moment2 is its own maximum. */
static void adam_rule(const tc_omp_stretch *at) {
    const adam_settings *s = at->settings;
    TC_OMP_WITH_REAL(at->dtype, {
        const real beta1 = (real)s->beta1, rest1 = (real)(1 - s->beta1);
        const real beta2 = (real)s->beta2, rest2 = (real)(1 - s->beta2);
        const real rate = (real)s->rate, epsilon = (real)s->epsilon, kept = (real)s->kept;
        const real *grad = at->read;
        real *param = at->updated[0], *mean = at->updated[1], *square = at->updated[2];
        real *most = at->updated[3] ? at->updated[3] : square;
        TC_OMP_EACH(at->count) {
            const real g = grad[i];
            const real m = mean[i] = beta1 * mean[i] + rest1 * g;
            const real v = square[i] = beta2 * square[i] + rest2 * g * g;
            const real top = most[i] = most[i] > v ? most[i] : v;
            param[i] = kept * param[i] - rate * (m / (sqrt(top) + epsilon));
        }
    })
}

/* Gives the bias correction of this step, and moves the power on to the next. */
static double advance(tc_job *job, const tc_tensor *power, double beta) {
    double so_far = tc_omp_get_real(job, power);
    if (!tc_call_int(job->call, "use_global_beta_pow"))
        tc_omp_set_real(job, power, so_far * beta);
    return 1 - so_far;
}

static void prepare_adam(tc_job *job, int32_t index, tc_omp_bundle *bundle) {
    const tc_call *call = job->call;
    adam_settings s = {tc_call_real(call, "beta1"), tc_call_real(call, "beta2"),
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
    return optimize(job, adam_rule, prepare_adam);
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
