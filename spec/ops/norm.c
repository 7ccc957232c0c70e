/* Normalization. The four ops differ in which elements share their statistics (a group), and which
 * share their scale and bias (a channel). layer_norm has the rules that hold for all of them. */
#include "shapes.h"

enum { SHAPE_RULE = 2, PARAMETER_RULE = 3 };

static tc_dtype statistics_dtype(tc_dtype dtype) {
    return dtype == TC_FLOAT64 ? TC_FLOAT64 : TC_FLOAT32;
}

/* `names` ends with NULL. */
static tc_status check_inputs(tc_inference *inference, const char *const *names,
                              tc_type *expected) {
    for (; *names; names++)
        TC_TRY(tc_check_input(inference, PARAMETER_RULE, *names, expected));
    return TC_OK;
}
#define CHECK_INPUTS(inference, expected, ...)                                                     \
    check_inputs(inference, (const char *const[]){__VA_ARGS__, NULL}, expected)

/* ---- A group per row: layer_norm and rms_norm ---- */

typedef struct rows {
    tc_type statistics, parameters;
} rows;

static tc_status cut_into_rows(tc_inference *inference, int64_t least, int64_t most, rows *cut) {
    const tc_type *x = tc_first_type(inference);
    int64_t axis = tc_call_int(inference->call, "begin_norm_axis");
    if (axis < least || axis > most)
        return tc_refuse(inference, SHAPE_RULE, "begin_norm_axis is %" PRId64 " for %s", axis,
                         tc_show(inference, x));
    int64_t length = 1;
    bool known = true;
    for (int64_t d = axis; d < x->rank; d++) {
        known = known && x->shape[d] != TC_UNKNOWN_DIM;
        length *= x->shape[d];
    }
    *cut = (rows){*x, {x->dtype, 1, {known || !length ? length : TC_UNKNOWN_DIM}}};
    cut->statistics.dtype = statistics_dtype(x->dtype);
    cut->statistics.rank = (int32_t)axis;
    return TC_OK;
}

static tc_status infer_layer_norm(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    const tc_tensor *scale = tc_call_tensor(inference->call, "scale");
    const tc_tensor *first = scale ? scale : tc_call_tensor(inference->call, "bias");
    double epsilon = tc_call_real(inference->call, "epsilon");
    rows cut;
    TC_TRY(cut_into_rows(inference, 1, x->rank - 1, &cut));
    if (!(epsilon >= 0 && epsilon <= 0.001F))
        return tc_refuse(inference, SHAPE_RULE, "epsilon is %g", epsilon);
    if (first && first->type.dtype == cut.statistics.dtype)
        cut.parameters.dtype = cut.statistics.dtype;
    TC_TRY(CHECK_INPUTS(inference, &cut.parameters, "scale", "bias"));
    TC_TRY(tc_yield(inference, x));
    return tc_yield_many(inference, &cut.statistics, 2);
}

static tc_status infer_rms_norm(tc_inference *inference) {
    tc_type x = *tc_first_type(inference);
    const tc_tensor *residual = tc_call_tensor(inference->call, "residual");
    if (tc_call_real(inference->call, "quant_scale") > 0)
        return tc_unsupported(inference->error, "the spec does not define rms_norm with a "
                                                "quantized output: quant_scale is above 0");
    if (!residual && tc_call_tensor(inference->call, "bias"))
        return tc_unsupported(inference->error,
                              "the spec does not define rms_norm with a bias and no residual");
    rows cut;
    TC_TRY(cut_into_rows(inference, 0, x.rank, &cut));
    TC_TRY(tc_check_input(inference, PARAMETER_RULE, "residual", &x));
    TC_TRY(CHECK_INPUTS(inference, &cut.parameters, "norm_weight", "norm_bias", "bias"));
    TC_TRY(tc_yield_many(inference, &x, residual ? 2 : 1));
    x.dtype = cut.statistics.dtype;
    x.rank = cut.statistics.rank;
    return tc_yield(inference, &x);
}

/* ---- Channels along one axis: batch_norm and group_norm ---- */

