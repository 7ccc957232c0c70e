/* Writing a tensor at indices. Each op says where its updates go, and what they do there. */
#include "selection.h"

static const tc_indexing how = {TC_OUT_OF_RANGE};

/* Element i of `space` goes to pick i. The updates broadcast to it. */
typedef struct route {
    tc_picks picks;
    tc_type space;
} route;

typedef enum effect { REPLACE, REPLACE_BY_SUM, ADD } effect;

/* ---- Writing ---- */

/* The updates of a call, by the element that they go to. */
typedef struct arrivals {
    const tc_array *updates;
    const tc_type *space;
    tc_pickers pickers;
} arrivals;

static int64_t update_of(const arrivals *a, int64_t link) {
    return tc_broadcast_source(a->space, tc_type_of(a->updates), link - 1);
}

/* Of the updates that go to one element, the one that the backend kept, or else the last. */
static int64_t survivor(tc_evaluation *e, const arrivals *a, int64_t at, tc_array *trial) {
    const tc_array *claimed = tc_claimed(e, 0);
    int64_t last = a->pickers.first[at];
    if (!claimed || !a->pickers.next[last - 1])
        return update_of(a, last);
    const char *kept = (char *)claimed->tensor.memory + (size_t)at * tc_dtype_size(e->m.dtype);
    for (int64_t link = last; link; link = a->pickers.next[link - 1]) {
        tc_move(trial, 0, a->updates, update_of(a, link), 1);
        if (tc_compare(trial, kept, NULL).wrong == 0)
            return update_of(a, link);
    }
    return update_of(a, last);
}

static tc_number total(tc_evaluation *e, const arrivals *a, int64_t at, const tc_array *start) {
    tc_sum sum = tc_sum_start_in_output(e->m);
    int64_t terms = start != NULL;
    if (start)
        tc_sum_add(&sum, tc_load(start, at));
    for (int64_t link = a->pickers.first[at]; link; link = a->pickers.next[link - 1], terms++)
        tc_sum_add(&sum, tc_load(a->updates, update_of(a, link)));
    e->terms = terms > e->terms ? terms : e->terms;
    return tc_sum_result(&sum);
}

static void update(tc_evaluation *e, const tc_array *updates, route r, effect what) {
    const tc_array *x = tc_operand(e, "x");
    tc_array *out = e->outputs[0];
    tc_array *trial = tc_array_new(e->arena, &(tc_type){e->m.dtype}, false);
    arrivals a = {updates, &r.space, tc_pickers_of(e, r.picks, tc_length(x))};
    for (int64_t at = 0, count = tc_length(x); at < count; at++) {
        if (!a.pickers.first[at])
            tc_move(out, at, x, at, 1);
        else if (what == REPLACE)
            tc_move(out, at, updates, survivor(e, &a, at, trial), 1);
        else
            tc_store(out, at, total(e, &a, at, what == ADD ? x : NULL));
    }
}

/* ---- Gradients ---- */

static void x_grad(tc_evaluation *e, tc_picks picks, effect what) {
    const tc_array *g = tc_operand(e, "out_grad");
    tc_pickers pickers = tc_pickers_of(e, picks, tc_length(g));
    for (int64_t at = 0, count = tc_length(g); at < count; at++) {
        if (pickers.first[at] && what != ADD)
            tc_store(e->outputs[0], at, tc_constant(0));
        else
            tc_move(e->outputs[0], at, g, at, 1);
    }
}

static void updates_grad(tc_evaluation *e, tc_picks picks) {
    tc_take(e->outputs[1], tc_operand(e, "out_grad"), picks);
    for (int64_t unused = picks.count; unused < tc_length(e->outputs[1]); unused++)
        tc_store(e->outputs[1], unused, tc_constant(0));
}

/* ---- scatter and scatter_nd_add ---- */

static tc_picks rows_of(tc_evaluation *e, const char *input) {
    return tc_pick_listed(e, how, tc_type_of(tc_operand(e, input)), tc_operand(e, "index"), 0);
}

static tc_picks slices_of(tc_evaluation *e, const char *input) {
    return tc_pick_at_coordinates(e, how, tc_type_of(tc_operand(e, input)), tc_operand(e, "index"));
}

static void scatter(tc_evaluation *e) {
    const tc_array *updates = tc_operand(e, "updates");
    update(e, updates, (route){rows_of(e, "x"), *tc_type_of(updates)},
           tc_call_int(e->call, "overwrite") ? REPLACE : REPLACE_BY_SUM);
}

