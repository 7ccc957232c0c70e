/* Reading and writing a box of a tensor. */
#include "shapes.h"

/* What the four ops have in common. An attribute that an op lacks is an empty list here. */
typedef struct slicing {
    const tc_attr *axes, *starts, *ends, *steps, *flags, *decreased, *inserted;
} slicing;

static const tc_attr *attr_or_none(const tc_inference *inference, const char *name,
                                   const char *other_name) {
    static const tc_attr none = {.kind = TC_ATTR_INTS};
    if (tc_attr_index(inference->op, name) >= 0)
        return tc_call_attr(inference->call, name);
    return other_name && tc_attr_index(inference->op, other_name) >= 0
               ? tc_call_attr(inference->call, other_name)
               : &none;
}

static slicing slicing_of(const tc_inference *inference) {
    return (slicing){tc_call_attr(inference->call, "axes"),
                     tc_call_attr(inference->call, "starts"),
                     tc_call_attr(inference->call, "ends"),
                     attr_or_none(inference, "steps", "strides"),
                     attr_or_none(inference, "infer_flags", NULL),
                     attr_or_none(inference, "decrease_axes", "decrease_axis"),
                     attr_or_none(inference, "none_axes", NULL)};
}

static bool lists(const tc_attr *list, int64_t value) {
    for (int32_t i = 0; i < list->count; i++)
        if (list->ints[i] == value)
            return true;
    return false;
}

static tc_status leave_undefined(tc_inference *inference, const char *what) {
    return tc_unsupported(inference->error, "the spec does not define %s with %s",
                          inference->op->name, what);
}

/* Rule 3. Only `slice` has no steps, and only it takes a negative axis. */
static tc_status check_lists(tc_inference *inference, const slicing *s, int rank) {
    bool has_steps = s->steps->name != NULL;
    int32_t count = s->axes->count;
    if (s->starts->count != count || s->ends->count != count ||
        (has_steps && s->steps->count != count))
        return tc_refuse(inference, 3, "the lists do not all have %d entries, as axes has", count);
    if (s->flags->count && s->flags->count != count)
        return leave_undefined(inference, "infer_flags of another length than axes");
    bool named[TC_MAX_RANK] = {0};
    for (int32_t i = 0; i < count; i++) {
        int64_t axis = s->axes->ints[i];
        TC_TRY(tc_check_axis(inference, 3, axis, rank));
        if (has_steps && axis < 0)
            return tc_refuse(inference, 3, "axis %" PRId64 " is negative", axis);
        if (has_steps && tc_attr_entry_is_known(s->steps, i) && s->steps->ints[i] == 0)
            return tc_refuse(inference, 3, "the step along axis %" PRId64 " is 0", axis);
        if (named[tc_axis(axis, rank)])
            return leave_undefined(inference, "an axis that is named twice");
        named[tc_axis(axis, rank)] = true;
    }
    return TC_OK;
}

/* Rule 2: an index from the front, at most one step before the first or after the last. */
static int64_t bounded(int64_t index, int64_t length, bool backward) {
    int64_t least = backward ? -1 : 0;
    int64_t at = index < 0 ? index + length : index;
    if (at < least)
        return least;
    return at < length + least ? at : length + least;
}

/* What entry i leaves of an axis. */
static int64_t length_left(const slicing *s, int32_t i, int64_t length, bool is_decreased) {
    if (length == TC_UNKNOWN_DIM || !tc_attr_entry_is_known(s->starts, i) ||
        !tc_attr_entry_is_known(s->ends, i) || !tc_attr_entry_is_known(s->steps, i))
        return TC_UNKNOWN_DIM;
    int64_t start = s->starts->ints[i];
    int64_t end = s->ends->ints[i];
    int64_t step = s->steps->count ? s->steps->ints[i] : 1;
    if (is_decreased && s->flags->count && s->flags->ints[i] == -1 && start == -1 && end == 0)
        end = length;
    int64_t distance = bounded(end, length, step < 0) - bounded(start, length, step < 0);
    if (step > 0)
        return distance > 0 ? (distance - 1) / step + 1 : 0;
    return distance < 0 ? (distance + 1) / step + 1 : 0;
}

