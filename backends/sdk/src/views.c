#include <tc/views.h>

#include <tc/catalogue.h>

tc_tensor tc_narrowed(const tc_tensor *x, int axis, int64_t first, int64_t count, int64_t step) {
    tc_tensor view = *x;
    view.type.shape[axis] = count;
    if (count > 0)
        view.offset += (size_t)(first * x->strides[axis]) * tc_dtype_size(x->type.dtype);
    if (count > 1)
        view.strides[axis] *= step;
    return view;
}

tc_tensor tc_reshaped(const tc_tensor *x, tc_type shape) {
    shape.dtype = x->type.dtype;
    tc_tensor view = tc_tensor_of(&shape, x->memory);
    view.offset = x->offset;
    return view;
}

static void append_axis(tc_tensor *view, int64_t length, int64_t stride) {
    view->type.shape[view->type.rank] = length;
    view->strides[view->type.rank++] = stride;
}

tc_tensor tc_along(const tc_tensor *vector, int axis, int rank) {
    tc_tensor view = *vector;
    view.type.rank = 0;
    for (int d = 0; d < rank; d++) {
        bool own = d == axis && vector->type.rank;
        append_axis(&view, own ? vector->type.shape[0] : 1, own ? vector->strides[0] : 1);
    }
    return view;
}

tc_tensor tc_flipped(const tc_tensor *x, const tc_attr *axes) {
    tc_tensor view = *x;
    for (int32_t i = 0; i < axes->count; i++) {
        int axis = tc_axis(axes->ints[i], x->type.rank);
        view = tc_narrowed(&view, axis, x->type.shape[axis] - 1, x->type.shape[axis], -1);
    }
    return view;
}

/* ---- Slices ---- */

/* NULL if the op has no such attribute. */
static const tc_attr *optional(const tc_call *call, const char *name) {
    return tc_attr_index(tc_op_find(call->op), name) >= 0 ? tc_call_attr(call, name) : NULL;
}

static int occurrences(const tc_attr *list, int64_t least, int64_t most) {
    int count = 0;
    for (int32_t i = 0; list && i < list->count; i++)
        count += least <= list->ints[i] && list->ints[i] <= most;
    return count;
}

/* How many elements a walk in this direction passes before it gets to `index`. */
static int64_t passed(int64_t index, int64_t length, bool forward) {
    index = index < -length ? -1 : index < 0 ? index + length : index;
    int64_t count = forward ? index : length - 1 - (index < length ? index : length);
    return count < 0 ? 0 : count > length ? length : count;
}

static tc_tensor sliced_along(const tc_tensor *x, int axis, int64_t start, int64_t end,
                              int64_t step) {
    int64_t length = x->type.shape[axis];
    int64_t skipped = passed(start, length, step > 0);
    int64_t span = passed(end, length, step > 0) - skipped;
    int64_t more = (span - 1) / step;
    return tc_narrowed(x, axis, step > 0 ? skipped : length - 1 - skipped,
                       span > 0 ? 1 + (step > 0 ? more : -more) : 0, step);
}

tc_tensor tc_sliced(const tc_call *call, const tc_tensor *x) {
    const tc_attr *axes = tc_call_attr(call, "axes"), *inserted = optional(call, "none_axes");
    const tc_attr *steps = optional(call, inserted ? "steps" : "strides");
    const tc_attr *decreased = optional(call, inserted ? "decrease_axes" : "decrease_axis");
    tc_tensor box = *x;
    for (int32_t i = 0; i < axes->count; i++) {
        int axis = tc_axis(axes->ints[i], x->type.rank);
        int64_t start = tc_call_attr(call, "starts")->ints[i];
        int64_t end = tc_call_attr(call, "ends")->ints[i];
        bool is_last = start == -1 && end == 0 && occurrences(decreased, axis, axis) && !steps;
        box =
            sliced_along(&box, axis, start, is_last ? INT64_MAX : end, steps ? steps->ints[i] : 1);
    }
    tc_tensor shown = box;
    shown.type.rank = 0;
    for (int d = 0; d <= box.type.rank; d++) {
        for (int n = occurrences(inserted, d, d < box.type.rank ? d : INT64_MAX); n > 0; n--)
            append_axis(&shown, 1, 1);
        if (d < box.type.rank && !occurrences(decreased, d, d))
            append_axis(&shown, box.type.shape[d], box.strides[d]);
    }
    return shown;
}

/* ---- Padding ---- */

/* Without the paddings of the first `count` axes. */
static tc_tensor trimmed(const tc_tensor *padded, const tc_attr *paddings, int count) {
    tc_tensor view = *padded;
    const int64_t *pair = paddings->ints;
    for (int d = 0; d < count; d++, pair += 2)
        view = tc_narrowed(&view, d, pair[0], view.type.shape[d] - pair[0] - pair[1], 1);
    return view;
}

