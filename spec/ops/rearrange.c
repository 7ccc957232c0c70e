/* Ops that repeat, reorder or frame a tensor's elements. */
#include "shapes.h"

/* Stands for any length that rule T1 does not allow, and is safe to add to. */
#define TOO_LONG (TC_MAX_ELEMENTS + 1)

static int64_t capped(int64_t length) {
    return length < TOO_LONG ? length : TOO_LONG;
}

/* ---- The same elements in another shape ---- */

/* A 0-D x counts as having one axis. */
static int nominal_rank(const tc_type *x) {
    return x->rank ? x->rank : 1;
}

static tc_status infer_squeeze(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *axis = tc_call_attr(inference->call, "axis");
    tc_type out = {x->dtype};
    if (!tc_attr_is_known(axis)) {
        int rank = axis->count < x->rank ? x->rank - axis->count : 0;
        TC_TRY(tc_unknown_type(inference, x->dtype, rank, &out));
        return tc_yield(inference, &out);
    }
    bool named[TC_MAX_RANK] = {0};
    for (int32_t i = 0; i < axis->count; i++) {
        TC_TRY(tc_check_axis(inference, 2, axis->ints[i], nominal_rank(x)));
        named[tc_axis(axis->ints[i], x->rank)] = true;
    }
    for (int d = 0; d < x->rank; d++) {
        bool goes = x->shape[d] == 1 ? named[d] || axis->count == 0
                                     : named[d] && x->shape[d] == TC_UNKNOWN_DIM;
        if (!goes)
            out.shape[out.rank++] = x->shape[d];
    }
    return tc_yield(inference, &out);
}

static tc_status infer_unsqueeze(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *axis = tc_call_attr(inference->call, "axis");
    tc_type out;
    TC_TRY(tc_unknown_type(inference, x->dtype, x->rank + axis->count, &out));
    if (!tc_attr_is_known(axis))
        return tc_yield(inference, &out);
    out = *x;
    for (int32_t i = 0; i < axis->count; i++) {
        TC_TRY(tc_check_axis(inference, 2, axis->ints[i], ++out.rank));
        int at = tc_axis(axis->ints[i], out.rank);
        for (int d = out.rank - 1; d > at; d--)
            out.shape[d] = out.shape[d - 1];
        out.shape[at] = 1;
    }
    return tc_yield(inference, &out);
}

/* Either may be unknown. */
static int64_t product_of(int64_t a, int64_t b) {
    if (a == 0 || b == 0)
        return 0;
    if (a == TC_UNKNOWN_DIM || b == TC_UNKNOWN_DIM)
        return TC_UNKNOWN_DIM;
    return a > TOO_LONG / b ? TOO_LONG : a * b;
}

static tc_status infer_flatten(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    int64_t start = tc_call_int(inference->call, "start_axis");
    int64_t stop = tc_call_int(inference->call, "stop_axis");
    TC_TRY(tc_check_axis(inference, 2, start, nominal_rank(x)));
    TC_TRY(tc_check_axis(inference, 2, stop, nominal_rank(x)));
    int first = tc_axis(start, x->rank);
    int last = tc_axis(stop, x->rank);
    if (first > last)
        return tc_refuse(inference, 2, "the start, axis %d, comes after axis %d", first, last);
    tc_type out = {x->dtype, nominal_rank(x) - (last - first)};
    out.shape[first] = 1;
    for (int d = 0; d < x->rank; d++) {
        if (d < first || d > last)
            out.shape[d < first ? d : d - (last - first)] = x->shape[d];
        else
            out.shape[first] = product_of(out.shape[first], x->shape[d]);
    }
    return tc_yield(inference, &out);
}

/* ---- Repetition ---- */