/* Rule 4 of all but strided_slice. */
static tc_status check_decreased(tc_inference *inference, const slicing *s, const tc_type *box) {
    for (int32_t i = 0; i < s->decreased->count; i++) {
        int64_t axis = s->decreased->ints[i];
        bool is_sliced = lists(s->axes, axis) || (axis >= 0 && lists(s->axes, axis - box->rank));
        if (axis < 0 || axis >= box->rank || !is_sliced || (i && axis <= s->decreased->ints[i - 1]))
            return leave_undefined(inference, "decreased axes that are not sliced or do not rise");
        if (box->shape[axis] != 1 && box->shape[axis] != TC_UNKNOWN_DIM)
            return tc_refuse(inference, 4, "axis %" PRId64 " is to go, but has length %" PRId64,
                             axis, box->shape[axis]);
    }
    return TC_OK;
}

/* The box as the op shows it: without the decreased axes, and with the inserted ones. */
static tc_status show_box(tc_inference *inference, const slicing *s, const tc_type *box,
                          tc_type *shown) {
    TC_TRY(tc_unknown_type(inference, box->dtype,
                           box->rank - s->decreased->count + s->inserted->count, shown));
    const int64_t *inserted = s->inserted->ints;
    for (int32_t i = 0; i < s->inserted->count; i++)
        if (inserted[i] < (i ? inserted[i - 1] : 0))
            return leave_undefined(inference, "none_axes that are negative or fall");
    for (int d = 0, next = 0, at = 0; d <= box->rank; d++) {
        for (; next < s->inserted->count && (inserted[next] == d || d == box->rank); next++)
            shown->shape[at++] = 1;
        if (d < box->rank && !lists(s->decreased, d))
            shown->shape[at++] = box->shape[d];
    }
    return TC_OK;
}

static tc_status infer_box(tc_inference *inference, tc_type *shown) {
    slicing s = slicing_of(inference);
    tc_type box = *tc_first_type(inference);
    TC_TRY(check_lists(inference, &s, box.rank));
    for (int32_t i = 0; i < s.axes->count; i++) {
        int d = tc_axis(s.axes->ints[i], box.rank);
        box.shape[d] = length_left(&s, i, box.shape[d], lists(s.decreased, d));
    }
    TC_TRY(check_decreased(inference, &s, &box));
    return show_box(inference, &s, &box, shown);
}

static tc_status infer_slice(tc_inference *inference) {
    tc_type out;
    TC_TRY(infer_box(inference, &out));
    return tc_yield(inference, &out);
}

static tc_status infer_assignment(tc_inference *inference, const tc_type *values) {
    tc_type box;
    TC_TRY(infer_box(inference, &box));
    bool fits = values->dtype == box.dtype;
    for (int back = 1; fits && back <= values->rank; back++) {
        int64_t dim = values->shape[values->rank - back];
        fits = dim == 1 || tc_merge_dim(&dim, back <= box.rank ? box.shape[box.rank - back] : 1);
    }
    if (!fits)
        return tc_refuse(inference, 5, "%s cannot be assigned to %s", tc_show(inference, values),
                         tc_show(inference, &box));
    return tc_yield(inference, tc_first_type(inference));
}

static tc_status infer_set_value(tc_inference *inference) {
    const tc_attr *shape = tc_call_attr(inference->call, "shape");
    int32_t count = tc_call_attr(inference->call, "values")->count;
    tc_type values;
    TC_TRY(tc_unknown_type(inference, tc_call_dtype(inference->call), shape->count, &values));
    for (int d = 0; d < values.rank; d++)
        values.shape[d] = shape->ints[d];
    if (!tc_type_is_within_limits(&values) || !tc_type_is_known(&values) ||
        tc_numel(&values) != count)
        return tc_refuse(inference, 6, "%d values do not fill %s", count,
                         tc_show(inference, &values));
    return infer_assignment(inference, &values);
}

static tc_status infer_set_value_with_tensor(tc_inference *inference) {
    return infer_assignment(inference, &tc_call_tensor(inference->call, "values")->type);
}

#define LIST(name, flags)                                                                          \
    { name, TC_ATTR_INTS, flags }
#define BOUND(name) LIST(name, TC_REQUIRED | TC_AS_TENSOR)
#define ASSIGNMENT_ATTRS                                                                           \
    BOUND("starts"), BOUND("ends"), BOUND("steps"), LIST("axes", TC_REQUIRED),                     \
        LIST("decrease_axes", 0), LIST("none_axes", 0)

