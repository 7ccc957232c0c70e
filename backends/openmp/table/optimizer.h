/* Rules S7 to S9 on one row, in float32. */
#ifndef TC_OMP_OPTIMIZER_H
#define TC_OMP_OPTIMIZER_H

#include <tc/sdk.h>

static inline float tc_omp_score(const tc_table_config *config, float show, float click) {
    return config->nonclk_coeff * (show - click) + config->clk_coeff * click;
}

/* What the updates of one push have in common, on one thread. */
typedef struct tc_omp_training {
    const tc_table_config *config;
    tc_row_layout layout;
    const float *fresh; /* a new row */
    float scale;        /* the -B of rule S5 */
    float *steps;       /* room for embedx */
} tc_omp_training;

/* `merged` is a slot's `size` columns, merged but not scaled. */
void tc_omp_update_row(const tc_omp_training *training, uint64_t key, int32_t slot,
                       const float *merged, int32_t size, float *row);

#endif
