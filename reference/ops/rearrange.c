/* Ops that repeat, reorder or frame a tensor's elements. */
#include "picks.h"

/* x in a forward op, and out_grad in a gradient. */
static const tc_array *moved(const tc_evaluation *e) {
    const tc_op *op = tc_op_find(e->call->op);
    return tc_operand(e, op->forward ? "out_grad" : "x");
}

static void same_order(tc_evaluation *e) {
    tc_move(e->outputs[0], 0, moved(e), 0, tc_length(e->outputs[0]));
}

/* ---- Repetition ---- */

static void repeat(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    tc_stepping picks = tc_repeating_picks(tc_type_of(e->outputs[0]), tc_type_of(x));
    tc_take_picks(e->outputs[0], &picks, x);
}

static void repeat_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    tc_stepping picks = tc_repeating_picks(tc_type_of(g), tc_type_of(e->outputs[0]));
    tc_sum_picks(e, e->outputs[0], &picks, g, NULL);
}

static tc_stepping along_axis(const tc_array *grid, int axis) {
    tc_stepping picks = tc_repeating_picks(tc_type_of(grid), &(tc_type){0});
    picks.length[axis] = picks.space.shape[axis];
    return picks;
}

static void meshgrid(tc_evaluation *e) {
    for (int k = 0; k < e->call->output_count; k++) {
        tc_stepping picks = along_axis(e->outputs[k], k);
        tc_take_picks(e->outputs[k], &picks, tc_listed(tc_call_list(e->call, "inputs"), k));
    }
}

static void meshgrid_grad(tc_evaluation *e) {
    for (int k = 0; k < e->call->output_count; k++) {
        const tc_array *g = tc_listed(tc_call_list(e->call, "out_grad"), k);
        tc_stepping picks = along_axis(g, k);
        if (e->call->wanted[k])
            tc_sum_picks(e, e->outputs[k], &picks, g, NULL);
    }
}

/* ---- Reordering ---- */

static void flip(tc_evaluation *e) {
    const tc_type *type = tc_type_of(e->outputs[0]);
    const tc_attr *axis = tc_call_attr(e->call, "axis");
    tc_stepping picks = tc_repeating_picks(type, type);
    for (int32_t i = 0; i < axis->count; i++) {
        int d = tc_axis(axis->ints[i], type->rank);
        picks.first[d] = type->shape[d] - 1;
        picks.step[d] = -1;
    }
    tc_take_picks(e->outputs[0], &picks, moved(e));
}

/* Each element of x picks its place in out. */
static tc_stepping destinations(const tc_evaluation *e) {
    const tc_attr *shifts = tc_call_attr(e->call, "shifts");
    const tc_attr *axis = tc_call_attr(e->call, "axis");
    tc_type type = *tc_type_of(e->outputs[0]);
    if (axis->count == 0)
        type = (tc_type){type.dtype, 1, {tc_numel(&type)}};
    tc_stepping picks = tc_repeating_picks(&type, &type);
    for (int32_t i = 0; i < shifts->count && tc_numel(&type); i++) {
        int d = axis->count ? tc_axis(axis->ints[i], type.rank) : 0;
        int64_t length = type.shape[d];
        picks.first[d] = (picks.first[d] + shifts->ints[i] % length + length) % length;
    }
    return picks;
}

static void roll(tc_evaluation *e) {
    tc_stepping picks = destinations(e);
    tc_return_picks(e->outputs[0], &picks, moved(e));
}

static void roll_grad(tc_evaluation *e) {
    tc_stepping picks = destinations(e);
    tc_take_picks(e->outputs[0], &picks, moved(e));
}

/* ---- Framing ---- */

static tc_stepping inside(const tc_evaluation *e, const tc_array *padded) {
    const int64_t *paddings = tc_call_attr(e->call, "paddings")->ints;
    tc_stepping picks = tc_repeating_picks(tc_type_of(tc_operand(e, "x")), tc_type_of(padded));
    for (int64_t d = 0; d < picks.space.rank; d++)
        picks.first[d] = paddings[2 * d];
    return picks;
}

static void pad(tc_evaluation *e) {
    tc_array *out = e->outputs[0];
    const tc_array *x = tc_operand(e, "x");
    tc_array *value = tc_array_new(e->arena, &(tc_type){tc_type_of(out)->dtype}, false);
    tc_cast(value, 0, tc_attr_array(e->arena, tc_call_attr(e->call, "pad_value")), 0);
    tc_move_to_all(out, value);
    tc_stepping picks = inside(e, out);
    tc_return_picks(out, &picks, x);
}

static void pad_grad(tc_evaluation *e) {
    tc_stepping picks = inside(e, moved(e));
    tc_take_picks(e->outputs[0], &picks, moved(e));
}

static void triangle(tc_evaluation *e, bool lower) {
    tc_array *out = e->outputs[0];
    const tc_array *x = moved(e);
    const tc_array *zero = tc_zero_like(e, out);
    const int64_t *matrix = &tc_type_of(out)->shape[tc_type_of(out)->rank - 2];
    int64_t diagonal = tc_call_int(e->call, "diagonal");
    for (int64_t i = 0, count = tc_length(out); i < count; i++) {
        int64_t offset = i % matrix[1] - i / matrix[1] % matrix[0];
        bool kept = lower ? offset <= diagonal : offset >= diagonal;
        tc_move(out, i, kept ? x : zero, kept ? i : 0, 1);
    }
}

static void tril(tc_evaluation *e) {
    triangle(e, true);
}

static void triu(tc_evaluation *e) {
    triangle(e, false);
}

static void tril_triu(tc_evaluation *e) {
    triangle(e, tc_call_int(e->call, "lower"));
}

const tc_definition tc_rearrange_definitions[] = {
    {"squeeze", same_order},
    {"squeeze_grad", same_order},
    {"unsqueeze", same_order},
    {"unsqueeze_grad", same_order},
    {"flatten", same_order},
    {"flatten_grad", same_order},
    {"expand", repeat, .repeats = tc_every_axis},
    {"expand_grad", repeat_grad},
    {"expand_as", repeat, .repeats = tc_every_axis},
    {"expand_as_grad", repeat_grad},
    {"tile", repeat},
    {"tile_grad", repeat_grad},
    {"meshgrid", meshgrid},
    {"meshgrid_grad", meshgrid_grad},
    {"flip", flip, .repeats = tc_every_axis},
    {"roll", roll},
    {"roll_grad", roll_grad},
    {"pad", pad},
    {"pad_grad", pad_grad},
    {"tril", tril},
    {"tril_grad", tril},
    {"triu", triu},
    {"triu_grad", triu},
    {"tril_triu", tril_triu},
    {"tril_triu_grad", tril_triu},
    {0},
};