static tc_status find_channels(tc_inference *inference, int highest_rank, int *axis) {
    const tc_type *x = tc_first_type(inference);
    if (x->rank < 2 || x->rank > highest_rank)
        return tc_refuse(inference, SHAPE_RULE, "x is %s", tc_show(inference, x));
    *axis = tc_call_is(inference->call, "data_format", "NHWC") ? x->rank - 1 : 1;
    return tc_check_choice(inference, SHAPE_RULE, "data_format");
}

static bool uses_batch_statistics(const tc_call *call) {
    return !tc_call_int(call, "use_global_stats") &&
           (!tc_call_int(call, "is_test") || tc_call_int(call, "trainable_statistics"));
}

/* Gives the type of everything that batch_norm has one of per channel. */
static tc_status check_batch(tc_inference *inference, tc_type *channels) {
    const tc_type *x = tc_first_type(inference);
    int axis;
    TC_TRY(find_channels(inference, 5, &axis));
    tc_type group = tc_without_dim(x, axis);
    if (uses_batch_statistics(inference->call) && tc_type_is_known(&group) && tc_numel(&group) == 1)
        return tc_unsupported(inference->error,
                              "the spec does not define the statistics of a batch with one value "
                              "per channel: x is %s",
                              tc_show(inference, x));
    *channels = (tc_type){statistics_dtype(x->dtype), 1, {x->shape[axis]}};
    return CHECK_INPUTS(inference, channels, "scale", "bias");
}

static tc_status infer_batch_norm(tc_inference *inference) {
    tc_type channels;
    TC_TRY(check_batch(inference, &channels));
    TC_TRY(CHECK_INPUTS(inference, &channels, "mean", "variance"));
    TC_TRY(tc_yield(inference, tc_first_type(inference)));
    TC_TRY(tc_yield_many(inference, &channels, 4));
    return tc_yield_opaque(inference);
}

static tc_status infer_batch_norm_grad(tc_inference *inference) {
    const tc_call *call = inference->call;
    tc_type x = *tc_first_type(inference);
    tc_type channels;
    TC_TRY(check_batch(inference, &channels));
    TC_TRY(CHECK_INPUTS(inference, &channels, "mean_out", "variance_out", "saved_mean",
                        "saved_variance"));
    TC_TRY(tc_check_input(inference, PARAMETER_RULE, "out_grad", &x));
    if (!uses_batch_statistics(call) &&
        !(tc_call_tensor(call, "mean_out") && tc_call_tensor(call, "variance_out")))
        return tc_fail(inference->error, "the running statistics are left out");
    TC_TRY(tc_yield(inference, tc_first_type(inference)));
    return tc_yield_many(inference, &channels,
                         tc_call_list(call, "scale")->count + tc_call_list(call, "bias")->count);
}

static tc_status infer_group_norm(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    int64_t groups = tc_call_int(inference->call, "groups");
    int axis;
    TC_TRY(find_channels(inference, TC_MAX_RANK, &axis));
    tc_type channels = {x->dtype, 1, {x->shape[axis]}};
    TC_TRY(CHECK_INPUTS(inference, &channels, "scale", "bias"));
    int64_t count = channels.shape[0];
    if (groups < 1 || (count != TC_UNKNOWN_DIM && (count < groups || count % groups)))
        return tc_refuse(inference, 4, "groups is %" PRId64 " for %s", groups,
                         tc_show(inference, x));
    TC_TRY(tc_yield(inference, x));
    return tc_yield_many(inference,
                         &(tc_type){statistics_dtype(x->dtype), 2, {x->shape[0], groups}}, 2);
}

#define EPSILON                                                                                    \
    { "epsilon", TC_ATTR_FLOAT, 0, 1e-5 }
#define DATA_FORMAT                                                                                \
    { "data_format", TC_ATTR_STRING, .text = "NCHW", .choices = "NCHW NHWC" }

