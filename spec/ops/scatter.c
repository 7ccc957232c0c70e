/* Writing a tensor at indices. Rule 3 of each op is the one that an index can break. */
#include "indices.h"

static const tc_type *type_of(const tc_inference *inference, const char *input) {
    return &tc_call_tensor(inference->call, input)->type;
}

/* Gives the type of x, if `updates` is what the index asks for. */
static tc_status yield_updated(tc_inference *inference, const tc_type *due) {
    const tc_type *updates = type_of(inference, "updates");
    if (!tc_type_compatible(updates, due))
        return tc_refuse(inference, 4, "updates is %s where %s is due", tc_show(inference, updates),
                         tc_show(inference, due));
    return tc_yield(inference, tc_first_type(inference));
}

static tc_status infer_scatter(tc_inference *inference) {
    const tc_type *index = type_of(inference, "index");
    const tc_type *updates = type_of(inference, "updates");
    tc_type due = *tc_first_type(inference);
    if (due.rank == 0)
        return tc_refuse(inference, 2, "x is 0-D");
    TC_TRY(tc_index_list_length(inference, index, &due.shape[0]));
    if (index->rank == 0)
        due = tc_without_dim(&due, 0);
    else if (updates->rank && updates->shape[0] > due.shape[0])
        due.shape[0] = updates->shape[0];
    return yield_updated(inference, &due);
}

static tc_status infer_scatter_nd_add(tc_inference *inference) {
    tc_type due;
    TC_TRY(tc_slices_at_coordinates(inference, tc_first_type(inference),
                                    type_of(inference, "index"), &due));
    return yield_updated(inference, &due);
}

/* ---- index_put ---- */

/* Moves *axis past the axes of x that an index is for, and gives what it broadcasts as. */
static tc_status take_axes(tc_inference *inference, const tc_type *index, int *axis,
                           tc_type *shape) {
    const tc_type *x = tc_first_type(inference);
    bool is_mask = index->dtype == TC_BOOL;
    int axes = is_mask ? index->rank : 1;
    if (!is_mask)
        TC_TRY(tc_check_index_dtype(inference, index));
    bool fits = axes > 0 && *axis + axes <= x->rank;
    for (int d = 0; fits && is_mask && d < axes; d++) {
        int64_t length = x->shape[*axis + d];
        fits = tc_merge_dim(&length, index->shape[d]);
    }
    if (!fits)
        return tc_refuse(inference, 2, "the index %s does not fit axis %d of %s",
                         tc_show(inference, index), *axis, tc_show(inference, x));
    *axis += axes;
    *shape = is_mask ? (tc_type){TC_INT64, 1, {TC_UNKNOWN_DIM}} : *index;
    return TC_OK;
}

static tc_status infer_index_put(tc_inference *inference) {
    const tc_input *indices = tc_call_list(inference->call, "indices");
    const tc_type *value = type_of(inference, "value");
    tc_type space = {TC_INT64};
    int axis = 0;
    for (int32_t i = 0; i < indices->count; i++) {
        tc_type shape;
        TC_TRY(take_axes(inference, &indices->tensors[i]->type, &axis, &shape));
        if (!tc_broadcast(&space, &shape, &space))
            return tc_refuse(inference, 4, "the indices %s and %s do not broadcast",
                             tc_show(inference, &space), tc_show(inference, &shape));
    }
    if (space.rank == 0)
        return tc_refuse(inference, 2, "no index has rank 1 or more");
    if (value->dtype != tc_first_type(inference)->dtype)
        return tc_refuse(inference, 4, "the value %s has another dtype than x",
                         tc_show(inference, value));
    tc_type slices, both;
    TC_TRY(tc_slices_type(inference, &space, tc_first_type(inference), axis, &slices));
    if (!tc_broadcast(value, &slices, &both) || !tc_type_compatible(&both, &slices))
        return tc_refuse(inference, 4, "the value %s does not broadcast to %s",
                         tc_show(inference, value), tc_show(inference, &slices));
    return tc_yield(inference, tc_first_type(inference));
}

