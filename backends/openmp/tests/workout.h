/* A table's life, on batches that are large enough for five threads: it grows, trains, refuses a
 * push, shrinks, and grows again. */
#ifndef TC_OMP_TEST_WORKOUT_H
#define TC_OMP_TEST_WORKOUT_H

#include "kernels/kernels.h"

typedef struct test_subject {
    void *context;
    const tc_tables *tables;
    tc_omp_server pull, push;
} test_subject;

/* A hash of every bit that was pulled or exported. Fails the test if the table misbehaves. */
uint64_t test_workout(test_subject subject, tc_optimizer optimizer);

#endif
