/* Reading and writing a box of a tensor. */
#include "picks.h"

#include <inttypes.h>

static bool lists(const tc_attr *list, int64_t value) {
    for (int32_t i = 0; i < list->count; i++)
        if (list->ints[i] == value)
            return true;
    return false;
}

static int64_t from_the_front(int64_t index, int64_t length) {
    return index < 0 ? index + length : index;
}

/* Searches for the first step that leaves the box, so as to owe nothing to the formula in
 * inference. */
static void walk(tc_stepping *box, int d, int64_t start, int64_t end, int64_t step) {
    int64_t length = box->length[d];
    start = from_the_front(start, length);
    end = from_the_front(end, length);
    if (step > 0 && start < 0)
        start = 0;
    if (step < 0 && start >= length)
        start = length - 1;
    if (step > length || step < -length)
        step = step > 0 ? length : -length;
    box->first[d] = start;
    box->step[d] = step;
    int64_t inside = 0;
    bool starts_inside = 0 <= start && start < length;
    for (int64_t outside = starts_inside ? length / imaxabs(step) + 1 : 0; inside < outside;) {
        int64_t middle = (inside + outside) / 2;
        int64_t i = start + middle * step;
        if (0 <= i && i < length && (step > 0 ? i < end : i > end))
            inside = middle + 1;
        else
            outside = middle;
    }
    box->space.shape[d] = inside;
}

/* `steps` is NULL in `slice`. The space keeps the rank of x. */
static tc_stepping box_of(const tc_evaluation *e, const tc_array *x, const char *steps) {
    const tc_attr *axes = tc_call_attr(e->call, "axes");
    tc_stepping box = tc_repeating_picks(tc_type_of(x), tc_type_of(x));
    for (int32_t i = 0; i < axes->count && tc_length(x); i++) {
        int d = tc_axis(axes->ints[i], box.space.rank);
        int64_t start = tc_call_attr(e->call, "starts")->ints[i];
        int64_t end = tc_call_attr(e->call, "ends")->ints[i];
        /* Rule slice.5: a valid call has no other way to decrease an axis with these bounds. */
        if (!steps && start == -1 && end == 0 && lists(tc_call_attr(e->call, "decrease_axis"), d))
            end = INT64_MAX;
        walk(&box, d, start, end, steps ? tc_call_attr(e->call, steps)->ints[i] : 1);
    }
    return box;
}

/* ---- Reading ---- */

static void read_box(tc_evaluation *e, const char *steps) {
    const tc_array *x = tc_listed(e->call->inputs, 0);
    tc_stepping box = box_of(e, x, steps);
    tc_take_picks(e->outputs[0], &box, x);
}

static void read_box_grad(tc_evaluation *e, const char *steps) {
    tc_array *x_grad = e->outputs[0];
    tc_stepping box = box_of(e, x_grad, steps);
    tc_move_to_all(x_grad, tc_zero_like(e, x_grad));
    tc_return_picks(x_grad, &box, tc_operand(e, "out_grad"));
}

static void slice(tc_evaluation *e) {
    read_box(e, NULL);
}

static void slice_grad(tc_evaluation *e) {
    read_box_grad(e, NULL);
}

static void strided_slice(tc_evaluation *e) {
    read_box(e, "strides");
}

static void strided_slice_grad(tc_evaluation *e) {
    read_box_grad(e, "strides");
}

/* ---- Writing ---- */

/* Which of the values each element of the box gets. Axes that come or go have length 1, so they
 * decide only which axes of the two line up. */
static tc_stepping spread(const tc_evaluation *e, const tc_stepping *box, const tc_type *values) {
    const tc_attr *inserted = tc_call_attr(e->call, "none_axes");
    tc_stepping picks = tc_repeating_picks(&box->space, &(tc_type){0});
    int32_t waiting = inserted->count;
    for (int d = box->space.rank - 1, own = values->rank - 1; d >= 0; d--) {
        for (; waiting && inserted->ints[waiting - 1] > d; waiting--)
            own--;
        if (!lists(tc_call_attr(e->call, "decrease_axes"), d) && own >= 0)
            picks.length[d] = values->shape[own--];
    }
    return picks;
}

static void assign(tc_evaluation *e, const tc_array *x, const tc_array *values) {
    tc_stepping box = box_of(e, x, "steps");
    tc_stepping picks = spread(e, &box, tc_type_of(values));
    tc_move(e->outputs[0], 0, x, 0, tc_length(x));
    for (int64_t i = 0, count = tc_numel(&box.space); i < count; i++)
        tc_move(e->outputs[0], tc_picked(&box, i), values, tc_picked(&picks, i), 1);
}

static void set_value(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    const tc_attr *shape = tc_call_attr(e->call, "shape");
    const tc_attr *given = tc_call_attr(e->call, "values");
    tc_type type = {tc_type_of(x)->dtype, shape->count};
    for (int d = 0; d < type.rank; d++)
        type.shape[d] = shape->ints[d];
    tc_array *values = tc_array_new(e->arena, &type, false);
    for (int32_t i = 0; i < given->count; i++) {
        tc_attr entry = {.kind = given->imags ? TC_ATTR_COMPLEX : TC_ATTR_FLOAT,
                         .real = given->reals[i],
                         .imag = given->imags ? given->imags[i] : 0};
        if (given->kind == TC_ATTR_INTS)
            entry = (tc_attr){.kind = TC_ATTR_INT, .ints = &given->ints[i]};
        tc_cast(values, i, tc_attr_array(e->arena, &entry), 0);
    }
    assign(e, x, values);
}

static void set_value_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    assign(e, g, tc_zero_like(e, g));
}

static void set_value_with_tensor(tc_evaluation *e) {
    assign(e, tc_operand(e, "x"), tc_operand(e, "values"));
}

static void set_value_with_tensor_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    tc_stepping box = box_of(e, g, "steps");
    tc_stepping picks = spread(e, &box, tc_type_of(e->outputs[1]));
    set_value_grad(e);
    tc_sum_picks(e, e->outputs[1], &picks, g, &box);
}

const tc_definition tc_slice_definitions[] = {
    {"slice", slice, .repeats = tc_every_axis},
    {"slice_grad", slice_grad},
    {"strided_slice", strided_slice, .repeats = tc_every_axis},
    {"strided_slice_grad", strided_slice_grad},
    {"set_value", set_value},
    {"set_value_grad", set_value_grad},
    {"set_value_with_tensor", set_value_with_tensor},
    {"set_value_with_tensor_grad", set_value_with_tensor_grad},
    {0},
};
