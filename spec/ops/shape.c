/* Ops that give the same elements another shape. */
#include "shapes.h"

/* A shape's size with its zeros and unknowns counted apart. */
typedef struct volume {
    int64_t product;
    int zeros, unknowns;
} volume;

static volume volume_of(const tc_type *type) {
    volume result = {.product = 1};
    for (int d = 0; d < type->rank; d++) {
        result.zeros += type->shape[d] == 0;
        result.unknowns += type->shape[d] == TC_UNKNOWN_DIM;
        result.product *= type->shape[d] > 0 ? type->shape[d] : 1;
    }
    return result;
}

/* Reads `shape` into out, and gives the position of its -1, or -1. */
static tc_status read_shape(tc_inference *inference, tc_type *out, int *open) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *shape = tc_call_attr(inference->call, "shape");
    volume from = volume_of(x);
    TC_TRY(tc_unknown_type(inference, x->dtype, shape->count, out));
    *open = -1;
    for (int d = 0; d < out->rank; d++) {
        int64_t dim = shape->ints[d];
        if (!tc_attr_entry_is_known(shape, d))
            continue;
        if (dim < -1 || (dim == -1 && *open >= 0))
            return tc_refuse(inference, 2, "entry %d is %" PRId64 ", and only one may be -1", d,
                             dim);
        if (dim == 0 && !from.zeros && d >= x->rank && !from.unknowns)
            return tc_refuse(inference, 3, "entry %d is 0, but x has no such dimension", d);
        *open = dim == -1 ? d : *open;
        out->shape[d] = dim == 0 && !from.zeros && d < x->rank ? x->shape[d] : dim;
    }
    return TC_OK;
}

static tc_status infer_reshape(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    tc_type out;
    int open;
    TC_TRY(read_shape(inference, &out, &open));
    if (!tc_type_is_within_limits(&out))
        return tc_yield(inference, &out);
    volume from = volume_of(x);
    volume to = volume_of(&out);
    if (from.unknowns || to.unknowns > (open >= 0))
        return tc_yield(inference, &out);

    bool fits;
    if (open < 0) {
        fits = from.zeros || to.zeros ? from.zeros && to.zeros : from.product == to.product;
    } else if (from.zeros && !to.zeros) {
        fits = true;
        out.shape[open] = 0;
    } else {
        fits = from.zeros == to.zeros && from.product % to.product == 0;
        out.shape[open] = fits ? from.product / to.product : TC_UNKNOWN_DIM;
    }
    if (!fits)
        return tc_refuse(inference, from.zeros ? 5 : 4, "%s cannot become %s",
                         tc_show(inference, x), tc_show(inference, &out));
    return tc_yield(inference, &out);
}

static tc_status permute(tc_inference *inference, bool inverse) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *perm = tc_call_attr(inference->call, "perm");
    if (perm->count != x->rank)
        return tc_refuse(inference, 2, "perm has %d entries for rank %d", perm->count, x->rank);
    tc_type out = *x;
    bool taken[TC_MAX_RANK] = {0};
    for (int d = 0; d < x->rank; d++) {
        TC_TRY(tc_check_axis(inference, 2, perm->ints[d], x->rank));
        int axis = tc_axis(perm->ints[d], x->rank);
        if (taken[axis])
            return tc_refuse(inference, 2, "perm names axis %d twice", axis);
        taken[axis] = true;
        out.shape[inverse ? axis : d] = x->shape[inverse ? d : axis];
    }
    return tc_yield(inference, &out);
}

static tc_status infer_transpose(tc_inference *inference) {
    return permute(inference, false);
}

static tc_status infer_transpose_grad(tc_inference *inference) {
    return permute(inference, true);
}

const tc_op tc_shape_ops[] = {
    {
        .name = "reshape",
        .inputs = {{"x"}},
        .attrs = {{"shape", TC_ATTR_INTS, TC_REQUIRED | TC_AS_TENSOR}},
        .outputs = {{"out", .view = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_reshape,
        .vjp = {"reshape_grad",
                {{"x", TC_META}, {"out_grad"}},
                .rule = 6,
                .second = tc_second_of_linear},
        .rules = {"out has the elements of x in the same row-major order, in the shape `shape`.",
                  "At most one entry is -1, and no other is negative.",
                  "If x has elements, an entry 0 copies the dimension of x at that position, "
                  "which must exist.",
                  "out has as many elements as x. A -1 takes the length that makes it so.",
                  "If x is empty, so is out, and an entry 0 means 0. A -1 among no zeros is 0. "
                  "Otherwise `shape` has as many zeros as x, and the -1 makes the products of the "
                  "other dimensions equal.",
                  "x_grad is out_grad in the shape of x."},
    },
    {
        .name = "transpose",
        .inputs = {{"x"}},
        .attrs = {{"perm", TC_ATTR_INTS, TC_REQUIRED | TC_AXIS}},
        .outputs = {{"out", .view = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_transpose,
        .vjp = {"transpose_grad",
                {{"out_grad"}},
                .rule = 3,
                .infer = infer_transpose_grad,
                .second = tc_second_of_linear},
        .rules = {"Axis i of out is axis perm[i] of x.",
                  "`perm` names each axis of x once, by a number in [-rank, rank).",
                  "Axis perm[i] of x_grad is axis i of out_grad."},
    },
    {0},
};
