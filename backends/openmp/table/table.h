/* A sparse table in host memory (rules S1 to S13). Its results do not depend on its threads. */
#ifndef TC_OMP_SPARSE_TABLE_H
#define TC_OMP_SPARSE_TABLE_H

#include "engines/machine.h"

typedef struct tc_omp_table tc_omp_table;

typedef struct tc_omp_slot {
    int64_t count;
    const uint64_t *keys;
    int32_t size;
    float *values; /* [count, size]: a pull writes them, and a push only reads */
} tc_omp_slot;

typedef struct tc_omp_batch {
    int32_t slot_count;
    const tc_omp_slot *slots;
    int64_t size; /* the B of rule S5 */
} tc_omp_batch;

/* NULL if there is no memory. `machine` is borrowed. */
tc_omp_table *tc_omp_table_new(const tc_omp_machine *machine, const tc_table_config *config);
void tc_omp_table_free(tc_omp_table *table);

/* Both give TC_INVALID, with a message and no change, for a key that must have a row. */
tc_status tc_omp_pull(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error);
tc_status tc_omp_push(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error);

/* As in tc_tables. */
tc_status tc_omp_import(tc_omp_table *table, int64_t count, const uint64_t *keys, const float *rows,
                        tc_error *error);
int64_t tc_omp_row_count(const tc_omp_table *table);
void tc_omp_export(const tc_omp_table *table, uint64_t *keys, float *rows);
tc_status tc_omp_shrink(tc_omp_table *table, tc_error *error);

#endif
