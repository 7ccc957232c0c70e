/* The rules by which optimizers update a stretch of elements, and their settings. */
#ifndef TC_OMP_RULES_H
#define TC_OMP_RULES_H

#include "simd.h"

enum { TC_OMP_MAX_UPDATED = 4 };

/* The same stretch of several tensors, as dense arrays of float32 or float64. */
typedef struct tc_omp_stretch {
    tc_dtype dtype;
    int64_t count;
    void *updated[TC_OMP_MAX_UPDATED];
    const void *read; /* may be updated[0] */
    const void *settings;
} tc_omp_stretch;

typedef void (*tc_omp_rule)(const tc_omp_stretch *stretch);

/* Each reads a gradient, and updates the param and then its state. */
struct tc_omp_optimizers {
    tc_omp_rule sgd; /* whose setting is the rate, a double */
    tc_omp_rule momentum, adagrad, adam;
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

/* Runs the statements with `real` as the type of `dtype`, which is float32 or float64. */
#define TC_OMP_WITH_REAL(dtype, ...)                                                               \
    if ((dtype) == TC_FLOAT32) {                                                                   \
        typedef float real;                                                                        \
        __VA_ARGS__;                                                                               \
    } else {                                                                                       \
        typedef double real;                                                                       \
        __VA_ARGS__;                                                                               \
    }

/* A vectorized loop, with the index i. */
#define TC_OMP_EACH(count) _Pragma("omp simd") for (int64_t i = 0; i < (count); i++)

#endif
