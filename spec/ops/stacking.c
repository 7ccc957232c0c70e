/* NumPy's stack family: compositions that lift each input to a least rank, then concat. */
#include "shapes.h"

#include <string.h>

typedef struct recipe {
    const char *op;
    int rank;        /* the least rank */
    int vector_axis; /* where a 1-D input's dimension goes */
    int join_axis;   /* or NO_JOIN */
} recipe;

enum { NO_JOIN = -1 };

static const recipe *recipe_for(const tc_call *call) {
    static const recipe recipes[] = {
        {"atleast_1d", 1, 0, NO_JOIN}, {"atleast_2d", 2, 1, NO_JOIN}, {"atleast_3d", 3, 1, NO_JOIN},
        {"hstack", 1, 0, 1},           {"vstack", 2, 1, 0},           {"row_stack", 2, 1, 0},
        {"dstack", 3, 1, 2},           {"column_stack", 2, 0, 1},
    };
    const recipe *found = recipes;
    while (strcmp(found->op, call->op) != 0)
        found++;
    return found;
}

static tc_type lift(const recipe *how, const tc_type *x) {
    if (x->rank >= how->rank)
        return *x;
    tc_type lifted = {.dtype = x->dtype, .rank = how->rank, .shape = {1, 1, 1}};
    for (int d = 0; d < x->rank; d++)
        lifted.shape[x->rank == 1 ? how->vector_axis : d] = x->shape[d];
    return lifted;
}

/* hstack joins vectors along the only axis that they have. */
static int join_axis(const recipe *how, const tc_input *x) {
    return how->rank == 1 && x->count && x->tensors[0]->type.rank <= 1 ? 0 : how->join_axis;
}

static tc_status infer_stacking(tc_inference *inference) {
    const recipe *how = recipe_for(inference->call);
    const tc_input *x = tc_call_list(inference->call, "x");
    tc_type *lifted = TC_NEW(inference->arena, tc_type, x->count);
    for (int32_t i = 0; i < x->count; i++) {
        lifted[i] = lift(how, &x->tensors[i]->type);
        if (how->join_axis == NO_JOIN)
            TC_TRY(tc_yield(inference, &lifted[i]));
    }
    if (how->join_axis == NO_JOIN)
        return x->count ? TC_OK : tc_unsupported(inference->error, "the list is empty");
    tc_attr axis = {0};
    tc_attr_set_int(&axis, inference->arena, TC_ATTR_INT, join_axis(how, x));
    return tc_infer_concat(inference, lifted, x->count, &axis);
}

static const tc_tensor *reshape(tc_composer *composer, const tc_tensor *x, tc_type lifted,
                                int32_t yields) {
    /* reshape infers one unknown dimension. Further ones have not moved, so a 0 copies them. */
    bool inferring = false;
    for (int d = 0; d < lifted.rank; d++) {
        bool unknown = lifted.shape[d] == TC_UNKNOWN_DIM;
        if (unknown && inferring)
            lifted.shape[d] = 0;
        inferring = inferring || unknown;
    }
    tc_call *part = tc_call_new(composer->arena, tc_op_find("reshape"));
    tc_call_set_tensor(part, composer->arena, "x", x);
    tc_attr_set_ints(tc_call_edit_attr(part, "shape"), composer->arena, lifted.shape, lifted.rank);
    return composer->emit(composer, part, yields);
}

static void compose_stacking(const tc_call *call, tc_composer *composer) {
    const recipe *how = recipe_for(call);
    const tc_input *x = tc_call_list(call, "x");
    const tc_tensor **pieces = TC_NEW(composer->arena, const tc_tensor *, x->count);
    for (int32_t i = 0; i < x->count; i++) {
        tc_type lifted = lift(how, &x->tensors[i]->type);
        if (how->join_axis == NO_JOIN)
            reshape(composer, x->tensors[i], lifted, i);
        else if (lifted.rank == x->tensors[i]->type.rank)
            pieces[i] = x->tensors[i];
        else
            pieces[i] = reshape(composer, x->tensors[i], lifted, TC_INTERMEDIATE);
    }
    if (how->join_axis == NO_JOIN)
        return;
    tc_call *concat = tc_call_new(composer->arena, tc_op_find("concat"));
    tc_call_set_list(concat, composer->arena, "x", pieces, x->count);
    tc_attr_set_int(tc_call_edit_attr(concat, "axis"), composer->arena, TC_ATTR_INT,
                    join_axis(how, x));
    composer->emit(composer, concat, 0);
}

#define COMPOSITION(op_name)                                                                       \
    .name = (op_name), .inputs = {{"x", TC_LIST}}, .dtypes = TC_ALL_DTYPES,                        \
    .infer = infer_stacking, .compose = compose_stacking

#define LIFT(op_name, result)                                                                      \
    {                                                                                              \
        COMPOSITION(op_name),                                                                      \
            .outputs = {{"out", TC_LIST, .view = "x"}}, .vjp = {.rule = 2},                        \
            .rules = {(result), "x_grad[i] is out_grad[i] in the shape of x[i]."},                 \
    }

#define JOIN(op_name, result)                                                                      \
    {                                                                                              \
        COMPOSITION(op_name),                                                                      \
            .outputs = {{"out"}}, .vjp = {.rule = 4},                                              \
            .rules = {                                                                             \
                (result), "The list is not empty, and its tensors have one dtype.",                \
                "Once reshaped, all tensors have one rank and agree on every other axis.",         \
                "x_grad[i] is the part of out_grad that x[i] filled, in the shape of x[i]."},      \
    }

const tc_op tc_stacking_ops[] = {
    LIFT("atleast_1d", "out[i] is x[i], with [] reshaped to [1]."),
    LIFT("atleast_2d", "out[i] is x[i], with [] reshaped to [1, 1] and [n] to [1, n]."),
    LIFT("atleast_3d", "out[i] is x[i], with [] reshaped to [1, 1, 1], [n] to [1, n, 1] and [m, n] "
                       "to [m, n, 1]."),
    JOIN("hstack", "out is the concat of atleast_1d(x): along axis 0 if the first of them is 1-D, "
                   "else along axis 1."),
    JOIN("vstack", "out is the concat of atleast_2d(x) along axis 0."),
    JOIN("row_stack", "out is the concat of atleast_2d(x) along axis 0."),
    JOIN("dstack", "out is the concat of atleast_3d(x) along axis 2."),
    JOIN("column_stack",
         "out is the concat of x along axis 1, with [] reshaped to [1, 1] and [n] to [n, 1]."),
    {0},
};
