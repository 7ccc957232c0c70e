/* The convolution engine. It unfolds the windows of an image into the columns of a matrix, which
 * makes each of the three tensors of a tc_convolution a matrix product. */
#ifndef TC_OMP_CONVOLVE_H
#define TC_OMP_CONVOLVE_H

#include "engines.h"

#include <tc/windows.h>

typedef enum tc_omp_role { TC_OMP_IMAGE, TC_OMP_FILTER, TC_OMP_FEATURES, TC_OMP_ROLES } tc_omp_role;

/* Computes tensors[unknown] from the other two. All have the shapes that the op gives them. */
tc_status tc_omp_convolve(tc_job *job, const tc_convolution *shape,
                          const tc_tensor *const tensors[TC_OMP_ROLES], tc_omp_role unknown);

#endif
