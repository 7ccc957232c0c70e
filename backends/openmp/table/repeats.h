/* A quick sieve for the keys that come more than once. The others need no grouping, and so stay
 * with the thread that has their rows and gradients in its cache. */
#ifndef TC_OMP_REPEATS_H
#define TC_OMP_REPEATS_H

#include "engines/machine.h"

/* Copies the keys that repeat to `picked`, and about a tenth of the others; the rest become 0. All
 * positions of a key are treated alike, whatever the threads. False if there is no memory. */
bool tc_omp_pick_repeats(const uint64_t *keys, int64_t count, int threads, uint64_t *picked);

#endif