/* Rule 2 of expand and expand_as. */
static tc_status check_broadcast(tc_inference *inference, const tc_type *x, const tc_type *out) {
    bool fits = x->rank <= out->rank;
    for (int back = 1; fits && back <= x->rank; back++) {
        int64_t dim = x->shape[x->rank - back];
        fits = dim == 1 || tc_merge_dim(&dim, out->shape[out->rank - back]);
    }
    return fits ? TC_OK
                : tc_refuse(inference, 2, "%s cannot be expanded to %s", tc_show(inference, x),
                            tc_show(inference, out));
}

static tc_status infer_expand(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *shape = tc_call_attr(inference->call, "shape");
    tc_type out;
    TC_TRY(tc_unknown_type(inference, x->dtype, shape->count, &out));
    for (int d = 0, own = x->rank - out.rank; d < out.rank; d++, own++) {
        if (!tc_attr_entry_is_known(shape, d))
            continue;
        if (shape->ints[d] < (own < 0 ? 0 : -1))
            return tc_refuse(inference, 3, "entry %d is %" PRId64, d, shape->ints[d]);
        out.shape[d] = shape->ints[d] == -1 ? x->shape[own] : shape->ints[d];
    }
    TC_TRY(check_broadcast(inference, x, &out));
    return tc_yield(inference, &out);
}

static tc_status infer_expand_as(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_tensor *y = tc_call_tensor(inference->call, "y");
    const tc_attr *target = tc_call_attr(inference->call, "target_shape");
    tc_type out;
    TC_TRY(tc_unknown_type(inference, x->dtype, y ? y->type.rank : target->count, &out));
    bool is_defined = target->count == out.rank;
    for (int d = 0; is_defined && d < out.rank; d++) {
        out.shape[d] = y ? y->type.shape[d] : TC_UNKNOWN_DIM;
        is_defined =
            target->ints[d] >= (y ? -1 : 0) && tc_merge_dim(&out.shape[d], target->ints[d]);
    }
    if (!is_defined)
        return tc_unsupported(inference->error,
                              "the spec does not define expand_as for this target_shape, which %s",
                              y ? "is not the shape of y" : "has a negative entry");
    TC_TRY(check_broadcast(inference, x, &out));
    return tc_yield(inference, &out);
}

/* It lacks y, so out_grad tells the shape. */
static tc_status infer_expand_as_grad(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_type *g = &tc_call_tensor(inference->call, "out_grad")->type;
    if (g->dtype != x->dtype)
        return tc_fail(inference->error, "its inputs differ in dtype");
    TC_TRY(check_broadcast(inference, x, g));
    return tc_yield(inference, x);
}

static tc_status infer_tile(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *times = tc_call_attr(inference->call, "repeat_times");
    tc_type out;
    TC_TRY(tc_unknown_type(inference, x->dtype, x->rank > times->count ? x->rank : times->count,
                           &out));
    for (int back = 1; back <= out.rank; back++) {
        int32_t entry = times->count - back;
        int64_t count = entry < 0 ? 1 : times->ints[entry];
        if (entry >= 0 && !tc_attr_entry_is_known(times, entry))
            count = TC_UNKNOWN_DIM;
        else if (count < 0)
            return tc_refuse(inference, 2, "entry %d is %" PRId64, entry, count);
        out.shape[out.rank - back] =
            product_of(back <= x->rank ? x->shape[x->rank - back] : 1, count);
    }
    return tc_yield(inference, &out);
}

static tc_status infer_meshgrid(tc_inference *inference) {
    const tc_input *inputs = tc_call_list(inference->call, "inputs");
    tc_type out;
    if (inputs->count == 0)
        return tc_refuse(inference, 2, "there are no inputs");
    TC_TRY(tc_unknown_type(inference, tc_call_dtype(inference->call), inputs->count, &out));
    for (int d = 0; d < out.rank; d++) {
        const tc_type *input = &inputs->tensors[d]->type;
        if (input->rank > 1 || input->dtype != out.dtype)
            return tc_refuse(inference, 2, "input %d is %s, and no vector of %s", d,
                             tc_show(inference, input), tc_dtype_name(out.dtype));
        out.shape[d] = input->rank ? input->shape[0] : 1;
    }
    return tc_yield_many(inference, &out, out.rank);
}

