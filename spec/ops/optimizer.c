/* Dense optimizers. A merged op is the plain one on lists, so one shape function serves both. */
#include "updates.h"

#include <string.h>

/* The rules that every op here has under the same number. */
enum { TENSORS_RULE = 2, MASTER_RULE = 3, OWN_RULE = 4 };

static bool is_16_bit(const tc_call *call) {
    return tc_wide_dtype(call) != tc_call_dtype(call);
}

/* `optional` also allows none. */
static tc_status check_count(tc_inference *inference, const char *name, bool optional) {
    int32_t count = tc_call_list(inference->call, name)->count;
    int32_t params = inference->call->inputs[0].count;
    if (count != params && !(optional && count == 0))
        return tc_refuse(inference, TENSORS_RULE, "%s has %d tensors, but param has %d", name,
                         count, params);
    return TC_OK;
}

/* Each tensor of the input has the shape of its param, and a dtype in `dtypes`. */
static tc_status check_shaped(tc_inference *inference, const char *name, tc_dtypes dtypes) {
    const tc_input *list = tc_call_list(inference->call, name);
    const tc_port *ports = inference->op->inputs;
    TC_TRY(check_count(inference, name, ports[tc_port_index(ports, name)].flags & TC_OPTIONAL));
    for (int32_t i = 0; i < list->count; i++) {
        const tc_type *param = &inference->call->inputs[0].tensors[i]->type;
        tc_type given = list->tensors[i]->type;
        bool has_dtype = dtypes & TC_ONLY(given.dtype);
        given.dtype = param->dtype;
        if (!has_dtype || !tc_type_compatible(&given, param))
            return tc_refuse(inference, TENSORS_RULE, "%s is %s for a param of %s", name,
                             tc_show(inference, &list->tensors[i]->type),
                             tc_show(inference, param));
    }
    return TC_OK;
}

static tc_status check_master(tc_inference *inference) {
    const tc_call *call = inference->call;
    TC_TRY(check_shaped(inference, "master_param", TC_ONLY(tc_wide_dtype(call))));
    if (!tc_call_int(call, "multi_precision"))
        return TC_OK;
    if (!tc_call_tensor(call, "master_param"))
        return tc_refuse(inference, MASTER_RULE, "multi_precision needs master_param");
    if (!is_16_bit(call))
        return tc_unsupported(inference->error,
                              "the spec defines multi_precision only for 16-bit floats, not for %s",
                              tc_dtype_name(tc_call_dtype(call)));
    return TC_OK;
}

/* What all ops check last. `rates` and `grads` are what those inputs may be beside the usual. */
static tc_status infer_update(tc_inference *inference, tc_dtypes rates, tc_dtypes grads) {
    const tc_call *call = inference->call;
    TC_TRY(check_shaped(inference, "grad", grads | TC_ONLY(tc_call_dtype(call))));
    TC_TRY(tc_check_single(inference, TENSORS_RULE, "learning_rate",
                           rates | TC_ONLY(tc_wide_dtype(call))));
    TC_TRY(check_master(inference));
    TC_TRY(tc_check_kept(inference, "grad", true));
    TC_TRY(tc_check_kept(inference, "learning_rate", false));
    for (const tc_port *output = inference->op->outputs; output->name; output++)
        TC_TRY(tc_yield_like(inference, output->inplace));
    return TC_OK;
}

static tc_status infer_sgd(tc_inference *inference) {
    return infer_update(inference, TC_FLOATS, 0);
}

static tc_status infer_adagrad(tc_inference *inference) {
    TC_TRY(check_shaped(inference, "moment", TC_ONLY(tc_wide_dtype(inference->call))));
    return infer_update(inference, 0, 0);
}

/* ---- momentum ---- */

static tc_status check_methods(tc_inference *inference, const char *const *methods, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (*methods[i] && strcmp(methods[i], "l2_decay") != 0)
            return tc_unsupported(inference->error,
                                  "the spec does not define the regularization_method \"%.40s\"",
                                  methods[i]);
    return TC_OK;
}

static tc_status infer_with_velocity(tc_inference *inference) {
    const tc_call *call = inference->call;
    tc_dtype wide = tc_wide_dtype(call);
    tc_dtype velocity = tc_call_int(call, "multi_precision") ? wide : tc_call_dtype(call);
    TC_TRY(check_shaped(inference, "velocity", TC_ONLY(velocity)));
    return infer_update(inference, 0, TC_ONLY(wide));
}

