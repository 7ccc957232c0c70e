/* Ops that make a tensor from attributes alone. */
#include "shapes.h"

static tc_status infer_full(tc_inference *inference) {
    const tc_attr *shape = tc_call_attr(inference->call, "shape");
    tc_type out;
    TC_TRY(tc_unknown_type(inference, tc_call_dtype(inference->call), shape->count, &out));
    for (int d = 0; d < out.rank; d++) {
        if (!tc_attr_entry_is_known(shape, d))
            continue;
        if (shape->ints[d] < 0)
            return tc_refuse(inference, 2, "dimension %d is %" PRId64, d, shape->ints[d]);
        out.shape[d] = shape->ints[d];
    }
    return tc_yield(inference, &out);
}

const tc_op tc_creation_ops[] = {
    {
        .name = "full",
        .attrs = {{"shape", TC_ATTR_INTS, TC_REQUIRED | TC_AS_TENSOR},
                  {"value", TC_ATTR_COMPLEX, TC_REQUIRED | TC_SCALAR},
                  {"dtype", TC_ATTR_DTYPE, 0, TC_FLOAT32}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_full,
        .rules = {"Every element of out is `value`, cast to `dtype` from the bool, int64, float64 "
                  "or complex128 that it is given as.",
                  "No entry of `shape` is negative."},
    },
    {0},
};
