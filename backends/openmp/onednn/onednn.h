/* Large products and convolutions in oneDNN, which the build may lack. It declines whatever it
 * would do slower or less exactly than the engines, and may by then have written to the result. */
#ifndef TC_OMP_ONEDNN_H
#define TC_OMP_ONEDNN_H

#include "engines/convolve.h"
#include "engines/products.h"

/* ", oneDNN 2.6.3" if the machine uses it, or else "". */
const char *tc_omp_onednn_credit(const tc_omp_machine *machine, tc_arena *arena);

/* False if it declines. */
bool tc_omp_onednn_multiply(const tc_job *job, const tc_omp_products *products);

/* As tc_omp_convolve, on tensors that are not empty. Sets *done unless it declines. */
tc_status tc_omp_onednn_convolve(tc_job *job, const tc_convolution *shape,
                                 const tc_tensor *const tensors[TC_OMP_ROLES], tc_omp_role unknown,
                                 bool *done);

#endif