const tc_op tc_norm_ops[] = {
    {
        .name = "layer_norm",
        .inputs = {{"x"}, {"scale", TC_OPTIONAL}, {"bias", TC_OPTIONAL}},
        .attrs = {EPSILON, {"begin_norm_axis", TC_ATTR_INT, 0, 1}},
        .outputs = {{"out"}, {"mean", TC_NO_GRAD}, {"variance", TC_NO_GRAD}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS,
        .infer = infer_layer_norm,
        .vjp = {"layer_norm_grad",
                {{"x"},
                 {"scale", TC_OPTIONAL},
                 {"bias", TC_OPTIONAL | TC_META},
                 {"mean"},
                 {"variance"},
                 {"out_grad"}},
                .rule = 6},
        .rules = {"The axes from `begin_norm_axis` on make a group of n elements. Its mean is "
                  "Σx / n and its variance Σ(x - mean)² / n. With r = rsqrt(variance + `epsilon`) "
                  "and z = (x - mean)·r, out = z·scale + bias. mean and variance have the axes "
                  "before `begin_norm_axis`, and are float32, or float64 for a float64 x.",
                  "`begin_norm_axis` is in [1, rank), and `epsilon` in [0, 0.001].",
                  "scale and bias have rank 1 and n elements, and are 1 and 0 if left out. Both "
                  "have the dtype of x, or both that of mean.",
                  "Statistics keep at least float32. They may take two passes or be kept running "
                  "(N7), as by Welford, but Σx² / n - mean² loses too much. out may be folded "
                  "into x·a + b. `epsilon` may be rounded to float32.",
                  "In a group that holds NaN or Inf, out and variance are NaN. A statistic that "
                  "may be infinite may be NaN. Those of an empty group are not judged.",
                  "With g = out_grad and h = g·scale, x_grad = r·(h - Σh / n - z·Σh·z / n), in "
                  "any order or folded into h·r + x·a + b. scale_grad sums g·z, with r inside or "
                  "outside the sum, and bias_grad sums g. "
                  "The mean and variance are those given. Where r or Σ|h| is beyond 2^±31 "
                  "(2^±255 in float64) the order decides what overflows, so that group's x_grad "
                  "and terms of scale_grad are not judged."},
    },
    {
        .name = "batch_norm",
        .inputs = {{"x"},
                   {"mean", TC_NO_GRAD},
                   {"variance", TC_NO_GRAD},
                   {"scale", TC_OPTIONAL},
                   {"bias", TC_OPTIONAL}},
        .attrs = {{"is_test", TC_ATTR_BOOL},
                  {"momentum", TC_ATTR_FLOAT, 0, 0.9},
                  EPSILON,
                  DATA_FORMAT,
                  {"use_global_stats", TC_ATTR_BOOL},
                  {"trainable_statistics", TC_ATTR_BOOL}},
        .outputs = {{"out"},
                    {"mean_out", TC_NO_GRAD, .inplace = "mean"},
                    {"variance_out", TC_NO_GRAD, .inplace = "variance"},
                    {"saved_mean", TC_NO_GRAD},
                    {"saved_variance", TC_NO_GRAD},
                    {"reserve_space", TC_NO_GRAD | TC_OPAQUE}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_FIXED_RANK,
        .infer = infer_batch_norm,
        .vjp = {"batch_norm_grad",
                {{"x"},
                 {"scale", TC_OPTIONAL},
                 {"bias", TC_OPTIONAL},
                 {"mean_out", TC_OPTIONAL},
                 {"variance_out", TC_OPTIONAL},
                 {"saved_mean"},
                 {"saved_variance"},
                 {"reserve_space", TC_OPTIONAL},
                 {"out_grad"}},
                .rule = 7,
                .infer = infer_batch_norm_grad},
        .rules = {"Each channel is a group, which is normalized as by layer_norm, whose rules 4 "
                  "and 5 hold. saved_mean is its mean, and saved_variance is r, not the variance.",
                  "x has rank 2 to 5. `data_format` is NCHW for channels on axis 1, or NHWC for "
                  "channels on the last axis.",
                  "mean, variance, scale and bias have rank 1 and an element per channel. They "
                  "are float32, or float64 for a float64 x, as are the four statistics given.",
                  "mean_out = mean·`momentum` + the group's mean·(1 - `momentum`), and "
                  "variance_out likewise, from the variance that divides by n and not n - 1. "
                  "`momentum` may be rounded to float32.",
                  "The statistics are frozen with `use_global_stats`, or with `is_test` but no "
                  "`trainable_statistics`. The inputs mean and variance then stand for the "
                  "group's, and pass unchanged. saved_mean and saved_variance are not judged.",
                  "An empty batch leaves mean and variance unchanged. The spec does not define "
                  "one with a single value per channel, unless the statistics are frozen.",
                  "batch_norm_grad follows layer_norm.6, from saved_mean and saved_variance. "
                  "Frozen statistics are read from mean_out and variance_out, and are constants: "
                  "x_grad = h·r."},
    },
    {
        .name = "group_norm",
        .inputs = {{"x"}, {"scale", TC_OPTIONAL}, {"bias", TC_OPTIONAL}},
        .attrs = {EPSILON, {"groups", TC_ATTR_INT, 0, -1}, DATA_FORMAT},
        .outputs = {{"y"}, {"mean", TC_NO_GRAD}, {"variance", TC_NO_GRAD}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS,
        .infer = infer_group_norm,
        .vjp = {"group_norm_grad",
                {{"x"},
                 {"scale", TC_OPTIONAL},
                 {"bias", TC_OPTIONAL},
                 {"y"},
                 {"mean"},
                 {"variance"},
                 {"y_grad"}},
                .rule = 5},
        .rules = {"The channels of each sample, a slice of axis 0, are cut into `groups` equal "
                  "runs. Each is a group, which is normalized as by layer_norm, whose rules 4 and "
                  "5 hold. mean and variance are [samples, `groups`], in the dtype that "
                  "layer_norm gives them.",
                  "x has rank 2 or more. `data_format` is NCHW for channels on axis 1, or NHWC "
                  "for channels on the last axis.",
                  "scale and bias have the dtype of x, rank 1 and an element per channel.",
                  "`groups` is from 1 to the number of channels, and divides it.",
                  "group_norm_grad follows layer_norm.6. Where scale is not 0, z may be "
                  "recovered as (y - bias) / scale, but not from a 16-bit y in the `precise` "
                  "profile."},
    },
    {
        .name = "rms_norm",
        .inputs = {{"x"},
                   {"bias", TC_OPTIONAL | TC_NO_GRAD},
                   {"residual", TC_OPTIONAL | TC_NO_GRAD},
                   {"norm_weight"},
                   {"norm_bias", TC_OPTIONAL}},
        .attrs = {EPSILON,
                  {"begin_norm_axis", TC_ATTR_INT, 0, 1},
                  {"quant_scale", TC_ATTR_FLOAT, 0, -1},
                  {"quant_round_type", TC_ATTR_INT},
                  {"quant_max_bound", TC_ATTR_FLOAT},
                  {"quant_min_bound", TC_ATTR_FLOAT}},
        .outputs = {{"out"},
                    {"residual_out", TC_OPTIONAL | TC_NO_GRAD, .like = "residual"},
                    {"inv_var", TC_NO_GRAD}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_rms_norm,
        .vjp = {"rms_norm_grad",
                {{"x"},
                 {"bias", TC_OPTIONAL},
                 {"residual", TC_OPTIONAL},
                 {"norm_weight"},
                 {"norm_bias", TC_OPTIONAL},
                 {"inv_var"},
                 {"out_grad"}},
                .rule = 6},
        .rules = {"The axes from `begin_norm_axis` on make a group of n elements. With r = "
                  "rsqrt(Σx² / n + `epsilon`), out = x·r·norm_weight + norm_bias. inv_var is r, "
                  "in the type that layer_norm gives its mean. Rule layer_norm.4 holds. Paddle "
                  "3.3 calls this op fused_rms_norm_quant.",
                  "`begin_norm_axis` is in [0, rank].",
                  "norm_weight, norm_bias and bias have the dtype of x, rank 1 and n elements. "
                  "residual has the type of x.",
                  "With a residual, x + residual + bias takes the place of x, and is "
                  "residual_out. The spec does not define a bias without a residual.",
                  "The spec does not define a `quant_scale` above 0, which quantizes out. "
                  "Otherwise the four attributes of quantization have no effect.",
                  "rms_norm_grad follows layer_norm.6 with a mean of 0, without the term "
                  "Σh / n, and with inv_var as r."},
    },
    {0},
};
