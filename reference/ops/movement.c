/* Ops that move elements without looking at them. Here a gradient is the opposite move. */
#include "formula.h"

/* The number of index combinations ahead of the attribute `axis` in `whole`. Each is a row that
 * holds an equal share of every piece, whether the pieces have that axis or not. */
static int64_t rows_of(const tc_evaluation *e, const tc_array *whole) {
    const tc_type *type = tc_type_of(whole);
    return tc_extent(type, 0, tc_axis(tc_call_int(e->call, "axis"), type->rank));
}

static void join(tc_evaluation *e) {
    const tc_input *pieces = &e->call->inputs[0];
    tc_array *whole = e->outputs[0];
    int64_t rows = tc_length(whole) ? rows_of(e, whole) : 0;
    for (int64_t row = 0, at = 0; row < rows; row++) {
        for (int32_t i = 0; i < pieces->count; i++) {
            int64_t share = tc_length(tc_listed(pieces, i)) / rows;
            tc_move(whole, at, tc_listed(pieces, i), row * share, share);
            at += share;
        }
    }
}

/* In a gradient op, out_grad is the last input. */
static const tc_array *last_input(const tc_evaluation *e) {
    return tc_listed(&e->call->inputs[e->call->input_count - 1], 0);
}

static void cut(tc_evaluation *e) {
    const tc_array *whole = last_input(e);
    int64_t rows = tc_length(whole) ? rows_of(e, whole) : 0;
    for (int64_t row = 0, at = 0; row < rows; row++) {
        for (int32_t i = 0; i < e->call->output_count; i++) {
            int64_t share = tc_length(e->outputs[i]) / rows;
            tc_move(e->outputs[i], row * share, whole, at, share);
            at += share;
        }
    }
}

static void copy(tc_evaluation *e) {
    tc_move(e->outputs[0], 0, last_input(e), 0, tc_length(e->outputs[0]));
}

/* The element of x that becomes element `index` of transpose(x). */
static int64_t before_transpose(const tc_evaluation *e, const tc_array *x, int64_t index) {
    const int64_t *perm = e->call->attrs[0]->ints;
    const tc_type *type = tc_type_of(x);
    int64_t source = 0;
    for (int d = type->rank - 1; d >= 0; d--) {
        int axis = tc_axis(perm[d], type->rank);
        source += index % type->shape[axis] * x->tensor.strides[axis];
        index /= type->shape[axis];
    }
    return source;
}

static void transpose(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    for (int64_t i = 0, count = tc_length(x); i < count; i++)
        tc_move(e->outputs[0], i, x, before_transpose(e, x, i), 1);
}

static void transpose_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    for (int64_t i = 0, count = tc_length(g); i < count; i++)
        tc_move(e->outputs[0], before_transpose(e, e->outputs[0], i), g, i, 1);
}

const tc_definition tc_movement_definitions[] = {
    {"split", cut},
    {"split_with_num", cut},
    {"unbind", cut},
    {"unstack", cut},
    {"unstack_grad", join},
    {"concat", join},
    {"concat_grad", cut},
    {"stack", join},
    {"stack_grad", cut},
    {"reshape", copy},
    {"reshape_grad", copy},
    {"transpose", transpose},
    {"transpose_grad", transpose_grad},
    {0},
};
