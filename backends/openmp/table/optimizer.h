/* Rules S7 to S9 on one row, in float32. */
#ifndef TC_OMP_OPTIMIZER_H
#define TC_OMP_OPTIMIZER_H

#include <tc/sdk.h>

static inline float tc_omp_score(const tc_table_config *config, float show, float click) {
    return config->nonclk_coeff * (show - click) + config->clk_coeff * click;
}

/* `merged` is a slot's `size` columns, merged and scaled; it is overwritten. `fresh` is a new row.
 */
void tc_omp_update_row(const tc_table_config *config, tc_row_layout layout, const float *fresh,
                       uint64_t key, int32_t slot, float *merged, int32_t size, float *row);

#endif
