/* The arithmetic of the dense optimizers. */
#ifndef TC_OMP_OPTIMIZERS_H
#define TC_OMP_OPTIMIZERS_H

#include "updating.h"

static void sgd_rule(const tc_omp_stretch *stretch) {
    const double rate = *(const double *)stretch->settings;
    ON_STRETCH(UPDATE(0, OLD(0) - (real)rate * READ()))
}

static void momentum_rule(const tc_omp_stretch *stretch) {
    const tc_omp_momentum_settings s = *(const tc_omp_momentum_settings *)stretch->settings;
    ON_STRETCH({
        const reals param = OLD(0);
        const reals g = (real)s.rescale * READ() + (s.decays ? (real)s.decay * param : (reals){0});
        const reals velocity = (real)s.mu * OLD(1) + g;
        UPDATE(1, velocity);
        UPDATE(0, param - (real)s.rate * (s.nesterov ? g + (real)s.mu * velocity : velocity));
    })
}

static void adagrad_rule(const tc_omp_stretch *stretch) {
    const tc_omp_adagrad_settings s = *(const tc_omp_adagrad_settings *)stretch->settings;
    ON_STRETCH({
        const reals g = READ(), moment = OLD(1) + g * g;
        UPDATE(1, moment);
        UPDATE(0, OLD(0) - (real)s.rate * g / (vector_sqrt(moment) + (real)s.epsilon));
    })
}

static void adam_rule(const tc_omp_stretch *stretch) {
    const tc_omp_adam_settings s = *(const tc_omp_adam_settings *)stretch->settings;
    const bool amsgrad = stretch->updated[3].data;
    ON_STRETCH({
        const reals g = READ(), param = OLD(0);
        const reals mean = (real)s.beta1 * OLD(1) + (real)(1 - s.beta1) * g;
        const reals square = (real)s.beta2 * OLD(2) + (real)(1 - s.beta2) * g * g;
        reals top = square;
        if (amsgrad) {
            const reals before = OLD(3);
            top = vector_if(before > square, before, square);
            UPDATE(3, top);
        }
        UPDATE(1, mean);
        UPDATE(2, square);
        const reals step = mean / (vector_sqrt(top) + (real)s.epsilon);
        UPDATE(0, (real)s.kept * param - (real)s.rate * step);
    })
}

static void unscale_rule(const tc_omp_stretch *stretch) {
    const tc_omp_unscale_settings s = *(const tc_omp_unscale_settings *)stretch->settings;
    float_bits infinite = {0};
    ON_STRETCH({
        const reals x = OLD(0);
        infinite |= (float_bits)(x * 0 != 0);
        UPDATE(0, x * (real)s.inverse);
    })
    for (int lane = 0; lane < LANES; lane++)
        if (infinite[lane])
            atomic_store_explicit(s.found, true, memory_order_relaxed);
}

static const struct tc_omp_optimizers optimizers = {sgd_rule, momentum_rule, adagrad_rule,
                                                    adam_rule, unscale_rule};

#endif
