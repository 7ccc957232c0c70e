/* The rules by which optimizers update a stretch of elements, and their settings. */
#ifndef TC_OMP_RULES_H
#define TC_OMP_RULES_H

#include "simd.h"

#include <stdatomic.h>

enum { TC_OMP_MAX_UPDATED = 4 };

typedef struct tc_omp_array {
    tc_dtype dtype;
    void *data; /* NULL if there is none */
} tc_omp_array;

/* The same stretch of the tensors of a tc_omp_bundle. */
typedef struct tc_omp_stretch {
    int64_t count;
    tc_omp_array updated[TC_OMP_MAX_UPDATED];
    tc_omp_array read; /* may be the param */
    tc_omp_array rounded;
    const void *settings;
    bool far;
} tc_omp_stretch;

typedef void (*tc_omp_rule)(const tc_omp_stretch *stretch);

/* Each reads a gradient, and updates the param and then its state. */
struct tc_omp_optimizers {
    tc_omp_rule sgd; /* whose setting is the rate, a double */
    tc_omp_rule momentum, adagrad, adam;
    tc_omp_rule unscale; /* updates a gradient, and reads nothing else */
};

typedef struct tc_omp_momentum_settings {
    double rate, mu, rescale, decay;
    bool nesterov, decays;
} tc_omp_momentum_settings;

typedef struct tc_omp_adagrad_settings {
    double rate, epsilon;
} tc_omp_adagrad_settings;

typedef struct tc_omp_adam_settings {
    double beta1, beta2;
    double rate, epsilon; /* with the bias corrections folded in */
    double kept;          /* the share of param that the decay leaves */
} tc_omp_adam_settings;

typedef struct tc_omp_unscale_settings {
    double inverse;
    atomic_bool *found; /* is set by an Inf or a NaN */
} tc_omp_unscale_settings;

#endif
