/* The positions of equal keys, gathered in parallel. Each thread takes the keys that hash to it,
 * and a key's positions come in rising order, so no sum over them depends on the threads. */
#ifndef TC_OMP_GROUPS_H
#define TC_OMP_GROUPS_H

#include "engines/machine.h"

typedef struct tc_omp_groups {
    int64_t count;
    uint64_t *keys;  /* per group */
    int32_t *starts; /* count + 1: where each group begins in `positions` */
    int32_t *positions;
} tc_omp_groups;

/* Positions that hold `ignored` are in no group. */
tc_status tc_omp_group(const uint64_t *keys, int64_t count, uint64_t ignored, int threads,
                       tc_arena *arena, tc_omp_groups *groups, tc_error *error);

#endif