/* ---- Reordering and framing ---- */

static tc_status infer_flip(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *axis = tc_call_attr(inference->call, "axis");
    bool named[TC_MAX_RANK] = {0};
    for (int32_t i = 0; i < axis->count; i++) {
        TC_TRY(tc_check_axis(inference, 2, axis->ints[i], x->rank));
        int d = tc_axis(axis->ints[i], x->rank);
        if (named[d])
            return tc_refuse(inference, 2, "axis %d is named twice", d);
        named[d] = true;
    }
    return tc_yield(inference, x);
}

static tc_status infer_roll(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_attr *axis = tc_call_attr(inference->call, "axis");
    int32_t shifts = tc_call_attr(inference->call, "shifts")->count;
    if (shifts != (axis->count ? axis->count : 1))
        return tc_refuse(inference, 3, "there are %d shifts for %d axes", shifts, axis->count);
    for (int32_t i = 0; i < axis->count; i++)
        TC_TRY(tc_check_axis(inference, 3, axis->ints[i], x->rank));
    return tc_yield(inference, x);
}

static tc_status infer_pad(tc_inference *inference) {
    tc_type out = *tc_first_type(inference);
    const tc_attr *paddings = tc_call_attr(inference->call, "paddings");
    if (paddings->count != 2 * out.rank)
        return tc_refuse(inference, 2, "there are %d paddings for rank %d", paddings->count,
                         out.rank);
    for (int32_t i = 0; i < paddings->count; i++) {
        if (paddings->ints[i] < 0)
            return tc_refuse(inference, 2, "padding %d is %" PRId64, i, paddings->ints[i]);
        if (out.shape[i / 2] != TC_UNKNOWN_DIM)
            out.shape[i / 2] += capped(paddings->ints[i]);
    }
    return tc_yield(inference, &out);
}

static tc_status infer_triangle(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    if (x->rank < 2)
        return tc_refuse(inference, 2, "%s holds no matrices", tc_show(inference, x));
    return tc_yield(inference, x);
}

#define WIDE_NUMBERS (TC_ONLY(TC_INT32) | TC_ONLY(TC_INT64) | TC_INEXACT)
#define WIDE_NUMBERS_AND_BOOL (WIDE_NUMBERS | TC_ONLY(TC_BOOL))

#define LINEAR(gradient, number, ...)                                                              \
    .vjp = {gradient, {__VA_ARGS__}, .rule = (number), .second = tc_second_of_linear}

#define IN_THE_SHAPE_OF_X "x_grad is out_grad in the shape of x."
#define BROADCASTS                                                                                 \
    "Shapes align from the right. out has at least the rank of x, and each dimension of x is 1 "   \
    "or that of out."
#define SUM_OF_COPIES "Each element of x_grad is the sum of out_grad over that element's copies."
#define MATRICES "x has rank 2 or more, and its last two axes are rows and columns."
#define MASKED "x_grad is out_grad, with +0 in the same places."

