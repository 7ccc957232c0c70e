/* The arithmetic of the dense optimizers. */
#ifndef TC_OMP_OPTIMIZERS_H
#define TC_OMP_OPTIMIZERS_H

#include "rules.h"
#include "unary.h"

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

static void momentum_rule(const tc_omp_stretch *at) {
    const tc_omp_momentum_settings *s = at->settings;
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

static void adagrad_rule(const tc_omp_stretch *at) {
    const tc_omp_adagrad_settings *s = at->settings;
    TC_OMP_WITH_REAL(at->dtype, {
        const real rate = (real)s->rate, epsilon = (real)s->epsilon, *grad = at->read;
        real *param = at->updated[0], *moment = at->updated[1];
        TC_OMP_EACH(at->count) {
            moment[i] += grad[i] * grad[i];
            param[i] -= rate * grad[i] / (IN_ITS_WIDTH(sqrt, moment[i]) + epsilon);
        }
    })
}

static void adam_rule(const tc_omp_stretch *at) {
    const tc_omp_adam_settings *s = at->settings;
    TC_OMP_WITH_REAL(at->dtype, {
        const real beta1 = (real)s->beta1, rest1 = (real)(1 - s->beta1);
        const real beta2 = (real)s->beta2, rest2 = (real)(1 - s->beta2);
        const real rate = (real)s->rate, epsilon = (real)s->epsilon, kept = (real)s->kept;
        const real *grad = at->read;
        real *param = at->updated[0], *mean = at->updated[1], *square = at->updated[2];
        real *most = at->updated[3]; /* only with amsgrad */
        TC_OMP_EACH(at->count) {
            const real g = grad[i], p = param[i];
            const real m = beta1 * mean[i] + rest1 * g, v = beta2 * square[i] + rest2 * g * g;
            real top = v;
            if (most)
                top = most[i] = most[i] > v ? most[i] : v;
            mean[i] = m;
            square[i] = v;
            param[i] = kept * p - rate * (m / (IN_ITS_WIDTH(sqrt, top) + epsilon));
        }
    })
}

static const struct tc_omp_optimizers optimizers = {sgd_rule, momentum_rule, adagrad_rule,
                                                    adam_rule};

#endif
