/* Ops that take or give indices. */
#include "shapes.h"

static tc_status infer_nonzero(tc_inference *inference) {
    const tc_type *condition = tc_first_type(inference);
    if (condition->rank == 0)
        return tc_refuse(inference, 2, "the condition is 0-D");
    tc_type out = {TC_INT64, 2, {TC_UNKNOWN_DIM, condition->rank}};
    for (int d = 0; d < condition->rank; d++)
        if (condition->shape[d] == 0)
            out.shape[0] = 0;
    return tc_yield(inference, &out);
}

const tc_op tc_index_ops[] = {
    {
        .name = "nonzero",
        .inputs = {{"condition", TC_NO_GRAD}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_NO_SCALARS,
        .infer = infer_nonzero,
        .rules = {"out is int64 [n, rank]: the coordinates, in row-major order, of the n elements "
                  "that are true when cast to bool. Inference leaves n unknown, unless the "
                  "condition is empty.",
                  "A 0-D condition is refused."},
    },
    {0},
};