const tc_op tc_rearrange_ops[] = {
    {
        .name = "squeeze",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INTS, TC_AXIS | TC_AS_TENSOR}},
        .outputs = {{"out", .view = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_squeeze,
        LINEAR("squeeze_grad", 4, {"x", TC_META}, {"out_grad"}),
        .rules = {"out is x without those axes of length 1 that `axis` names, or without all of "
                  "them if it is empty. A named axis of another length stays.",
                  "Each entry is in [-rank, rank), or 0 or -1 for a 0-D x. Entries may repeat.",
                  "Inference takes an unknown dimension to be 1 only if `axis` names it. If an "
                  "entry is unknown, it takes each to remove an axis, and knows no dimension.",
                  IN_THE_SHAPE_OF_X},
    },
    {
        .name = "unsqueeze",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INTS, TC_AXIS | TC_AS_TENSOR}},
        .outputs = {{"out", .view = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_unsqueeze,
        LINEAR("unsqueeze_grad", 3, {"x", TC_META}, {"out_grad"}),
        .rules = {"Each entry of `axis` in turn inserts an axis of length 1 at that position, so a "
                  "later entry may move an earlier one's axis. If an entry is unknown, inference "
                  "knows no dimension.",
                  "Each entry is in [-rank, rank), for the rank after its own insertion.",
                  IN_THE_SHAPE_OF_X},
    },
    {
        .name = "flatten",
        .inputs = {{"x"}},
        .attrs = {{"start_axis", TC_ATTR_INT, TC_AXIS, 1}, {"stop_axis", TC_ATTR_INT, TC_AXIS, 1}},
        .outputs = {{"out", .view = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_flatten,
        LINEAR("flatten_grad", 3, {"x", TC_META}, {"out_grad"}),
        .rules = {"out is x with the axes from `start_axis` to `stop_axis`, both included, merged "
                  "into one. A 0-D x counts as having the shape [1].",
                  "Both are in [-rank, rank), and the start does not come after the stop.",
                  IN_THE_SHAPE_OF_X},
    },
    {
        .name = "expand",
        .inputs = {{"x"}},
        .attrs = {{"shape", TC_ATTR_INTS, TC_AS_TENSOR}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_expand,
        LINEAR("expand_grad", 4, {"x", TC_META}, {"out_grad"}),
        .rules = {"out is x broadcast to `shape`. Inference leaves the dimension of an unknown "
                  "entry unknown.",
                  BROADCASTS,
                  "An entry -1 keeps the dimension of x, which must exist. No other is negative.",
                  SUM_OF_COPIES},
    },
    {
        .name = "expand_as",
        .inputs = {{"x"}, {"y", TC_OPTIONAL | TC_NO_GRAD}},
        .attrs = {{"target_shape", TC_ATTR_INTS}},
        .outputs = {{"out"}},
        .dtypes = WIDE_NUMBERS_AND_BOOL & ~TC_COMPLEXES,
        .infer = infer_expand_as,
        .vjp = {"expand_as_grad",
                {{"x", TC_META}, {"out_grad"}},
                .rule = 4,
                .infer = infer_expand_as_grad},
        .rules = {"out is x broadcast to `target_shape`.", BROADCASTS,
                  "With y, which may have any dtype, `target_shape` is its shape, and an entry -1 "
                  "stands for its dimension. The spec defines no other negative entry, and no "
                  "other shape.",
                  SUM_OF_COPIES},
    },
    {
        .name = "tile",
        .inputs = {{"x"}},
        .attrs = {{"repeat_times", TC_ATTR_INTS, TC_AS_TENSOR}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_tile,
        LINEAR("tile_grad", 3, {"x", TC_META}, {"out_grad"}),
        .rules = {"Along each axis d, out is repeat_times[d] copies of x, end to end. The shorter "
                  "of that list and the shape of x is first filled up with leading 1s.",
                  "No entry is negative. A 0 gives an empty out.", SUM_OF_COPIES},
    },
    {
        .name = "meshgrid",
        .inputs = {{"inputs", TC_LIST}},
        .outputs = {{"out", TC_LIST, .like = "inputs"}},
        .dtypes = WIDE_NUMBERS,
        .traits = TC_FIXED_RANK,
        .infer = infer_meshgrid,
        LINEAR("meshgrid_grad", 3, {"inputs", TC_LIST}, {"out_grad", TC_LIST}),
        .rules = {"Every output has an axis per input, of that input's length. Output k holds "
                  "input k along axis k, and repeats it along the others.",
                  "There is at least one input. All have one dtype, and rank 1, or rank 0 for "
                  "length 1.",
                  "inputs_grad[k] is out_grad[k] summed over all axes but k."},
    },
    {
        .name = "flip",
        .inputs = {{"x"}},
        .attrs = {{"axis", TC_ATTR_INTS, TC_REQUIRED | TC_AXIS}},
        .outputs = {{"out"}},
        .dtypes = WIDE_NUMBERS_AND_BOOL,
        .infer = infer_flip,
        .vjp = {"flip", {{"out_grad"}}, .rule = 3},
        .rules = {"out is x in reverse order along each axis that `axis` names, which may be none.",
                  "Each entry is in [-rank, rank), and no axis is named twice.",
                  "x_grad is out_grad, flipped in the same way."},
    },
    {
        .name = "roll",
        .inputs = {{"x"}},
        .attrs = {{"shifts", TC_ATTR_INTS, TC_AS_TENSOR}, {"axis", TC_ATTR_INTS, TC_AXIS}},
        .outputs = {{"out"}},
        .dtypes = WIDE_NUMBERS_AND_BOOL,
        .infer = infer_roll,
        LINEAR("roll_grad", 4, {"x", TC_META}, {"out_grad"}),
        .rules = {"Along axis[k], element i of x moves to i + shifts[k], modulo the length. The "
                  "shifts of an axis that is named twice add up.",
                  "If `axis` is empty, x is rolled as one row-major vector, and keeps its shape.",
                  "There is one shift for each entry of `axis`, or just one if that is empty. Each "
                  "entry is in [-rank, rank).",
                  "x_grad is out_grad, rolled back."},
    },
    {
        .name = "pad",
        .inputs = {{"x"}},
        .attrs = {{"paddings", TC_ATTR_INTS, TC_REQUIRED},
                  {"pad_value", TC_ATTR_COMPLEX, TC_REQUIRED | TC_SCALAR | TC_AS_TENSOR}},
        .outputs = {{"out"}},
        .dtypes = WIDE_NUMBERS | TC_ONLY(TC_INT16),
        .infer = infer_pad,
        .vjp = {"pad_grad", {{"x", TC_META}, {"out_grad"}}, .rule = 3},
        .rules = {"out is x with paddings[2d] elements before it and paddings[2d + 1] after it "
                  "along each axis d. They are `pad_value`, cast as in `full`.",
                  "There are two paddings for each axis, and none is negative.",
                  "x_grad is the part of out_grad that x fills in out."},
    },
    {
        .name = "tril",
        .inputs = {{"x"}},
        .attrs = {{"diagonal", TC_ATTR_INT, TC_REQUIRED}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = WIDE_NUMBERS_AND_BOOL,
        .traits = TC_NO_SCALARS,
        .infer = infer_triangle,
        LINEAR("tril_grad", 3, {"out_grad"}),
        .rules = {"out is x where column - row ≤ `diagonal`, and +0 elsewhere, whatever x holds.",
                  MATRICES, MASKED},
    },
    {
        .name = "triu",
        .inputs = {{"x"}},
        .attrs = {{"diagonal", TC_ATTR_INT, TC_REQUIRED}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = WIDE_NUMBERS_AND_BOOL,
        .traits = TC_NO_SCALARS,
        .infer = infer_triangle,
        LINEAR("triu_grad", 3, {"out_grad"}),
        .rules = {"out is x where column - row ≥ `diagonal`, and +0 elsewhere, whatever x holds.",
                  MATRICES, MASKED},
    },
    {
        .name = "tril_triu",
        .inputs = {{"x"}},
        .attrs = {{"diagonal", TC_ATTR_INT}, {"lower", TC_ATTR_BOOL}},
        .outputs = {{"out"}},
        .dtypes = WIDE_NUMBERS_AND_BOOL,
        .traits = TC_NO_SCALARS,
        .infer = infer_triangle,
        LINEAR("tril_triu_grad", 3, {"out_grad"}),
        .rules = {"out is that of `tril` if `lower` is set, and otherwise that of `triu`.",
                  MATRICES, MASKED},
    },
    {0},
};
