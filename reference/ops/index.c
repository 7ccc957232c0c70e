/* Ops that take or give indices. */
#include "formula.h"

static void nonzero(tc_evaluation *e) {
    const tc_array *condition = tc_operand(e, "condition");
    const tc_type *type = tc_type_of(condition);
    tc_math truth = tc_math_for(TC_BOOL, TC_PROFILE_STANDARD);
    int64_t found = 0;
    for (int64_t i = 0, count = tc_length(condition); i < count; i++) {
        if (!tc_load_as(truth, condition, i).integer)
            continue;
        for (int d = 0; d < type->rank; d++)
            tc_store(e->outputs[0], found * type->rank + d,
                     tc_constant(i / condition->tensor.strides[d] % type->shape[d]));
        found++;
    }
    e->outputs[0]->tensor.type.shape[0] = found;
}

const tc_definition tc_index_definitions[] = {
    {"nonzero", nonzero},
    {0},
};
