/* The list of all quirks. */
#include "quirk.h"

const char *const tc_quirk_kind_names[] = {"fault", "variant"};

const tc_quirk *tc_quirk_at(tc_quirk_kind kind, size_t index) {
    static const tc_quirk *const tables[TC_QUIRK_KINDS][16] = {
        {tc_movement_faults, tc_number_faults, tc_undeclared_relaxations, tc_graph_faults,
         tc_table_faults, tc_functions_faults, tc_integers_faults, tc_layout_faults,
         tc_indices_faults, tc_order_faults, tc_windows_faults, tc_norms_faults,
         tc_optimizers_faults, tc_random_faults, tc_vision_faults},
        {tc_rounding_variants, tc_relaxed_variants, tc_order_variants}};
    for (const tc_quirk *const *table = tables[kind]; *table; table++)
        for (const tc_quirk *quirk = *table; quirk->name; quirk++)
            if (index-- == 0)
                return quirk;
    return NULL;
}
