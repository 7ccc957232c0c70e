/* Gathers and scatters. All tensors are row-major, and no result depends on the threads. */
#ifndef TC_OMP_ROWS_H
#define TC_OMP_ROWS_H

#include "engines.h"

#include <tc/selection.h>

/* The rows that a call's indices choose: see tc_selection. */
typedef struct tc_omp_rows {
    tc_type indexed, selected;
    tc_around whole;
    int64_t count;
    int64_t *at;
} tc_omp_rows;

/* Refuses an index that is out of range. The result is in scratch, so an output that is written
 * afterwards may be an index. */
tc_status tc_omp_choose_rows(tc_job *job, tc_omp_rows *rows);

/* `part` begins with the chosen rows of each block, in their order. */
void tc_omp_gather(tc_job *job, const tc_omp_rows *rows, const tc_tensor *part,
                   const tc_tensor *whole);
/* The last of several for one row stays. A NULL `part` stands for zeros. */
void tc_omp_scatter(tc_job *job, const tc_omp_rows *rows, const tc_tensor *whole,
                    const tc_tensor *part);
/* Adds in the work dtype, and rounds once. */
tc_status tc_omp_scatter_add(tc_job *job, const tc_omp_rows *rows, const tc_tensor *whole,
                             const tc_tensor *part);

/* Replaces *tensor by a copy in scratch that is broadcast to `type`. */
static inline tc_status tc_omp_spread(tc_job *job, const tc_type *type, const tc_tensor **tensor) {
    const tc_tensor *given = *tensor;
    TC_TRY(tc_job_scratch(job, type, tensor));
    return tc_omp_copy(job, *tensor, given);
}

#endif