static tc_status infer_momentum(tc_inference *inference) {
    TC_TRY(
        check_methods(inference, &tc_call_attr(inference->call, "regularization_method")->text, 1));
    return infer_with_velocity(inference);
}

static tc_status infer_merged_momentum(tc_inference *inference) {
    const tc_call *call = inference->call;
    const tc_attr *methods = tc_call_attr(call, "regularization_method");
    int32_t coefficients = tc_call_attr(call, "regularization_coeff")->count;
    int32_t params = call->inputs[0].count;
    TC_TRY(tc_check_updated_list(inference, TENSORS_RULE));
    if (tc_call_list(call, "learning_rate")->count != 1)
        TC_TRY(check_count(inference, "learning_rate", false));
    if (methods->count && (methods->count != params || coefficients != params))
        return tc_refuse(inference, OWN_RULE,
                         "there are %d regularization methods and %d coefficients for %d params",
                         methods->count, coefficients, params);
    TC_TRY(check_methods(inference, methods->texts, methods->count));
    return infer_with_velocity(inference);
}

/* ---- adam ---- */

static tc_status infer_merged_adam(tc_inference *inference) {
    static const char *const moments[] = {"moment1", "moment2", "moment2_max"};
    static const char *const singles[] = {"learning_rate", "beta1_pow", "beta2_pow"};
    const tc_call *call = inference->call;
    tc_dtypes wide = TC_ONLY(tc_wide_dtype(call));
    TC_TRY(tc_check_updated_list(inference, TENSORS_RULE));
    for (size_t i = 0; i < TC_COUNT(moments); i++)
        TC_TRY(check_shaped(inference, moments[i], wide));
    for (size_t i = 0; i < TC_COUNT(singles); i++) {
        TC_TRY(check_count(inference, singles[i], false));
        TC_TRY(tc_check_single(inference, TENSORS_RULE, singles[i], wide));
    }
    if (tc_call_int(call, "amsgrad") && !tc_call_tensor(call, "moment2_max"))
        return tc_refuse(inference, OWN_RULE, "amsgrad needs moment2_max");
    return infer_update(inference, 0, wide);
}

static tc_status infer_adam(tc_inference *inference) {
    TC_TRY(tc_check_single(inference, TENSORS_RULE, "skip_update", TC_ONLY(TC_BOOL)));
    return infer_merged_adam(inference);
}

/* ---- The entries ---- */

// clang-format off
/* The output that an input becomes. */
#define UPDATED(input, flags) {input "_out", flags, .inplace = (input), .like = (input)}

#define ADAM_INPUTS(list)                                                                          \
    {"param", (list) | TC_GIVES_DTYPE}, {"grad", list}, {"learning_rate", list},                   \
    {"moment1", list}, {"moment2", list}, {"moment2_max", (list) | TC_OPTIONAL},                   \
    {"beta1_pow", list}, {"beta2_pow", list}, {"master_param", (list) | TC_OPTIONAL}
#define ADAM_OUTPUTS(list)                                                                         \
    UPDATED("param", list), UPDATED("moment1", list), UPDATED("moment2", list),                    \
    UPDATED("moment2_max", (list) | TC_OPTIONAL), UPDATED("beta1_pow", list),                      \
    UPDATED("beta2_pow", list), UPDATED("master_param", (list) | TC_OPTIONAL)
#define ADAM_SCALARS                                                                               \
    {"beta1", TC_ATTR_FLOAT, TC_SCALAR | TC_AS_TENSOR, 0.9},                                       \
    {"beta2", TC_ATTR_FLOAT, TC_SCALAR | TC_AS_TENSOR, 0.999},                                     \
    {"epsilon", TC_ATTR_FLOAT, TC_SCALAR | TC_AS_TENSOR, 1e-8}
#define FOR_SPARSE_ROWS                                                                            \
    {"lazy_mode", TC_ATTR_BOOL}, {"min_row_size_to_use_multithread", TC_ATTR_INT, 0, 1000}
#define ADAM_SWITCHES                                                                              \
    {"multi_precision", TC_ATTR_BOOL}, {"use_global_beta_pow", TC_ATTR_BOOL},                      \
    {"amsgrad", TC_ATTR_BOOL}
// clang-format on

#define NO_BFLOAT16 (TC_FLOATS & ~TC_ONLY(TC_BFLOAT16))
#define AS_IN_SGD "master_param and `multi_precision` are as in sgd."

