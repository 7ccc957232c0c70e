/* The contents of a sparse table, as the reference takes them (rules S1 to S13). They are the
 * `state` of the tc_table in a call that it evaluates, and never change: a step makes new ones. */
#ifndef TC_ROWS_H
#define TC_ROWS_H

#include <tc/reference.h>
#include <tc/table.h>

/* What the last step has left open about a row. */
enum {
    TC_EMBEDX_DRAWN = 1 << 0,   /* embedx may have been created; surely, unless the next is set */
    TC_EMBEDX_PENDING = 1 << 1, /* or it may not have been */
    TC_MAY_BE_GONE = 1 << 2,
};

typedef struct tc_rows {
    int64_t count;
    uint64_t *keys;  /* ascending */
    tc_array *array; /* float32 [count, width] */
    uint8_t *open;   /* per row, or NULL */
    /* NULL, or the rows that those with TC_EMBEDX_PENDING have if embedx was not created. */
    tc_array *otherwise;
} tc_rows;

/* Exact rows that borrow `keys` and `data`. */
tc_rows *tc_rows_of(const tc_table_config *config, int64_t count, uint64_t *keys, float *data,
                    tc_arena *arena);
/* The position of a key, or -1. */
int64_t tc_find_row(const tc_rows *rows, uint64_t key);

/* Each of these gives NULL past this limit, or if memory runs out. */
#define TC_MAX_TABLE_ELEMENTS (INT64_C(1) << 28)
#define TC_TABLE_TOO_LARGE "there is no room for the table: the limit is 2^28 elements"

/* Rule S11. `keys` ascend, and are distinct and not 0. `data` may be NULL. */
tc_rows *tc_import_rows(const tc_table *table, int64_t count, const uint64_t *keys,
                        const float *data, tc_arena *arena);
/* Rule S12. */
tc_rows *tc_shrink_rows(const tc_table *table, tc_settings settings, tc_arena *arena);

/* ---- The verdict ---- */

typedef enum tc_row_fault {
    TC_ROWS_AGREE,
    TC_ROW_MISSING,
    TC_ROW_UNEXPECTED,
    TC_ROW_WRONG,
    TC_NOT_UNIFORM
} tc_row_fault;

typedef struct tc_row_comparison {
    tc_row_fault fault;
    uint64_t key;           /* of the first row at fault */
    tc_array *allowed;      /* TC_ROW_WRONG: float32 [width], what that row may hold */
    const float *actual;    /* and what it does */
    bool is_drawn;          /* its embedx has just been created */
    tc_comparison elements; /* `worst` is in that row; the counts are of all rows */
    int64_t drawn;          /* TC_NOT_UNIFORM: how many elements, */
    double distance, limit; /* and how far their distribution is from the uniform one */
} tc_row_comparison;

/* `poison` is as in tc_compare. */
tc_row_comparison tc_compare_rows(const tc_table_config *config, const tc_rows *expected,
                                  const tc_rows *actual, const void *poison, tc_arena *arena);

#endif
