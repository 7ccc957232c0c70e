/* The part of a push that changes rows: the gradients of each key are merged, and update its own.
 */
#ifndef TC_OMP_TRAIN_H
#define TC_OMP_TRAIN_H

#include "groups.h"
#include "optimizer.h"
#include "store.h"
#include "table.h"

typedef struct tc_omp_trainer tc_omp_trainer;

/* The ids of all slots of the batch count as one row of positions. */
typedef struct tc_omp_lesson {
    tc_omp_training training;
    const tc_omp_store *store;
    const tc_omp_batch *batch;
    const int64_t *starts;   /* per slot, and one more: its first position */
    const uint32_t *numbers; /* per position: its row; one with TC_OMP_NO_ROW is passed over */
    const uint64_t *picked;  /* per position: 0 if it is in no group, and so alone with its row */
    tc_omp_groups groups;
    int threads;
} tc_omp_lesson;

/* Reads no number yet. The result lives in the arena, and is NULL if there is no memory. */
tc_omp_trainer *tc_omp_new_trainer(const tc_omp_lesson *lesson, tc_arena *arena);
void tc_omp_train(const tc_omp_trainer *trainer);

#endif