static void scatter_grad(tc_evaluation *e) {
    tc_picks picks = rows_of(e, "out_grad");
    x_grad(e, picks, REPLACE);
    updates_grad(e, picks);
}

static void scatter_nd_add(tc_evaluation *e) {
    const tc_array *updates = tc_operand(e, "updates");
    update(e, updates, (route){slices_of(e, "x"), *tc_type_of(updates)}, ADD);
}

static void scatter_nd_add_grad(tc_evaluation *e) {
    tc_picks picks = slices_of(e, "out_grad");
    x_grad(e, picks, ADD);
    updates_grad(e, picks);
}

/* ---- index_put ---- */

/* A mask as an index into its own axes, flattened. */
static const tc_array *as_index(tc_evaluation *e, const tc_array *mask) {
    tc_picks hits = tc_pick_true(e, tc_type_of(mask), mask);
    return tc_array_of(e->arena, &(tc_type){TC_INT64, 1, {hits.count}}, hits.at);
}

static bool broadcasts_to(const tc_type *value, const tc_type *space) {
    tc_type both = *space;
    return tc_widen_shape(&both, value) && tc_type_equal(&both, space);
}

static route indexed(tc_evaluation *e) {
    const tc_type *x = tc_type_of(tc_operand(e, "x"));
    const tc_input *given = tc_call_list(e->call, "indices");
    const tc_array *indices[TC_MAX_RANK] = {0};
    int64_t lengths[TC_MAX_RANK] = {0};
    tc_type space = {x->dtype};
    int axis = 0;
    bool fits = true;
    for (int32_t k = 0; k < given->count; k++) {
        const tc_array *index = tc_listed(given, k);
        bool is_mask = tc_type_of(index)->dtype == TC_BOOL;
        indices[k] = is_mask ? as_index(e, index) : index;
        lengths[k] = is_mask ? tc_length(index) : x->shape[axis];
        axis += is_mask ? tc_type_of(index)->rank : 1;
        fits = tc_widen_shape(&space, tc_type_of(indices[k])) && fits;
    }
    route r = {.space = space};
    for (int d = axis; d < x->rank; d++)
        r.space.shape[r.space.rank++] = x->shape[d];
    if (!fits || !broadcasts_to(tc_type_of(tc_operand(e, "value")), &r.space))
        tc_refuse_data(e, TC_INVALID_ARGUMENT, 4,
                       "the true elements of a mask do not broadcast with the other operands");
    tc_picks slices = tc_picks_for(e, &space);
    for (int64_t i = 0; i < slices.count; i++) {
        for (int32_t k = 0; k < given->count; k++) {
            int64_t at = tc_broadcast_source(&space, tc_type_of(indices[k]), i);
            slices.at[i] =
                slices.at[i] * lengths[k] + tc_coordinate(e, how, indices[k], at, lengths[k]);
        }
    }
    r.picks = tc_pick_slices(e, x, axis, slices.at, slices.count);
    return r;
}

static effect effect_of_put(const tc_evaluation *e) {
    return tc_call_int(e->call, "accumulate") ? ADD : REPLACE;
}

static void index_put(tc_evaluation *e) {
    update(e, tc_operand(e, "value"), indexed(e), effect_of_put(e));
}

static void index_put_grad(tc_evaluation *e) {
    route r = indexed(e);
    if (e->error->kind || e->too_costly)
        return;
    x_grad(e, r.picks, effect_of_put(e));
    const tc_array *g = tc_operand(e, "out_grad");
    tc_groups uses = tc_groups_of_broadcast(&r.space, tc_type_of(e->outputs[1]));
    for (int64_t i = 0; i < uses.count; i++) {
        tc_sum sum = tc_sum_start(e->m);
        for (int64_t k = 0; k < uses.length; k++)
            tc_sum_add(&sum, tc_load(g, r.picks.at[tc_member(&uses, i, k)]));
        tc_store(e->outputs[1], i, tc_sum_result(&sum));
    }
}

const tc_definition tc_scatter_definitions[] = {
    {"scatter", scatter},
    {"scatter_grad", scatter_grad},
    {"scatter_nd_add", scatter_nd_add},
    {"scatter_nd_add_grad", scatter_nd_add_grad},
    {"index_put", index_put},
    {"index_put_grad", index_put_grad},
    {0},
};
