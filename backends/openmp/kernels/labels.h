/* Hard labels, each of which names one class in its line of a row-major table. */
#ifndef TC_OMP_LABELS_H
#define TC_OMP_LABELS_H

#include "steps.h"

typedef struct tc_omp_labels {
    tc_around table;
    const int64_t *classes;
    int64_t ignored;
    const tc_tensor *counted; /* bool, in the shape of the input `label` */
} tc_omp_labels;

/* Refuses a label that names no class, by the op's rule 5. */
tc_status tc_omp_read_labels(tc_job *job, tc_around table, tc_error_kind refusal,
                             tc_omp_labels *labels);

/* Each line's element at its class, or 0 if it is ignored, as scratch in the shape of `label`. */
tc_status tc_omp_pick(tc_job *job, const tc_omp_labels *labels, const tc_tensor *table,
                      const tc_tensor **picked);
/* The same from one line that stands for all. */
tc_status tc_omp_pick_shared(tc_job *job, const tc_omp_labels *labels, const tc_tensor *line,
                             const tc_tensor **picked);
/* The way back, which leaves the table's other elements alone. */
void tc_omp_place(tc_job *job, const tc_omp_labels *labels, const tc_tensor *table,
                  const tc_tensor *picked);

#endif
