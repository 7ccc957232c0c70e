/* Updates in place: one team passes once over a list of tensors, each with its companions. */
#ifndef TC_OMP_UPDATE_H
#define TC_OMP_UPDATE_H

#include "engines.h"
#include "simd/rules.h"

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

#endif
