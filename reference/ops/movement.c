/* Ops that move elements without looking at them. Here a gradient is the opposite move. */
#include "formula.h"

#include <string.h>

/* The number of index combinations ahead of the attribute `axis` in `whole`. Each is a row that
 * holds an equal share of every piece, whether the pieces have that axis or not. */
static int64_t rows_of(const tc_evaluation *e, const tc_array *whole) {
    const tc_type *type = tc_type_of(whole);
    return tc_extent(type, 0, tc_axis(tc_call_int(e->call, "axis"), type->rank));
}

static void join(tc_evaluation *e) {
    const tc_input *pieces = &e->call->inputs[0];
    tc_array *whole = e->outputs[0];
    if (tc_length(whole) == 0)
        return;
    int64_t rows = rows_of(e, whole);
    tc_range due = tc_rows_due(whole, tc_length(whole) / rows);
    for (int64_t row = due.first, at = row * (tc_length(whole) / rows); row < due.end; row++) {
        for (int32_t i = 0; i < pieces->count; i++) {
            int64_t share = tc_length(tc_listed(pieces, i)) / rows;
            tc_move(whole, at, tc_listed(pieces, i), row * share, share);
            at += share;
        }
    }
}

/* The coordinate of `axis` chooses the piece. */
static unsigned other_axes(const tc_evaluation *e) {
    return ~(1U << tc_axis(tc_call_int(e->call, "axis"), tc_type_of(e->outputs[0])->rank));
}

/* In a gradient op, out_grad is the last input. */
static const tc_array *last_input(const tc_evaluation *e) {
    return tc_listed(&e->call->inputs[e->call->input_count - 1], 0);
}

static void cut(tc_evaluation *e) {
    const tc_array *whole = last_input(e);
    int64_t rows = tc_length(whole) ? rows_of(e, whole) : 0;
    int64_t column = 0;
    for (int32_t i = 0; i < e->call->output_count && rows; i++) {
        int64_t share = tc_length(e->outputs[i]) / rows;
        tc_range due = tc_rows_due(e->outputs[i], share);
        for (int64_t row = due.first; row < due.end; row++)
            tc_move(e->outputs[i], row * share, whole, row * (tc_length(whole) / rows) + column,
                    share);
        column += share;
    }
}

static void copy(tc_evaluation *e) {
    tc_move(e->outputs[0], 0, last_input(e), 0, tc_length(e->outputs[0]));
}

/* A step along axis d of `out` is one of strides[d] elements in x. */
static void move_strided(tc_array *out, const tc_array *x, const int64_t *strides) {
    tc_tensor view = out->tensor;
    memcpy(view.strides, strides, sizeof view.strides);
    for (int64_t i = out->window.first; i < out->window.end; i++)
        tc_move(out, i, x, tc_position(&view, i), 1);
}

static void transpose(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    const tc_attr *perm = tc_call_attr(e->call, "perm");
    int64_t strides[TC_MAX_RANK] = {0};
    for (int d = 0; d < perm->count; d++)
        strides[d] = x->tensor.strides[tc_axis(perm->ints[d], perm->count)];
    move_strided(e->outputs[0], x, strides);
}

static void transpose_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    const tc_attr *perm = tc_call_attr(e->call, "perm");
    int64_t strides[TC_MAX_RANK] = {0};
    for (int d = 0; d < perm->count; d++)
        strides[tc_axis(perm->ints[d], perm->count)] = g->tensor.strides[d];
    move_strided(e->outputs[0], g, strides);
}

const tc_definition tc_movement_definitions[] = {
    {"split", cut, .repeats = tc_every_axis},
    {"split_with_num", cut, .repeats = tc_every_axis},
    {"unbind", cut, .repeats = tc_every_axis},
    {"unstack", cut, .repeats = tc_every_axis},
    {"unstack_grad", join, .repeats = other_axes},
    {"concat", join, .repeats = other_axes},
    {"concat_grad", cut, .repeats = tc_every_axis},
    {"stack", join, .repeats = other_axes},
    {"stack_grad", cut, .repeats = tc_every_axis},
    {"reshape", copy, .repeats = tc_every_axis},
    {"reshape_grad", copy, .repeats = tc_every_axis},
    {"transpose", transpose, .repeats = tc_every_axis},
    {"transpose_grad", transpose_grad, .repeats = tc_every_axis},
    {0},
};
