/* Reading a tensor at indices. Each op says which elements it picks. Its result is those, and its
 * gradient adds them back. */
#include "selection.h"

#include <inttypes.h>

static const tc_array *source(const tc_evaluation *e) {
    return tc_listed(&e->call->inputs[0], 0);
}

static const tc_array *indices(const tc_evaluation *e) {
    return tc_listed(&e->call->inputs[1], 0);
}

static int axis_of(const tc_evaluation *e) {
    return tc_axis(tc_call_int(e->call, "axis"), tc_type_of(source(e))->rank);
}

static void take(tc_evaluation *e, tc_picks picks) {
    tc_take(e->outputs[0], source(e), picks);
}

static void add_back(tc_evaluation *e, tc_picks picks, tc_sum empty) {
    const tc_array *g = tc_operand(e, "out_grad");
    int64_t elements = tc_length(e->outputs[0]);
    tc_pickers pickers = tc_pickers_of(e, picks, elements);
    for (int64_t at = 0; at < elements; at++) {
        tc_sum sum = empty;
        for (int64_t i = pickers.first[at]; i; i = pickers.next[i - 1])
            tc_sum_add(&sum, tc_load(g, i - 1));
        tc_store(e->outputs[0], at, tc_sum_result(&sum));
    }
}

/* ---- What each op picks ---- */

static tc_picks listed(tc_evaluation *e, tc_error_kind refusal) {
    return tc_pick_listed(e, (tc_indexing){refusal}, tc_type_of(source(e)), indices(e), axis_of(e));
}

static tc_picks at_coordinates(tc_evaluation *e) {
    return tc_pick_at_coordinates(e, (tc_indexing){TC_INVALID_ARGUMENT}, tc_type_of(source(e)),
                                  indices(e));
}

static tc_picks along(tc_evaluation *e, tc_indexing how, int axis) {
    const tc_type *x = tc_type_of(source(e));
    const tc_type *space = tc_type_of(indices(e));
    tc_picks picks = tc_picks_for(e, space);
    for (int64_t i = 0; i < picks.count; i++) {
        for (int d = 0; d < x->rank; d++) {
            int64_t own = i / tc_extent(space, d + 1, space->rank) % space->shape[d];
            picks.at[i] = picks.at[i] * x->shape[d] +
                          (d == axis ? tc_coordinate(e, how, indices(e), i, x->shape[d]) : own);
        }
    }
    return e->error->kind ? (tc_picks){0} : picks;
}

static tc_picks in_each_row(tc_evaluation *e) {
    return along(e, (tc_indexing){TC_INVALID_ARGUMENT, .never_negative = true}, 1);
}

static tc_picks along_the_axis(tc_evaluation *e) {
    return along(e, (tc_indexing){TC_OUT_OF_RANGE}, axis_of(e));
}

static tc_picks masked(tc_evaluation *e) {
    const tc_type *x = tc_type_of(source(e));
    tc_type space = *x;
    tc_widen_shape(&space, tc_type_of(indices(e)));
    tc_picks picks = tc_pick_true(e, &space, indices(e));
    for (int64_t i = 0; i < picks.count; i++)
        picks.at[i] = tc_broadcast_source(&space, x, picks.at[i]);
    return picks;
}

/* ---- The ops ---- */

static void gather(tc_evaluation *e) {
    take(e, listed(e, TC_OUT_OF_RANGE));
}

static void gather_grad(tc_evaluation *e) {
    add_back(e, listed(e, TC_OUT_OF_RANGE), tc_sum_start_in_output(e->m));
}

static void index_select(tc_evaluation *e) {
    take(e, listed(e, TC_INVALID_ARGUMENT));
}

static void index_select_grad(tc_evaluation *e) {
    add_back(e, listed(e, TC_INVALID_ARGUMENT), tc_sum_start_in_output(e->m));
}

static void index_sample(tc_evaluation *e) {
    take(e, in_each_row(e));
}

static void index_sample_grad(tc_evaluation *e) {
    add_back(e, in_each_row(e), tc_sum_start_in_output(e->m));
}

static void gather_nd(tc_evaluation *e) {
    take(e, at_coordinates(e));
}

static void gather_nd_grad(tc_evaluation *e) {
    add_back(e, at_coordinates(e), tc_sum_start_in_output(e->m));
}

static void take_along_axis(tc_evaluation *e) {
    take(e, along_the_axis(e));
}

static void take_along_axis_grad(tc_evaluation *e) {
    add_back(e, along_the_axis(e), tc_sum_start_in_output(e->m));
}

static void masked_select(tc_evaluation *e) {
    tc_picks picks = masked(e);
    if (tc_resize_output(e, 0, &(tc_type){e->m.dtype, 1, {picks.count}}))
        take(e, picks);
}

static void masked_select_grad(tc_evaluation *e) {
    tc_picks picks = masked(e);
    int64_t given = tc_length(tc_operand(e, "out_grad"));
    if (given == picks.count)
        add_back(e, picks, tc_sum_start(e->m));
    else if (!e->too_costly)
        tc_refuse_data(e, TC_INVALID_ARGUMENT, 3,
                       "out_grad has %" PRId64 " elements where the mask selects %" PRId64, given,
                       picks.count);
}

static void one_hot(tc_evaluation *e) {
    const tc_indexing how = {TC_INVALID_ARGUMENT, .never_negative = true};
    int64_t classes = tc_call_int(e->call, "num_classes");
    for (int64_t i = 0; i < tc_length(source(e)); i++) {
        int64_t hot = tc_coordinate(e, how, source(e), i, classes);
        for (int64_t c = 0; c < classes; c++)
            tc_store_signed(e->outputs[0], i * classes + c, tc_constant(c == hot));
    }
}

/* Every piece picks the whole result again, so only the source may be huge. */
static unsigned no_axis(const tc_evaluation *e) {
    (void)e;
    return 0;
}

const tc_definition tc_gather_definitions[] = {
    {"gather", gather, .repeats = no_axis},
    {"gather_grad", gather_grad},
    {"index_select", index_select, .repeats = no_axis},
    {"index_select_grad", index_select_grad},
    {"index_sample", index_sample, .repeats = no_axis},
    {"index_sample_grad", index_sample_grad},
    {"gather_nd", gather_nd, .repeats = no_axis},
    {"gather_nd_grad", gather_nd_grad},
    {"take_along_axis", take_along_axis, .repeats = no_axis},
    {"take_along_axis_grad", take_along_axis_grad},
    {"masked_select", masked_select},
    {"masked_select_grad", masked_select_grad},
    {"one_hot", one_hot},
    {0},
};