tc_tensor tc_unpadded(const tc_tensor *padded, const tc_attr *paddings) {
    return trimmed(padded, paddings, padded->type.rank);
}

tc_tensor tc_padding_slab(const tc_tensor *padded, const tc_attr *paddings, int32_t entry) {
    int axis = entry / 2;
    int64_t width = paddings->ints[entry];
    tc_tensor rest = trimmed(padded, paddings, axis);
    return tc_narrowed(&rest, axis, entry % 2 ? rest.type.shape[axis] - width : 0, width, 1);
}

/* ---- Rolls and tilings ---- */

/* Cuts every corner in two, for a shift in (0, length). */
static void cut_corners(tc_corners *corners, int axis, int64_t shift) {
    int64_t rest = corners->to->type.shape[axis] - shift;
    for (int i = 0, other = corners->count; i < corners->count; i++, other++) {
        corners->to[other] = tc_narrowed(&corners->to[i], axis, 0, shift, 1);
        corners->from[other] = tc_narrowed(&corners->from[i], axis, rest, shift, 1);
        corners->to[i] = tc_narrowed(&corners->to[i], axis, shift, rest, 1);
        corners->from[i] = tc_narrowed(&corners->from[i], axis, 0, rest, 1);
    }
    corners->count *= 2;
}

tc_status tc_roll_corners(tc_job *job, const tc_tensor *to, const tc_tensor *from, bool back,
                          tc_corners *corners) {
    const tc_attr *shifts = tc_call_attr(job->call, "shifts");
    const tc_attr *axes = tc_call_attr(job->call, "axis");
    int most = 1 << (shifts->count < TC_MAX_RANK ? shifts->count : TC_MAX_RANK);
    *corners =
        (tc_corners){1, TC_NEW(job->arena, tc_tensor, most), TC_NEW(job->arena, tc_tensor, most)};
    if (axes->count == 0)
        TC_TRY(tc_job_row_major(job, from, &from));
    tc_type flat = {.rank = 1, .shape = {tc_numel(&to->type)}};
    *corners->to = axes->count ? *to : tc_reshaped(to, flat);
    *corners->from = axes->count ? *from : tc_reshaped(from, flat);

    const tc_type space = corners->to->type;
    int64_t totals[TC_MAX_RANK] = {0};
    for (int32_t i = 0; i < shifts->count; i++) {
        int axis = axes->count ? tc_axis(axes->ints[i], space.rank) : 0;
        int64_t length = space.shape[axis], shift = shifts->ints[i] % length;
        totals[axis] = (totals[axis] + length + (back ? -shift : shift)) % length;
    }
    for (int axis = 0; axis < space.rank; axis++)
        if (totals[axis])
            cut_corners(corners, axis, totals[axis]);
    return TC_OK;
}

tc_tiling tc_tiling_of(const tc_type *x, const tc_type *tiled) {
    tc_tiling tiling = {0};
    int64_t outer = tc_numel(x), run = 1;
    for (int back = 1; back <= tiled->rank || tiling.count == 0; back++) {
        int64_t length = back <= x->rank ? x->shape[x->rank - back] : 1;
        int64_t times = back <= tiled->rank ? tiled->shape[tiled->rank - back] / length : 1;
        outer /= length;
        run *= length;
        if (times > 1 || back > tiled->rank) {
            tiling.single[tiling.count] = (tc_type){x->dtype, 3, {outer, 1, run}};
            tiling.repeated[tiling.count++] = (tc_type){x->dtype, 3, {outer, times, run}};
        }
        run *= times;
    }
    return tiling;
}

/* ---- Attributes ---- */

tc_tensor tc_given_scalars(const tc_job *job, const tc_attr *scalars, const tc_attr *shape) {
    tc_type type = {TC_INT64, shape ? shape->count : 0};
    for (int d = 0; d < type.rank; d++)
        type.shape[d] = shape->ints[d];
    if (scalars->kind <= TC_ATTR_INTS)
        return tc_tensor_of(&type, (void *)scalars->ints);
    bool is_list = scalars->kind == TC_ATTR_FLOATS;
    bool is_complex = is_list ? scalars->imags != NULL : scalars->kind == TC_ATTR_COMPLEX;
    type.dtype = is_complex ? TC_COMPLEX128 : TC_FLOAT64;
    double *parts = tc_arena_alloc(job->arena, tc_bytes(&type));
    for (int64_t i = 0, at = 0; i < tc_numel(&type); i++) {
        parts[at++] = is_list ? scalars->reals[i] : scalars->real;
        if (is_complex)
            parts[at++] = is_list ? scalars->imags[i] : scalars->imag;
    }
    return tc_tensor_of(&type, parts);
}