const tc_op tc_optimizer_ops[] = {
    {
        .name = "sgd",
        .inputs = {{"param"}, {"learning_rate"}, {"grad"}, {"master_param", TC_OPTIONAL}},
        .attrs = {{"multi_precision", TC_ATTR_BOOL}},
        .outputs = {UPDATED("param", 0), UPDATED("master_param", TC_OPTIONAL)},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_UPDATES,
        .infer = infer_sgd,
        .rules = {"param_out = param - learning_rate·grad, where learning_rate may first be "
                  "rounded to the dtype of param. In every optimizer each output has the type of "
                  "its input, and the spec does not define an in-place call that overwrites a "
                  "learning rate, or a grad as anything but its own param.",
                  "grad has the type of param, and learning_rate is one float. master_param has "
                  "the shape of param and its wide dtype: float32 for a 16-bit float, and "
                  "otherwise the same.",
                  "`multi_precision` needs master_param. That then stands for param in the "
                  "formula, which is computed in float32, and the result goes to both outputs. "
                  "The spec defines this only for a 16-bit param. Without it, master_param_out is "
                  "master_param."},
    },
    {
        .name = "momentum",
        .inputs =
            {{"param"}, {"grad"}, {"velocity"}, {"learning_rate"}, {"master_param", TC_OPTIONAL}},
        .attrs = {{"mu", TC_ATTR_FLOAT, TC_REQUIRED},
                  {"use_nesterov", TC_ATTR_BOOL},
                  {"regularization_method", TC_ATTR_STRING, .text = "", .choices = "l2_decay"},
                  {"regularization_coeff", TC_ATTR_FLOAT},
                  {"multi_precision", TC_ATTR_BOOL},
                  {"rescale_grad", TC_ATTR_FLOAT, 0, 1}},
        .outputs = {UPDATED("param", 0), UPDATED("velocity", 0),
                    UPDATED("master_param", TC_OPTIONAL)},
        .dtypes = NO_BFLOAT16,
        .traits = TC_ROUNDS | TC_UPDATES,
        .infer = infer_momentum,
        .rules = {"With g = `rescale_grad`·grad, velocity_out = `mu`·velocity + g, and param_out "
                  "= param - learning_rate·velocity_out. With `use_nesterov`, g + "
                  "`mu`·velocity_out stands for velocity_out in the latter, which may then be "
                  "multiplied out. The attributes may be rounded to float32, and learning_rate to "
                  "the dtype of velocity.",
                  "grad, velocity and master_param have the shape of param, and learning_rate is "
                  "one element. The last two have its wide dtype (sgd.2), and so has velocity "
                  "with `multi_precision`; otherwise that has the dtype of param. grad has either.",
                  AS_IN_SGD,
                  "If `regularization_method` is l2_decay, `regularization_coeff`·param is added "
                  "to g. If it is empty, nothing is. The spec defines no other."},
    },
    {
        .name = "merged_momentum",
        .inputs = {{"param", TC_LIST | TC_GIVES_DTYPE},
                   {"grad", TC_LIST},
                   {"velocity", TC_LIST},
                   {"learning_rate", TC_LIST},
                   {"master_param", TC_LIST | TC_OPTIONAL}},
        .attrs = {{"mu", TC_ATTR_FLOAT, TC_REQUIRED},
                  {"use_nesterov", TC_ATTR_BOOL},
                  {"regularization_method", TC_ATTR_STRINGS},
                  {"regularization_coeff", TC_ATTR_FLOATS},
                  {"multi_precision", TC_ATTR_BOOL},
                  {"rescale_grad", TC_ATTR_FLOAT, 0, 1}},
        .outputs = {UPDATED("param", TC_LIST), UPDATED("velocity", TC_LIST),
                    UPDATED("master_param", TC_LIST | TC_OPTIONAL)},
        .dtypes = NO_BFLOAT16,
        .traits = TC_ROUNDS | TC_UPDATES,
        .infer = infer_merged_momentum,
        .rules = {"It is momentum on the tensors at each position of the lists.",
                  "The list param is not empty, and has one dtype. The others are as long, but one "
                  "learning_rate may serve all. At each position momentum.2 holds.",
                  AS_IN_SGD,
                  "`regularization_method` is empty, for none. Or it and `regularization_coeff` "
                  "have an entry for each param."},
    },
    {
        .name = "adagrad",
        .inputs =
            {{"param"}, {"grad"}, {"moment"}, {"learning_rate"}, {"master_param", TC_OPTIONAL}},
        .attrs = {{"epsilon", TC_ATTR_FLOAT, 0, 1e-6}, {"multi_precision", TC_ATTR_BOOL}},
        .outputs = {UPDATED("param", 0), UPDATED("moment", 0),
                    UPDATED("master_param", TC_OPTIONAL)},
        .dtypes = NO_BFLOAT16,
        .traits = TC_ROUNDS | TC_UPDATES,
        .infer = infer_adagrad,
        .rules = {"moment_out = moment + grad², and param_out = param - learning_rate·grad / "
                  "(√moment_out + `epsilon`), with the product or the quotient first. The step is "
                  "computed in the dtype of moment, and `epsilon` may be rounded to float32.",
                  "grad has the type of param. moment and master_param have its shape, and "
                  "learning_rate is one element; these have its wide dtype (sgd.2).",
                  AS_IN_SGD},
    },
    {
        .name = "adam",
        .inputs = {ADAM_INPUTS(0), {"skip_update", TC_OPTIONAL}},
        .attrs = {ADAM_SCALARS, FOR_SPARSE_ROWS, ADAM_SWITCHES},
        .outputs = {ADAM_OUTPUTS(0)},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_UPDATES,
        .infer = infer_adam,
        .rules = {"moment1_out is m = `beta1`·moment1 + (1 - `beta1`)·grad, or moment1 + (1 - "
                  "`beta1`)·(grad - moment1). moment2_out is v, the same with `beta2` and grad². "
                  "With c1 = 1 - beta1_pow and c2 = 1 - beta2_pow, param_out is param less the "
                  "step r·(m / c1) / (√(v / c2) + `epsilon`), where r is learning_rate. The step "
                  "may also be (r / c1)·m / (√v / √c2 + `epsilon`) or (r·√c2 / c1)·m / (√v + "
                  "`epsilon`·√c2), and is computed in the dtype of the moments. `lazy_mode` and "
                  "`min_row_size_to_use_multithread` change nothing.",
                  "grad, the moments and master_param have the shape of param, and the other "
                  "inputs are one element. skip_update is bool. All others have the wide dtype of "
                  "param (sgd.2), but grad may also have its own.",
                  AS_IN_SGD,
                  "`amsgrad` needs moment2_max. Then moment2_max_out is the larger of that and v, "
                  "or either if one is NaN, and stands for v in the step. Without it, "
                  "moment2_max_out is moment2_max.",
                  "beta1_pow_out = `beta1`·beta1_pow, and beta2_pow_out likewise. With "
                  "`use_global_beta_pow` they are their inputs.",
                  "If skip_update is true, every output is its input."},
    },
    {
        .name = "adamw",
        .inputs = {ADAM_INPUTS(0), {"skip_update", TC_OPTIONAL}},
        .attrs = {ADAM_SCALARS,
                  {"lr_ratio", TC_ATTR_FLOAT, 0, 1},
                  {"coeff", TC_ATTR_FLOAT, 0, 0.01},
                  {"with_decay", TC_ATTR_BOOL},
                  FOR_SPARSE_ROWS,
                  ADAM_SWITCHES},
        .outputs = {ADAM_OUTPUTS(0)},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_UPDATES,
        .infer = infer_adam,
        .rules = {"It is adam with r = `lr_ratio`·learning_rate. With `with_decay`, param also "
                  "loses d·param, where d = r·`coeff`: before the step, with it, or as (1 - "
                  "d)·param. `lr_ratio` and `coeff` may be rounded to float32.",
                  "The inputs are as in adam.2.", AS_IN_SGD, "`amsgrad` is as in adam.4."},
    },
    {
        .name = "merged_adam",
        .inputs = {ADAM_INPUTS(TC_LIST)},
        .attrs = {ADAM_SCALARS, ADAM_SWITCHES},
        .outputs = {ADAM_OUTPUTS(TC_LIST)},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS | TC_UPDATES,
        .infer = infer_merged_adam,
        .rules = {"It is adam on the tensors at each position of the lists.",
                  "The list param is not empty, and has one dtype. The others are as long. At each "
                  "position adam.2 holds.",
                  AS_IN_SGD, "`amsgrad` is as in adam.4."},
    },
    {0},
};
