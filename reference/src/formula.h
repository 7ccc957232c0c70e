/* What a reference op is written with. */
#ifndef TC_FORMULA_H
#define TC_FORMULA_H

#include "array.h"
#include "sum.h"

#include <tc/catalogue.h>

#define TC_MAX_TERMS 0x1p28

/* One evaluation of a valid call. */
typedef struct tc_evaluation {
    const tc_call *call;
    tc_math m; /* of the first output's dtype */
    tc_arena *arena;
    /* Ready to be filled. One whose shape depends on the data is empty until tc_resize_output. */
    tc_array **outputs;
    int64_t terms;        /* for tc_arrays.terms */
    bool too_costly;      /* set instead of adding up more than TC_MAX_TERMS */
    struct tc_rows *rows; /* for tc_arrays.rows */
    tc_error *error;      /* its kind is set if the call is refused for what its inputs hold */
    int64_t period;       /* if not 0, every input repeats after this many elements */
    const tc_array *const *claimed; /* see tc_claimed */
    const tc_error *rejection;      /* for tc_arrays.rejection */
    tc_draw_facts draw;             /* for tc_arrays.draw */
    bool unrounded, out_of_memory, follows_claims;
} tc_evaluation;

/* Refuses the call, by the op's own rule `number`. */
void tc_refuse_data(tc_evaluation *e, tc_error_kind kind, int number, const char *format, ...)
    TC_PRINTF(4, 5);

/* Rule T14. The backend's own output, if there is one and it has the right type; else NULL. */
const tc_array *tc_claimed(tc_evaluation *e, int32_t index);
/* The claimed outputs break the op's own rule `number`. The first reason stands. */
void tc_reject(tc_evaluation *e, int number, const char *format, ...) TC_PRINTF(3, 4);

/* Replaces an output whose shape depends on the data. If that is too large, the evaluation fails
 * and this gives NULL. */
tc_array *tc_resize_output(tc_evaluation *e, int32_t index, const tc_type *type);
/* The first tensor of an output, or NULL if the call has none or does not want it. */
tc_array *tc_output(const tc_evaluation *e, const char *name);

const tc_array *tc_operand(const tc_evaluation *e, const char *name);
const tc_array *tc_listed(const tc_input *list, int32_t index);

/* The operands of an elementwise formula at one position. */
typedef struct tc_at {
    const tc_call *call;
    tc_math m;
    tc_number x, y, z;             /* the forward op's inputs, in order; 0 if left out */
    tc_number out;                 /* its output, in a gradient that saves it */
    tc_number g;                   /* out_grad */
    tc_number attrs[TC_MAX_ATTRS]; /* the float attributes, each at its place in the catalogue */
} tc_at;

typedef tc_number (*tc_formula)(const tc_at *at);

typedef struct tc_definition {
    const char *op;
    void (*evaluate)(tc_evaluation *e);
    /* Instead of `evaluate`, a formula per output. The inputs are broadcast, and a gradient is
     * summed over the axes along which its input was. */
    tc_formula elementwise[3];
    bool signed_zeros; /* rule N8 */
    /* Lets `evaluate` be judged in pieces, so it must spend little time outside the windows of its
     * outputs. Gives a bit for each axis along which an output repeats with the inputs' period: one
     * whose coordinate only ever goes, times some stride, into the index of an input. */
    unsigned (*repeats)(const tc_evaluation *e);
    bool has_windows; /* without `repeats`: it too spends little time outside them */
} tc_definition;

/* What most ops give for `repeats`, and what holds for every elementwise formula. */
unsigned tc_every_axis(const tc_evaluation *e);

const tc_definition *tc_find_definition(const char *op); /* NULL if there is none */
void tc_evaluate_elementwise(const tc_evaluation *e, const tc_definition *definition);
/* Fills the windows of e->outputs. The statuses are those of tc_evaluate. */
tc_status tc_run_definition(const tc_definition *definition, tc_evaluation *e);

/* Each family's definitions end with one that has no op. */
extern const tc_definition tc_movement_definitions[], tc_elementwise_definitions[],
    tc_activation_definitions[], tc_reduce_definitions[], tc_linalg_definitions[],
    tc_index_definitions[], tc_embedding_definitions[], tc_sparse_definitions[],
    tc_unary_definitions[], tc_binary_definitions[], tc_compare_definitions[],
    tc_rearrange_definitions[], tc_slice_definitions[], tc_gather_definitions[],
    tc_scatter_definitions[], tc_scan_definitions[], tc_conv_definitions[], tc_pool_definitions[],
    tc_einsum_definitions[], tc_norm_definitions[], tc_loss_definitions[],
    tc_optimizer_definitions[], tc_amp_definitions[], tc_attention_definitions[],
    tc_rnn_definitions[], tc_interpolate_definitions[], tc_vision_definitions[],
    tc_random_definitions[], tc_creation_definitions[];

/* ---- Indexing ---- */

/* The element of `operand` that is broadcast to element `index` of `space`. */
int64_t tc_broadcast_source(const tc_type *space, const tc_type *operand, int64_t index);

/* The elements of a shape, in `count` groups of `length`: each runs along the chosen axes. */
typedef struct tc_groups {
    tc_type space;
    bool along[TC_MAX_RANK];
    int64_t count, length;
    int64_t period, distinct; /* see tc_folded; otherwise 0 and `length` */
} tc_groups;

/* Along the axes that an attribute names; along all if it names none. */
tc_groups tc_groups_along(const tc_type *space, const tc_attr *axes);
/* One group per element of `operand`: the elements of `space` that it is broadcast to. */
tc_groups tc_groups_of_broadcast(const tc_type *space, const tc_type *operand);
int64_t tc_member(const tc_groups *groups, int64_t group, int64_t position);
int64_t tc_group_of(const tc_groups *groups, int64_t index);
/* False only if no member lies in the window of `output`, which has the elements of the space. */
bool tc_group_is_due(const tc_groups *groups, int64_t group, const tc_array *output);

/* Leaves out the members that repeat an earlier one, given the `period` of a tc_evaluation.
 * Positions then count up to `distinct`, and each stands for tc_times members. */
tc_groups tc_folded(tc_groups groups, int64_t period);
int64_t tc_times(const tc_groups *groups, int64_t position);

#endif
