/* Finds the elements that are true when cast to bool. Blocks are counted, and then each writes its
 * coordinates after those of the blocks before it. */
#ifndef TC_OMP_HITS_H
#define TC_OMP_HITS_H

#include "engines.h"

typedef struct tc_omp_hits {
    tc_type type; /* the shape that coordinates refer to; any with as many elements will do */
    int64_t count;
    const uint8_t *flags;
    int64_t elements;
    int64_t *found; /* per block: its count, and then the count before it */
    int64_t *out;
} tc_omp_hits;

tc_status tc_omp_count_hits(tc_job *job, const tc_tensor *condition, tc_omp_hits *hits);
/* `out` has room for the coordinates of them all. */
void tc_omp_write_hits(tc_job *job, tc_omp_hits hits, const tc_tensor *out);

#endif
