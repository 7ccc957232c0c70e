#include <tc/selection.h>

#include <tc/catalogue.h>

#include <inttypes.h>
#include <string.h>

enum { DATA_RULE = 3, VALUE_RULE = 4 };

static tc_tensor broadcast_to(const tc_tensor *x, const tc_type *shape) {
    tc_tensor view = *x;
    view.type = *shape;
    view.type.dtype = x->type.dtype;
    for (int d = 0, own = x->type.rank - shape->rank; d < shape->rank; d++, own++)
        view.strides[d] = own < 0 || x->type.shape[own] == 1 ? 0 : x->strides[own];
    return view;
}

/* Rule T6, into *space. False if the shapes do not broadcast. */
static bool stretch(tc_type *space, const tc_type *other) {
    tc_type both = {space->dtype, space->rank > other->rank ? space->rank : other->rank};
    bool fits = true;
    for (int back = 1; back <= both.rank; back++) {
        int64_t a = back > space->rank ? 1 : space->shape[space->rank - back];
        int64_t b = back > other->rank ? 1 : other->shape[other->rank - back];
        both.shape[both.rank - back] = a == 1 ? b : a;
        fits = fits && (a == b || a == 1 || b == 1);
    }
    *space = both;
    return fits;
}

/* Rows that run along axes [first, end), chosen once per element of `space`. */
static void cut_into_rows(tc_selection *s, const tc_type *space, int first, int end) {
    const tc_type *x = &s->indexed;
    s->whole =
        (tc_around){tc_extent(x, 0, first), tc_extent(x, first, end), tc_extent(x, end, x->rank)};
    s->origins = (tc_tensor){.type = *space};
    s->selected = (tc_type){x->dtype, first};
    memcpy(s->selected.shape, x->shape, sizeof x->shape);
    for (int d = 0; d < space->rank; d++)
        s->selected.shape[s->selected.rank++] = space->shape[d];
    for (int d = end; d < x->rank; d++)
        s->selected.shape[s->selected.rank++] = x->shape[d];
}

static void add_subscript(tc_selection *s, const tc_tensor *index, int64_t length, int64_t rows) {
    s->subscripts[s->count++] =
        (tc_subscript){broadcast_to(index, &s->origins.type), -length, length, rows};
}

/* ---- The ways to choose ---- */

static void by_list(tc_selection *s, tc_tensor index, int axis) {
    index.type.rank = index.type.rank > 0;
    cut_into_rows(s, &index.type, axis, axis + 1);
    add_subscript(s, &index, s->whole.length, 1);
}

static void by_element(tc_selection *s, const tc_tensor *index, int axis) {
    tc_tensor x = tc_tensor_of(&s->indexed, NULL);
    cut_into_rows(s, &index->type, 0, x.type.rank);
    add_subscript(s, index, x.type.shape[axis], x.strides[axis]);
    for (int d = 0; d < index->type.rank; d++)
        s->origins.strides[d] = d == axis ? 0 : x.strides[d];
}

static void by_coordinates(tc_selection *s, tc_tensor index) {
    int depth = (int)index.type.shape[--index.type.rank];
    cut_into_rows(s, &index.type, 0, depth);
    for (int d = 0; d < depth; d++) {
        add_subscript(s, &index, s->indexed.shape[d], tc_extent(&s->indexed, d + 1, depth));
        index.offset += (size_t)index.strides[index.type.rank] * tc_dtype_size(index.type.dtype);
    }
}

static tc_status by_mask(tc_job *job, tc_finder find, tc_selection *s, const tc_tensor *mask) {
    stretch(&s->indexed, &mask->type);
    tc_tensor everywhere = broadcast_to(mask, &s->indexed), hits;
    TC_TRY(find(job, &everywhere, &hits));
    cut_into_rows(s, &hits.type, 0, s->indexed.rank);
    add_subscript(s, &hits, s->whole.length, 1);
    if (!tc_op_find(job->call->op)->forward)
        return TC_OK;
    int64_t given = tc_numel(&tc_call_tensor(job->call, "out_grad")->type);
    if (given == hits.type.shape[0])
        return TC_OK;
    return tc_job_refuse(job, TC_INVALID_ARGUMENT, DATA_RULE,
                         tc_format(job->arena,
                                   "out_grad has %" PRId64 " elements where the mask selects "
                                   "%" PRId64,
                                   given, hits.type.shape[0]));
}

