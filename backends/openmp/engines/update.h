/* Updates in place: one team passes once over a list of tensors, each with its companions. */
#ifndef TC_OMP_UPDATE_H
#define TC_OMP_UPDATE_H

#include "engines.h"

enum { TC_OMP_MAX_UPDATED = 4 };

/* The same stretch of each tensor of a bundle, as dense arrays of float32 or float64. */
typedef struct tc_omp_stretch {
    tc_dtype dtype;
    int64_t count;
    void *updated[TC_OMP_MAX_UPDATED];
    const void *read; /* may be updated[0] */
    const void *settings;
} tc_omp_stretch;

typedef void (*tc_omp_rule)(const tc_omp_stretch *stretch);

/* Row-major tensors of one shape and one work dtype. */
typedef struct tc_omp_bundle {
    const tc_tensor *updated[TC_OMP_MAX_UPDATED]; /* up to the first NULL */
    const tc_tensor *read;                        /* or NULL */
    const tc_tensor *rounded;                     /* NULL, or gets a 16-bit copy of updated[0] */
    const void *settings;                         /* for the rule */
} tc_omp_bundle;

void tc_omp_update(tc_job *job, tc_omp_rule rule, const tc_omp_bundle *bundles, int32_t count);

/* Gives each output the elements of the input that it overwrites, or would in place. An output
 * that is not wanted becomes scratch. */
tc_status tc_omp_start_from_inputs(tc_job *job);

/* A tensor of one float. */
double tc_omp_get_real(tc_job *job, const tc_tensor *tensor);
void tc_omp_set_real(tc_job *job, const tc_tensor *tensor, double value);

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
