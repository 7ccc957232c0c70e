/* A sparse table in host memory (rules S1 to S13). Nothing but the order of an export depends on
 * its threads, and a call that does not give TC_OK changes nothing. */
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

/* Lets the shards of one table change together or not at all. Every pull, push, import and shrink
 * asks once, with the status that it has reached, and changes the table only on TC_OK. */
typedef tc_status (*tc_omp_consent)(tc_status own, tc_error *error);

/* NULL if there is no memory. `machine` is borrowed, and `consent` may be NULL. */
tc_omp_table *tc_omp_table_new(const tc_omp_machine *machine, const tc_table_config *config,
                               tc_omp_consent consent);
void tc_omp_table_free(tc_omp_table *table);

/* Both give TC_INVALID, and name the first key that lacks a row which it must have. */
tc_status tc_omp_pull(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error);
tc_status tc_omp_push(tc_omp_table *table, const tc_omp_batch *batch, tc_error *error);

/* As in tc_tables. */
tc_status tc_omp_import(tc_omp_table *table, int64_t count, const uint64_t *keys, const float *rows,
                        tc_error *error);
int64_t tc_omp_row_count(const tc_omp_table *table);
void tc_omp_export(const tc_omp_table *table, uint64_t *keys, float *rows);
tc_status tc_omp_shrink(tc_omp_table *table, tc_error *error);

#endif
