/* Sharing out tasks whose cost nobody knows beforehand: hot keys and cache misses decide it. */
#ifndef TC_OMP_DEAL_H
#define TC_OMP_DEAL_H

#include "engines/machine.h"

/* Like tc_omp_share, but each member takes short runs of tasks for as long as there are any. */
void tc_omp_deal(int threads, int64_t tasks, tc_omp_worker work, const void *plan);

#endif
