/* The list of all quirks. */
#include "quirk.h"

const char *const tc_quirk_kind_names[] = {"fault", "variant"};

const tc_quirk *tc_quirk_at(tc_quirk_kind kind, size_t index) {
    static const tc_quirk *const tables[TC_QUIRK_KINDS][6] = {
        {tc_movement_faults, tc_number_faults, tc_undeclared_relaxations, tc_graph_faults,
         tc_table_faults},
        {tc_rounding_variants, tc_relaxed_variants}};
    for (const tc_quirk *const *table = tables[kind]; *table; table++)
        for (const tc_quirk *quirk = *table; quirk->name; quirk++)
            if (index-- == 0)
                return quirk;
    return NULL;
}
