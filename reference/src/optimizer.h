/* Rule S9: one update of some weights of a row, and of their state. */
#ifndef TC_OPTIMIZER_H
#define TC_OPTIMIZER_H

#include "array.h"

typedef struct tc_update {
    const tc_table_config *config;
    tc_array *rows;          /* exact where the update reads, and overwritten */
    int64_t weights, state;  /* where each starts in `rows` */
    int32_t count, capacity; /* of the weights that are updated, and that the state is for */
    bool is_embedx;
    int32_t slot;
    const tc_number *g; /* per weight */
    tc_number show;     /* the merged increment */
} tc_update;

tc_number tc_setting_number(float value);

void tc_optimize(tc_math m, const tc_update *update, tc_arena *arena);

#endif