static tc_status by_indices(tc_job *job, tc_finder find, tc_selection *s, const tc_input *given) {
    tc_tensor indices[TC_MAX_RANK];
    int axes[TC_MAX_RANK + 1] = {0}; /* where those of each index begin */
    tc_type space = {TC_INT64};
    bool fits = true;
    for (int32_t i = 0; i < given->count; i++) {
        indices[i] = *given->tensors[i];
        bool is_mask = indices[i].type.dtype == TC_BOOL;
        axes[i + 1] = axes[i] + (is_mask ? indices[i].type.rank : 1);
        if (is_mask)
            TC_TRY(find(job, given->tensors[i], &indices[i]));
        fits = stretch(&space, &indices[i].type) && fits;
    }
    int end = axes[given->count];
    cut_into_rows(s, &space, 0, end);
    for (int32_t i = 0; i < given->count; i++)
        add_subscript(s, &indices[i], tc_extent(&s->indexed, axes[i], axes[i + 1]),
                      tc_extent(&s->indexed, axes[i + 1], end));
    tc_type filled = s->selected;
    if (fits && stretch(&filled, &tc_call_tensor(job->call, "value")->type) &&
        tc_type_equal(&filled, &s->selected))
        return TC_OK;
    return tc_job_refuse(job, TC_INVALID_ARGUMENT, VALUE_RULE,
                         "the true elements of a mask do not broadcast with the other operands");
}

/* ---- The ops ---- */

static bool is(const tc_op *op, const char *name) {
    return strcmp(op->name, name) == 0;
}

/* An input of the forward op. Where the gradient op lacks x, out_grad has its type. */
static const tc_input *input_of(const tc_job *job, const tc_op *forward, int port) {
    const char *name = forward->inputs[port].name;
    bool saved = tc_port_index(tc_op_find(job->call->op)->inputs, name) >= 0;
    return tc_call_list(job->call, saved ? name : "out_grad");
}

tc_status tc_select(tc_job *job, tc_finder find, tc_selection *s) {
    const tc_op *op = tc_op_find(job->call->op);
    op = op->forward ? op->forward : op;
    const tc_tensor *x = input_of(job, op, 0)->tensors[0];
    bool invalid = is(op, "index_select") || is(op, "index_sample") || is(op, "gather_nd") ||
                   is(op, "one_hot");
    *s = (tc_selection){x->type, .refusal = invalid ? TC_INVALID_ARGUMENT : TC_OUT_OF_RANGE};
    if (is(op, "one_hot")) {
        s->indexed = job->types[0];
        by_element(s, x, x->type.rank);
        s->subscripts[0].least = 0;
        return TC_OK;
    }
    const tc_input *indices = input_of(job, op, 1);
    const tc_tensor *index = indices->tensors[0];
    int64_t axis = tc_attr_index(op, "axis") < 0 ? 0 : tc_call_int(job->call, "axis");
    if (is(op, "index_put"))
        return by_indices(job, find, s, indices);
    if (is(op, "masked_select"))
        return by_mask(job, find, s, index);
    if (is(op, "gather_nd") || is(op, "scatter_nd_add")) {
        by_coordinates(s, *index);
    } else if (is(op, "index_sample")) {
        by_element(s, index, 1);
        s->subscripts[0].least = 0;
    } else if (is(op, "take_along_axis")) {
        by_element(s, index, tc_axis(axis, x->type.rank));
    } else {
        by_list(s, *index, tc_axis(axis, x->type.rank));
    }
    return TC_OK;
}

tc_status tc_refuse_index(tc_job *job, const tc_selection *selection, const tc_subscript *subscript,
                          int64_t index) {
    return tc_job_refuse(job, selection->refusal, DATA_RULE,
                         tc_format(job->arena,
                                   "the index %" PRId64 " is not in [%" PRId64 ", %" PRId64 ")",
                                   index, subscript->least, subscript->length));
}