#define AS_IN_PYTHON                                                                               \
    "Starts and ends are read as in Python: a negative one counts from the end, and one past "     \
    "either end stops there. So the box may be empty, and a negative step reaches element 0 only " \
    "with an end below -length."
#define STEPPED_LISTS                                                                              \
    "The four lists are equally long, no step is 0, and each axis is in [0, rank). The spec does " \
    "not define a call that names an axis twice."
#define SHOWN_BOX                                                                                  \
    "The box loses each axis in `decrease_axes`, which must have length 1. It gains one of "       \
    "length 1 for each entry of `none_axes`, ahead of that axis of x, or last if there is none. "  \
    "The spec defines only lists that are sorted and not negative, and only sliced axes may go."
#define ZEROED_BOX "x_grad is out_grad with +0 in the box."

const tc_op tc_slice_ops[] = {
    {
        .name = "slice",
        .inputs = {{"input"}},
        .attrs = {LIST("axes", TC_REQUIRED | TC_AXIS), BOUND("starts"), BOUND("ends"),
                  LIST("infer_flags", 0), LIST("decrease_axis", 0)},
        .outputs = {{"out", .view = "input"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_slice,
        .vjp = {"slice_grad",
                {{"input", TC_META}, {"out_grad"}},
                .rule = 6,
                .second = tc_second_of_linear},
        .rules = {"out is the box of the input that runs from starts[k] up to ends[k], which is "
                  "left out, along each axes[k], and is whole along the other axes.",
                  "Starts and ends are read as in Python: a negative one counts from the end, and "
                  "one past either end stops there. So the box may be empty.",
                  "The three lists are equally long, and each axis is in [-rank, rank). The spec "
                  "does not define a call that names an axis twice.",
                  "out lacks each axis in `decrease_axis`, which must have length 1. The spec "
                  "defines only a rising list of sliced axes, none negative.",
                  "`infer_flags` is empty, or has -1 for each axis whose bounds come from tensors. "
                  "Such an axis that is decreased, with start -1 and end 0, gives its last "
                  "element, as indexing by a tensor that holds -1 must.",
                  "input_grad is out_grad in the box, and +0 elsewhere."},
    },
    {
        .name = "strided_slice",
        .inputs = {{"x"}},
        .attrs = {LIST("axes", TC_REQUIRED), BOUND("starts"), BOUND("ends"), BOUND("strides")},
        .outputs = {{"out", .view = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_slice,
        .vjp = {"strided_slice_grad",
                {{"x", TC_META}, {"out_grad"}},
                .rule = 4,
                .second = tc_second_of_linear},
        .rules = {"out is the box of x that runs from starts[k] towards ends[k], which is left "
                  "out, in steps of strides[k] along each axes[k], and is whole along the other "
                  "axes.",
                  AS_IN_PYTHON, STEPPED_LISTS, "x_grad is out_grad in the box, and +0 elsewhere."},
    },
    {
        .name = "set_value",
        .inputs = {{"x"}},
        .attrs = {ASSIGNMENT_ATTRS,
                  LIST("shape", 0),
                  {"values", TC_ATTR_FLOATS, TC_REQUIRED | TC_SCALAR}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_set_value,
        .vjp = {"set_value_grad", {{"out_grad"}}, .rule = 7},
        .rules = {"out is x with `values` in the box that `strided_slice` would read. Each is cast "
                  "as in `full`.",
                  AS_IN_PYTHON, STEPPED_LISTS, SHOWN_BOX,
                  "`shape` broadcasts to the box, and may have further leading 1s.",
                  "`values` are the row-major elements of `shape`, so there are as many.",
                  ZEROED_BOX},
    },
    {
        .name = "set_value_with_tensor",
        .inputs = {{"x"}, {"values"}},
        .attrs = {ASSIGNMENT_ATTRS},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_set_value_with_tensor,
        .vjp = {"set_value_with_tensor_grad", {{"values"}, {"out_grad"}}, .rule = 6},
        .rules = {"out is x with `values` in the box that `strided_slice` would read.",
                  AS_IN_PYTHON, STEPPED_LISTS, SHOWN_BOX,
                  "`values` has the dtype of x. It broadcasts to the box, and may have further "
                  "leading 1s.",
                  ZEROED_BOX " values_grad is the box of out_grad, summed over the axes along "
                             "which `values` was broadcast."},
    },
    {0},
};