#define ANY_OF_THEM "Where several go to one element it is any of them, element by element"
#define SCATTERS (TC_CHECKS_DATA | TC_ROUNDS | TC_SUMS)

const tc_op tc_scatter_ops[] = {
    {
        .name = "scatter",
        .inputs = {{"x"}, {"index", TC_NO_GRAD}, {"updates"}},
        .attrs = {{"overwrite", TC_ATTR_BOOL, 0, true}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_INDICES | TC_FLOATS,
        .traits = SCATTERS | TC_MANY_ANSWERS,
        .infer = infer_scatter,
        .vjp = {"scatter_grad",
                {{"index"}, {"updates", TC_META | TC_GIVES_DTYPE}, {"out_grad"}},
                .rule = 5},
        .rules = {"out is x, with row index[i] replaced by row i of updates. " ANY_OF_THEM
                  "; but without `overwrite` it is their sum, which leaves x out and is kept in "
                  "the output (N6).",
                  "x is not 0-D. The index is int32 or int64, and has the shape [], [n] or [n, 1].",
                  "For L rows, an index outside [-L, L) is OutOfRange. A negative one counts from "
                  "the end.",
                  "updates has the dtype of x, and n or more rows like those of x, of which the "
                  "first n are used. For a 0-D index it is one row, without the first axis.",
                  "x_grad is out_grad with zeros in the rows that the index names. Row i of "
                  "updates_grad is row index[i] of out_grad, even if another update overwrote "
                  "it, and zeros if it was not used."},
    },
    {
        .name = "scatter_nd_add",
        .inputs = {{"x"}, {"index", TC_NO_GRAD}, {"updates"}},
        .outputs = {{"out"}},
        .dtypes = TC_ONLY(TC_UINT8) | TC_INDICES | TC_FLOATS,
        .traits = SCATTERS,
        .infer = infer_scatter_nd_add,
        .vjp = {"scatter_nd_add_grad",
                {{"index"}, {"updates", TC_META | TC_GIVES_DTYPE}, {"out_grad"}},
                .rule = 5},
        .rules = {"out is x, with each element of updates added where gather_nd(x, index) would "
                  "read it from. The sums are kept in the output (N6).",
                  "The index keeps to rule gather_nd.2.",
                  "On an axis of length L, a coordinate outside [-L, L) is OutOfRange. A negative "
                  "one counts from the end.",
                  "updates has the dtype and shape of gather_nd(x, index).",
                  "x_grad is out_grad, and updates_grad is gather_nd(out_grad, index)."},
    },
    {
        .name = "index_put",
        .inputs = {{"x"}, {"indices", TC_LIST | TC_NO_GRAD | TC_INDEX}, {"value"}},
        .attrs = {{"accumulate", TC_ATTR_BOOL}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = SCATTERS | TC_MANY_ANSWERS,
        .infer = infer_index_put,
        .vjp = {"index_put_grad",
                {{"x"}, {"indices", TC_LIST}, {"value"}, {"out_grad"}},
                .rule = 5},
        .rules = {"The indices are broadcast together, and at each place give the coordinates of a "
                  "slice on the first axes of x. out is x, with those slices replaced by the "
                  "elements of value. " ANY_OF_THEM ". With `accumulate` they are all added to x "
                  "instead, in sums that are kept in the output (N6).",
                  "An index is int32 or int64 and is for one axis. Or it is a bool mask with the "
                  "shape of the next one or more axes, and stands for the coordinates of its n "
                  "true elements, each of shape [n]. x has all those axes, and some index is not "
                  "0-D.",
                  "On an axis of length L, a coordinate outside [-L, L) is OutOfRange. A negative "
                  "one counts from the end.",
                  "The indices broadcast together. value has the dtype of x, and broadcasts to "
                  "their shape followed by that of a slice.",
                  "x_grad is out_grad, with zeros in those slices unless `accumulate`. Each "
                  "element of value_grad is the sum of out_grad over the places that it went to, "
                  "even where another overwrote it."},
    },
    {0},
};
