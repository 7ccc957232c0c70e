/* Ops that take or give indices. */
#include "formula.h"

static void nonzero(tc_evaluation *e) {
    const tc_array *condition = tc_operand(e, "condition");
    const tc_type *type = tc_type_of(condition);
    tc_math truth = tc_math_for(TC_BOOL, TC_PROFILE_STANDARD);
    int64_t count = tc_length(condition);
    int64_t found = 0;
    for (int64_t i = 0; i < count; i++)
        found += tc_load_as(truth, condition, i).integer != 0;
    tc_array *out = tc_resize_output(e, 0, &(tc_type){TC_INT64, 2, {found, type->rank}});
    for (int64_t i = 0, at = 0; out && i < count; i++)
        for (int d = 0; d < type->rank && tc_load_as(truth, condition, i).integer; d++)
            tc_store(out, at++, tc_constant(i / condition->tensor.strides[d] % type->shape[d]));
}

const tc_definition tc_index_definitions[] = {
    {"nonzero", nonzero},
    {0},
};
