/* Sharing out tasks whose cost nobody knows beforehand: hot keys and cache misses decide it. */
#ifndef TC_OMP_DEAL_H
#define TC_OMP_DEAL_H

#include "engines/machine.h"

/* Like tc_omp_share, but in short runs, and a member that has done its own takes those that others
 * have left. So most tasks go to the same thread in each call, and find their data in its cache. */
void tc_omp_deal(int threads, int64_t tasks, tc_omp_worker work, const void *plan);

#endif
