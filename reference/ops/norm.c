/* Normalization: each op's groups, channels and statistics. The formulas are in normalize.c. */
#include "normalize.h"
#include "single.h"

/* The groups of a shape that run along the axes that are marked '*' in `pattern`. */
static tc_groups groups_of(tc_type shape, const char *pattern) {
    tc_groups groups = {.space = shape};
    for (int d = 0; d < shape.rank; d++)
        groups.along[d] = pattern[d] == '*';
    return tc_folded(groups, 0);
}

static tc_norm norm_of(tc_evaluation *e, tc_type shape, const char *groups, const char *channels) {
    return (tc_norm){e, groups_of(shape, groups), groups_of(shape, channels), tc_operand(e, "x")};
}

static tc_norm with_scale_and_bias(tc_norm norm) {
    norm.scale = tc_operand(norm.e, "scale");
    norm.bias = tc_operand(norm.e, "bias");
    norm.centers = true;
    return norm;
}

static tc_number epsilon_of(const tc_evaluation *e) {
    return tc_single_attr(e, tc_call_attr(e->call, "epsilon"));
}

static tc_norm_gradients gradients_of(const tc_evaluation *e) {
    return (tc_norm_gradients){tc_output(e, "x_grad"), tc_output(e, "scale_grad"),
                               tc_output(e, "bias_grad")};
}

/* ---- layer_norm and group_norm ---- */

static tc_norm by_rows(tc_evaluation *e) {
    const tc_type *x = tc_type_of(tc_operand(e, "x"));
    int axis = (int)tc_call_int(e->call, "begin_norm_axis");
    tc_type matrix = {x->dtype, 2, {tc_extent(x, 0, axis), tc_extent(x, axis, x->rank)}};
    return norm_of(e, matrix, ".*", "*.");
}

static int channel_axis(const tc_evaluation *e, const tc_type *x) {
    return tc_call_is(e->call, "data_format", "NHWC") ? x->rank - 1 : 1;
}

static tc_norm by_runs_of_channels(tc_evaluation *e) {
    const tc_type *x = tc_type_of(tc_operand(e, "x"));
    int axis = channel_axis(e, x);
    int64_t groups = tc_call_int(e->call, "groups");
    tc_type shape = {x->dtype,
                     5,
                     {x->shape[0], tc_extent(x, 1, axis), groups, x->shape[axis] / groups,
                      tc_extent(x, axis + 1, x->rank)}};
    return with_scale_and_bias(norm_of(e, shape, ".*.**", "**..*"));
}

static void normalize_and_save(tc_norm norm) {
    tc_number epsilon = epsilon_of(norm.e);
    for (int64_t group = 0; group < norm.groups.count; group++) {
        if (!tc_group_is_due(&norm.groups, group, norm.e->outputs[0]) &&
            !tc_is_due(norm.e->outputs[1], group) && !tc_is_due(norm.e->outputs[2], group))
            continue;
        tc_statistics s = tc_measure(&norm, group, epsilon);
        tc_normalize(&norm, group, &s);
        tc_store(norm.e->outputs[1], group, s.mean);
        tc_store(norm.e->outputs[2], group, s.variance);
    }
}

static void differentiate_from_saved(tc_norm norm, const char *out_grad) {
    const tc_evaluation *e = norm.e;
    tc_saved_statistics saved = {tc_operand(e, "mean"), tc_operand(e, "variance"),
                                 .epsilon = epsilon_of(e)};
    tc_normalize_backward(&norm, &saved, tc_operand(e, out_grad), gradients_of(e));
}

static void layer_norm(tc_evaluation *e) {
    tc_norm norm = with_scale_and_bias(by_rows(e));
    e->terms = norm.groups.length;
    normalize_and_save(norm);
}

static void layer_norm_grad(tc_evaluation *e) {
    differentiate_from_saved(with_scale_and_bias(by_rows(e)), "out_grad");
}

static void group_norm(tc_evaluation *e) {
    tc_norm norm = by_runs_of_channels(e);
    e->terms = norm.groups.length;
    normalize_and_save(norm);
}

static void group_norm_grad(tc_evaluation *e) {
    tc_norm norm = by_runs_of_channels(e);
    norm.y = tc_operand(e, "y");
    differentiate_from_saved(norm, "y_grad");
}

/* ---- batch_norm ---- */

static tc_norm by_channels(tc_evaluation *e) {
    const tc_type *x = tc_type_of(tc_operand(e, "x"));
    int axis = channel_axis(e, x);
    tc_type shape = {
        x->dtype, 3, {tc_extent(x, 0, axis), x->shape[axis], tc_extent(x, axis + 1, x->rank)}};
    tc_norm norm = with_scale_and_bias(norm_of(e, shape, "*.*", "*.*"));
    norm.frozen =
        tc_call_int(e->call, "use_global_stats") ||
        (tc_call_int(e->call, "is_test") && !tc_call_int(e->call, "trainable_statistics"));
    return norm;
}

