#include <tc/geometry.h>

static int64_t step_along(const tc_tensor *operand, const tc_type *space, int axis) {
    int own = axis - (space->rank - operand->type.rank);
    return own < 0 || operand->type.shape[own] == 1 ? 0 : operand->strides[own];
}

static void append_axis(tc_loop *loop, const tc_type *space, int axis,
                        const tc_tensor *const *operands, int count) {
    int64_t length = space->shape[axis];
    if (length == 1)
        return;
    int last = loop->rank - 1;
    bool merges = true;
    for (int i = 0; i < count; i++)
        merges = merges && loop->strides[i][last] == length * step_along(operands[i], space, axis);
    if (!merges && loop->shape[last] != 1) {
        last = loop->rank++;
        loop->shape[last] = 1;
    }
    loop->shape[last] *= length;
    loop->count *= length;
    for (int i = 0; i < count; i++)
        loop->strides[i][last] = step_along(operands[i], space, axis);
}

static const tc_loop once = {.rank = 1, .count = 1, .shape = {1}};

tc_loop tc_loop_over(const tc_type *space, const tc_tensor *const *operands, int count) {
    tc_loop loop = once;
    for (int axis = 0; axis < space->rank; axis++)
        append_axis(&loop, space, axis, operands, count);
    return loop;
}

tc_reduction tc_reduction_over(const tc_type *space, const tc_tensor *const *operands, int count) {
    tc_reduction reduction = {once, once};
    for (int axis = 0; axis < space->rank; axis++) {
        bool summed = step_along(operands[0], space, axis) == 0;
        append_axis(summed ? &reduction.summed : &reduction.kept, space, axis, operands, count);
    }
    return reduction;
}

tc_tensor tc_with_kept_axes(const tc_tensor *reduced, const tc_type *x, const tc_attr *axes) {
    if (reduced->type.rank == x->rank)
        return *reduced;
    bool gone[TC_MAX_RANK] = {0};
    for (int32_t i = 0; i < axes->count; i++)
        gone[tc_axis(axes->ints[i], x->rank)] = true;
    tc_tensor kept = *reduced;
    kept.type.rank = x->rank;
    for (int d = 0, from = 0; d < x->rank; d++) {
        bool present = axes->count && !gone[d];
        kept.type.shape[d] = present ? x->shape[d] : 1;
        kept.strides[d] = present ? reduced->strides[from++] : 1;
    }
    return kept;
}

tc_tensor tc_permuted(const tc_tensor *x, const tc_attr *perm, bool inverse) {
    tc_tensor view = *x;
    for (int d = 0; d < x->type.rank; d++) {
        int axis = tc_axis(perm->ints[d], x->type.rank);
        view.type.shape[inverse ? axis : d] = x->type.shape[inverse ? d : axis];
        view.strides[inverse ? axis : d] = x->strides[inverse ? d : axis];
    }
    return view;
}

tc_around tc_around_axis(const tc_type *type, int64_t axis) {
    int at = tc_axis(axis, type->rank);
    return (tc_around){.outer = tc_extent(type, 0, at),
                       .length = type->rank ? type->shape[at] : 1,
                       .inner = tc_extent(type, at + 1, type->rank)};
}

static tc_pieces pieces_of(const tc_job *job, const tc_tensor *whole, int64_t axis,
                           const tc_input *list) {
    tc_pieces pieces = {.whole = whole,
                        .rows = tc_around_axis(&whole->type, axis).outer,
                        .count = list ? list->count : job->call->output_count,
                        .tensors = list ? list->tensors : job->outputs};
    int64_t *starts = TC_NEW(job->arena, int64_t, pieces.count + 1);
    for (int32_t i = 0; i < pieces.count && pieces.rows; i++) {
        const tc_type *type = list ? &list->tensors[i]->type : &job->types[i];
        starts[i + 1] = starts[i] + tc_numel(type) / pieces.rows;
    }
    pieces.starts = starts;
    return pieces;
}

tc_pieces tc_join_pieces(const tc_job *job, int64_t axis) {
    return pieces_of(job, job->outputs[0], axis, &job->call->inputs[0]);
}

tc_pieces tc_split_pieces(const tc_job *job, int64_t axis) {
    return pieces_of(job, job->call->inputs[job->call->input_count - 1].tensors[0], axis, NULL);
}

tc_tensor tc_swap_last_axes(const tc_tensor *matrices) {
    tc_tensor view = *matrices;
    for (int back = 1; back <= 2; back++) {
        view.type.shape[view.type.rank - back] = matrices->type.shape[view.type.rank - 3 + back];
        view.strides[view.type.rank - back] = matrices->strides[view.type.rank - 3 + back];
    }
    return view;
}

static void append_unit_axis(tc_tensor *tensor) {
    tensor->type.shape[tensor->type.rank] = 1;
    tensor->strides[tensor->type.rank++] = 1;
}

tc_matrices tc_as_matrices(const tc_call *call, const tc_tensor *x, const tc_tensor *y,
                           const tc_tensor *out) {
    tc_matrices m = {*x, *y, *out};
    if (y->type.rank == 1) {
        append_unit_axis(&m.y);
        append_unit_axis(&m.out);
    } else if (tc_call_int(call, "transpose_y")) {
        m.y = tc_swap_last_axes(y);
    }
    if (x->type.rank == 1) {
        append_unit_axis(&m.x);
        append_unit_axis(&m.out);
        m.out = tc_swap_last_axes(&m.out);
    }
    if (x->type.rank == 1 || tc_call_int(call, "transpose_x"))
        m.x = tc_swap_last_axes(&m.x);
    return m;
}
