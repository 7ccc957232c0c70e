/* Losses, and the ops that prepare or score their labels. */
#include "shapes.h"

enum { SHAPE_RULE = 2 };

static const tc_type *type_of(const tc_inference *inference, const char *name) {
    return &tc_call_tensor(inference->call, name)->type;
}

/* ---- A label per element ---- */

static tc_status infer_alike(tc_inference *inference) {
    tc_type out = *tc_first_type(inference);
    for (const tc_port *port = inference->op->inputs; port->name; port++)
        TC_TRY(tc_check_input(inference, SHAPE_RULE, port->name, &out));
    return tc_yield(inference, &out);
}

static tc_status infer_huber_loss(tc_inference *inference) {
    TC_TRY(infer_alike(inference));
    tc_type first = inference->outputs.items[0];
    return tc_yield(inference, &first);
}

static tc_status infer_huber_loss_grad(tc_inference *inference) {
    tc_type residual = *tc_first_type(inference);
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "out_grad", &residual));
    return tc_yield_many(inference, tc_first_type(inference), 2);
}

static tc_status infer_log_loss(tc_inference *inference) {
    tc_type column = {tc_first_type(inference)->dtype, 2, {TC_UNKNOWN_DIM, 1}};
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "input", &column));
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "label", &column));
    return tc_yield(inference, &column);
}

static tc_status infer_label_smooth(tc_inference *inference) {
    const tc_type *label = tc_first_type(inference);
    const tc_tensor *prior = tc_call_tensor(inference->call, "prior_dist");
    int64_t classes = label->rank ? label->shape[label->rank - 1] : 1;
    tc_type vector = {label->dtype, 1, {classes}};
    tc_type row = {label->dtype, 2, {1, classes}};
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "prior_dist",
                          prior && prior->type.rank == 2 ? &row : &vector));
    return tc_yield(inference, label);
}

/* ---- A label per line of classes ---- */

/* Completes the type of the scores from that of the labels, and gives that of the loss. */
static tc_status check_cross_entropy(tc_inference *inference, tc_type *scores, tc_type *loss) {
    const tc_call *call = inference->call;
    TC_TRY(tc_check_axis(inference, 3, tc_call_int(call, "axis"), scores->rank));
    int axis = tc_axis(tc_call_int(call, "axis"), scores->rank);
    if (axis != scores->rank - 1 && !tc_call_int(call, "numeric_stable_mode"))
        return tc_refuse(inference, 3, "axis %d of %s needs numeric_stable_mode", axis,
                         tc_show(inference, scores));
    tc_type label = *scores;
    if (!tc_call_int(call, "soft_label")) {
        label.dtype = type_of(inference, "label")->dtype;
        label.shape[axis] = 1;
        if (tc_dtype_kind(label.dtype) != TC_KIND_INTEGER)
            return tc_unsupported(inference->error, "the spec does not define a hard label in %s",
                                  tc_dtype_name(label.dtype));
    }
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "label", &label));
    for (int d = 0; d < scores->rank; d++)
        if (d != axis || tc_call_int(call, "soft_label"))
            scores->shape[d] = label.shape[d];
    *loss = *scores;
    loss->shape[axis] = 1;
    return TC_OK;
}

static tc_status infer_cross_entropy(tc_inference *inference) {
    tc_type scores = *tc_first_type(inference);
    tc_type loss;
    TC_TRY(check_cross_entropy(inference, &scores, &loss));
    TC_TRY(tc_yield(inference, &scores));
    return tc_yield(inference, &loss);
}

static tc_status infer_cross_entropy_grad(tc_inference *inference) {
    tc_type scores = *type_of(inference, "softmax");
    tc_type loss;
    TC_TRY(check_cross_entropy(inference, &scores, &loss));
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "loss_grad", &loss));
    return tc_yield(inference, &scores);
}

static tc_status infer_nll_loss(tc_inference *inference) {
    const tc_type *input = tc_first_type(inference);
    if (input->rank != 2 && input->rank != 4)
        return tc_refuse(inference, SHAPE_RULE, "input is %s", tc_show(inference, input));
    tc_type lines = tc_without_dim(input, 1);
    lines.dtype = TC_INT64;
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "label", &lines));
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "weight",
                          &(tc_type){input->dtype, 1, {input->shape[1]}}));
    TC_TRY(tc_check_choice(inference, 4, "reduction"));
    tc_type total = {input->dtype};
    lines.dtype = input->dtype;
    TC_TRY(tc_yield(inference, tc_call_is(inference->call, "reduction", "none") ? &lines : &total));
    return tc_yield(inference, &total);
}

static tc_status infer_accuracy(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    if (x->rank != 2)
        return tc_refuse(inference, SHAPE_RULE, "x is %s", tc_show(inference, x));
    tc_type indices = {TC_INT64, 2, {x->shape[0], x->shape[1]}};
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "indices", &indices));
    TC_TRY(tc_check_input(inference, SHAPE_RULE, "label",
                          &(tc_type){TC_INT64, 2, {indices.shape[0], 1}}));
    if (indices.shape[0] > INT32_MAX)
        return tc_unsupported(inference->error, "accuracy counts at most 2^31 - 1 rows");
    TC_TRY(tc_yield(inference, &(tc_type){x->dtype}));
    return tc_yield_many(inference, &(tc_type){TC_INT32}, 2);
}

