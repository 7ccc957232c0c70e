/* Rules S7 to S9 on rows, in float32. */
#ifndef TC_OMP_OPTIMIZER_H
#define TC_OMP_OPTIMIZER_H

#include <tc/sdk.h>

static inline float tc_omp_score(const tc_table_config *config, float show, float click) {
    return config->nonclk_coeff * (show - click) + config->clk_coeff * click;
}

/* What the updates of one push have in common. */
typedef struct tc_omp_training {
    tc_table_config config;
    tc_row_layout layout;
    const float *fresh; /* a new row */
    float scale;        /* the -B of rule S5 */
} tc_omp_training;

/* The `size` columns of a slot, not scaled. */
typedef struct tc_omp_gradient {
    const float *values;
    int32_t size, slot;
} tc_omp_gradient;

typedef struct tc_omp_update {
    float *row;               /* in a store */
    tc_omp_gradient gradient; /* merged */
} tc_omp_update;

/* The rows are distinct. */
void tc_omp_update_rows(const tc_omp_training *training, int count, const tc_omp_update *updates);

#endif