/* cuDNN is given 1 - momentum, and may step from the old value by that share of the difference. */
static tc_number blend(const tc_evaluation *e, tc_number old, tc_number fresh) {
    tc_math m = tc_wide(e->m);
    tc_number kept = tc_single_attr(e, tc_call_attr(e->call, "momentum"));
    tc_number taken = tc_sub(m, tc_constant(1), kept);
    kept = tc_either(m, kept, tc_sub(m, tc_constant(1), taken));
    return tc_either(m, tc_add(m, tc_mul(m, old, kept), tc_mul(m, fresh, taken)),
                     tc_add(m, old, tc_mul(m, tc_sub(m, fresh, old), taken)));
}

static void batch_norm(tc_evaluation *e) {
    enum { MEAN_OUT = 1, VARIANCE_OUT, SAVED_MEAN, SAVED_VARIANCE };
    const tc_array *means = tc_operand(e, "mean");
    const tc_array *variances = tc_operand(e, "variance");
    tc_number epsilon = epsilon_of(e);
    tc_norm norm = by_channels(e);
    e->terms = norm.frozen ? 0 : norm.groups.length;
    for (int64_t c = 0; c < norm.groups.count; c++) {
        tc_statistics running = {tc_load(means, c), tc_load(variances, c)};
        if (norm.frozen || norm.groups.length == 0) {
            running.r = tc_inverse_deviation(&norm, running.variance, epsilon);
            tc_normalize(&norm, c, &running);
            tc_move(e->outputs[MEAN_OUT], c, means, c, 1);
            tc_move(e->outputs[VARIANCE_OUT], c, variances, c, 1);
            tc_store(e->outputs[SAVED_MEAN], c, tc_not_judged(running.mean));
            tc_store(e->outputs[SAVED_VARIANCE], c, tc_not_judged(running.r));
            continue;
        }
        tc_statistics s = tc_measure(&norm, c, epsilon);
        tc_normalize(&norm, c, &s);
        tc_store(e->outputs[MEAN_OUT], c, blend(e, running.mean, s.mean));
        tc_store(e->outputs[VARIANCE_OUT], c, blend(e, running.variance, s.variance));
        tc_store(e->outputs[SAVED_MEAN], c, s.mean);
        tc_store(e->outputs[SAVED_VARIANCE], c, s.r);
    }
}

static void batch_norm_grad(tc_evaluation *e) {
    tc_norm norm = by_channels(e);
    tc_saved_statistics saved = {tc_operand(e, "saved_mean"), .r = tc_operand(e, "saved_variance")};
    if (norm.frozen)
        saved = (tc_saved_statistics){tc_operand(e, "mean_out"), tc_operand(e, "variance_out"),
                                      .epsilon = epsilon_of(e)};
    tc_normalize_backward(&norm, &saved, tc_operand(e, "out_grad"), gradients_of(e));
}

/* ---- rms_norm ---- */

static tc_norm without_mean(tc_evaluation *e) {
    tc_norm norm = by_rows(e);
    norm.scale = tc_operand(e, "norm_weight");
    norm.bias = tc_operand(e, "norm_bias");
    norm.residual = tc_operand(e, "residual");
    norm.shift = tc_operand(e, "bias");
    return norm;
}

static void rms_norm(tc_evaluation *e) {
    tc_norm norm = without_mean(e);
    tc_number epsilon = epsilon_of(e);
    e->terms = norm.groups.length;
    tc_array *inv_var = e->outputs[tc_output_index(e->call, "inv_var")];
    for (int64_t i = e->outputs[1]->window.first; norm.residual && i < e->outputs[1]->window.end;
         i++)
        tc_store(e->outputs[1], i, tc_norm_input(&norm, i));
    for (int64_t group = 0; group < norm.groups.count; group++) {
        if (!tc_group_is_due(&norm.groups, group, e->outputs[0]) && !tc_is_due(inv_var, group))
            continue;
        tc_statistics s = tc_measure(&norm, group, epsilon);
        tc_normalize(&norm, group, &s);
        tc_store(inv_var, group, s.r);
    }
}

static void rms_norm_grad(tc_evaluation *e) {
    tc_norm norm = without_mean(e);
    tc_normalize_backward(
        &norm, &(tc_saved_statistics){.r = tc_operand(e, "inv_var")}, tc_operand(e, "out_grad"),
        (tc_norm_gradients){tc_output(e, "x_grad"), tc_output(e, "norm_weight_grad"),
                            tc_output(e, "norm_bias_grad")});
}

const tc_definition tc_norm_definitions[] = {
    {"layer_norm", layer_norm, .has_windows = true},
    {"layer_norm_grad", layer_norm_grad, .has_windows = true},
    {"batch_norm", batch_norm},
    {"batch_norm_grad", batch_norm_grad},
    {"group_norm", group_norm, .has_windows = true},
    {"group_norm_grad", group_norm_grad},
    {"rms_norm", rms_norm, .has_windows = true},
    {"rms_norm_grad", rms_norm_grad},
    {0},
};