#define IGNORE_INDEX                                                                               \
    { "ignore_index", TC_ATTR_INT, 0, -100 }
#define WIDE_FLOATS (TC_ONLY(TC_FLOAT32) | TC_ONLY(TC_FLOAT64))

const tc_op tc_loss_ops[] = {
    {
        .name = "cross_entropy_with_softmax",
        .inputs = {{"input"}, {"label", TC_NO_GRAD}},
        .attrs = {{"soft_label", TC_ATTR_BOOL},
                  {"use_softmax", TC_ATTR_BOOL, 0, true},
                  {"numeric_stable_mode", TC_ATTR_BOOL, 0, true},
                  IGNORE_INDEX,
                  {"axis", TC_ATTR_INT, TC_AXIS, -1}},
        .outputs = {{"softmax", TC_NO_GRAD, .inplace = "input"}, {"loss"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_CHECKS_DATA,
        .infer = infer_cross_entropy,
        .vjp = {"cross_entropy_with_softmax_grad",
                {{"label"}, {"softmax", TC_GIVES_DTYPE}, {"loss_grad"}},
                .rule = 8,
                .infer = infer_cross_entropy_grad},
        .rules =
            {"softmax is p, the op softmax of input along `axis`. loss keeps that axis with "
             "length 1, and is -log p of the class that label names. With x the input, "
             "log p is (x - max x) - log Σe or x - (max x + log Σe). It may be the logarithm "
             "of p itself where x - max x is above -64 and p does not underflow to 0.",
             "label has the shape of loss and an integer dtype, or with `soft_label` the "
             "type of input.",
             "`axis` is in [-rank, rank). Without `numeric_stable_mode`, which has no other "
             "effect, it is the last.",
             "A line whose label is `ignore_index` has a loss and a gradient of 0, whatever "
             "it holds.",
             "Any other label that names no class is OutOfRange.",
             "With `soft_label`, loss = -Σ label·log p, and `ignore_index` has no effect. A "
             "term whose label is 0 may be 0 whatever its p.",
             "Without `use_softmax`, p is input itself. An infinite log p may then be cut "
             "to ±1e20, or in float16 to ±65504.",
             "With g = loss_grad, and a hard label as a line of one 1 among zeros, "
             "input_grad = g·(p·Σlabel - label). A kernel may take Σlabel for 1, and may "
             "multiply out. It may keep log p in place of p, so a p of about 2^-k may be off "
             "by 12 + k roundings. Without `use_softmax` it is -g·label / p, and 0 beside a hard "
             "label."},
    },
    {
        .name = "sigmoid_cross_entropy_with_logits",
        .inputs = {{"x"}, {"label", TC_NO_GRAD}, {"pos_weight", TC_OPTIONAL | TC_NO_GRAD}},
        .attrs = {{"normalize", TC_ATTR_BOOL}, IGNORE_INDEX},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = WIDE_FLOATS,
        .traits = TC_ROUNDS,
        .infer = infer_alike,
        .vjp = {"sigmoid_cross_entropy_with_logits_grad",
                {{"x"}, {"label"}, {"pos_weight", TC_OPTIONAL}, {"out_grad"}},
                .rule = 6},
        .rules = {"out = (1 - label)·x + w·(max(-x, 0) + t), where t = log(1 + e^-|x|) and w is "
                  "pos_weight, or 1 without one. It may then also be max(x, 0) - x·label + t. "
                  "The op does not mix the label into w, as Paddle's Python function does.",
                  "label and pos_weight have the type of x.",
                  "Where label equals `ignore_index`, out and x_grad are 0, whatever x is.",
                  "With `normalize`, both are divided by the number of labels that do not equal "
                  "it, if there are any.",
                  "NaN gives NaN. Where x is infinite, out and x_grad are not judged.",
                  "x_grad = out_grad·((1 - label) - w·sigmoid(-x)), with the difference taken in "
                  "any order, or from sigmoid(-x) = 1 - sigmoid(x)."},
    },
    {
        .name = "bce_loss",
        .inputs = {{"input"}, {"label", TC_NO_GRAD}},
        .outputs = {{"out", .inplace = "input"}},
        .dtypes = WIDE_FLOATS | TC_ONLY(TC_FLOAT16),
        .traits = TC_ROUNDS | TC_CHECKS_DATA,
        .infer = infer_alike,
        .vjp = {"bce_loss_grad", {{"input"}, {"label"}, {"out_grad"}}, .rule = 5},
        .rules = {"With x the input, out = (label - 1)·log(1 - x) - label·log(x).",
                  "label has the type of input, and any value.",
                  "Every element of input is in [0, 1], so none is NaN.",
                  "Each logarithm is raised to -100 where it is lower.",
                  "input_grad = out_grad·(x - label) / max((1 - x)·x, 1e-12), multiplied in any "
                  "order. The 1e-12 may be rounded to float32."},
    },
    {
        .name = "log_loss",
        .inputs = {{"input"}, {"label", TC_NO_GRAD}},
        .attrs = {{"epsilon", TC_ATTR_FLOAT, TC_REQUIRED}},
        .outputs = {{"out"}},
        .dtypes = WIDE_FLOATS,
        .traits = TC_ROUNDS | TC_NO_SCALARS | TC_MATRICES | TC_COLUMNS,
        .infer = infer_log_loss,
        .vjp = {"log_loss_grad", {{"input"}, {"label"}, {"out_grad"}}, .rule = 3},
        .rules = {"With x the input, p = x + `epsilon` and q = 1 - x + `epsilon`, out = "
                  "-label·log(p) - (1 - label)·log(q). `epsilon` may be rounded to float32.",
                  "input has rank 2 and one column, and label has its type.",
                  "input_grad = out_grad·((1 - label) / q - label / p)."},
    },
    {
        .name = "huber_loss",
        .inputs = {{"input"}, {"label"}},
        .attrs = {{"delta", TC_ATTR_FLOAT, TC_REQUIRED}},
        .outputs = {{"out"}, {"residual", TC_NO_GRAD}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS,
        .infer = infer_huber_loss,
        .vjp = {"huber_loss_grad",
                {{"residual"}, {"out_grad"}},
                .rule = 3,
                .infer = infer_huber_loss_grad},
        .rules = {"residual is r = label - input. out = r² / 2 where |r| is at most `delta`, and "
                  "elsewhere `delta`·(|r| - `delta` / 2), which may be multiplied out. `delta` "
                  "may be rounded to float32.",
                  "label has the type of input.",
                  "label_grad = out_grad·s and input_grad is its negative. s is r where |r| is at "
                  "most `delta`, else `delta` where r > 0, else -`delta`. Where r is NaN they are "
                  "not judged."},
    },
    {
        .name = "nll_loss",
        .inputs = {{"input"}, {"label", TC_NO_GRAD}, {"weight", TC_OPTIONAL | TC_NO_GRAD}},
        .attrs = {IGNORE_INDEX,
                  {"reduction", TC_ATTR_STRING, .text = "mean", .choices = "none mean sum"}},
        .outputs = {{"out"}, {"total_weight", TC_NO_GRAD}},
        .dtypes = WIDE_FLOATS,
        .traits = TC_ROUNDS | TC_SUMS | TC_NO_SCALARS | TC_FIXED_RANK | TC_CHECKS_DATA,
        .infer = infer_nll_loss,
        .vjp = {"nll_loss_grad",
                {{"input"}, {"label"}, {"weight", TC_OPTIONAL}, {"total_weight"}, {"out_grad"}},
                .rule = 6},
        .rules = {"The classes lie along axis 1. The loss of a line is -w·input at the class that "
                  "its label names, where w is the weight of that class, or 1 without weights.",
                  "input has rank 2 or 4. label is int64, and has the other axes of input. weight "
                  "has the dtype of input, rank 1 and an element per class.",
                  "A line whose label is `ignore_index` has a loss, a w and a gradient of 0.",
                  "With `reduction` none, out is the losses and total_weight is 0. With sum, out "
                  "is their sum and total_weight is Σw. With mean, out is also divided by "
                  "total_weight, unless that is 0. Both are then 0-D.",
                  "Any other label names a class.",
                  "input_grad is -w·out_grad at the class of each line, and 0 beside it. With "
                  "mean it is divided by total_weight, and not judged if that is 0."},
    },
    {
        .name = "label_smooth",
        .inputs = {{"label"}, {"prior_dist", TC_OPTIONAL | TC_NO_GRAD}},
        .attrs = {{"epsilon", TC_ATTR_FLOAT}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS,
        .infer = infer_label_smooth,
        .vjp = {"label_smooth_grad", {{"out_grad"}}, .rule = 3, .infer = tc_infer_same},
        .rules = {"The K classes lie along the last axis, and a 0-D label has one. out = (1 - "
                  "`epsilon`)·label + `epsilon`·prior_dist, or + `epsilon` / K without one. "
                  "`epsilon` and the arithmetic on it may be in float32.",
                  "prior_dist has the dtype of label, and the shape [K] or [1, K].",
                  "label_grad = (1 - `epsilon`)·out_grad."},
    },
    {
        .name = "accuracy",
        .inputs = {{"x"}, {"indices", TC_NO_GRAD}, {"label", TC_NO_GRAD}},
        .outputs = {{"accuracy"}, {"correct"}, {"total"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_NO_SCALARS | TC_MATRICES | TC_CHECKS_DATA,
        .infer = infer_accuracy,
        .rules = {"total is the number of rows, and correct that of the rows of indices that hold "
                  "their label. Both are int32. accuracy = correct / total, in the dtype of x, "
                  "whose elements are not read. It may be computed in float32. All are 0-D.",
                  "x has rank 2. indices is int64 and has its shape. label is int64 and has one "
                  "column, and as many rows.",
                  "No label is negative.", "Without rows, all three are 0."},
    },
    {0},
};
