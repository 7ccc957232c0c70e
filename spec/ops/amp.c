/* Loss scaling, for training in mixed precision. */
#include "updates.h"

static tc_status infer_unscale(tc_inference *inference) {
    TC_TRY(tc_check_updated_list(inference, 2));
    TC_TRY(tc_check_single(inference, 2, "scale", TC_ONLY(tc_wide_dtype(inference->call))));
    TC_TRY(tc_check_kept(inference, "scale", false));
    TC_TRY(tc_yield_like(inference, "x"));
    return tc_yield(inference, &(tc_type){TC_BOOL, 1, {1}});
}

static tc_status infer_loss_scaling(tc_inference *inference) {
    tc_dtype wide = tc_wide_dtype(inference->call);
    TC_TRY(tc_check_updated_list(inference, 2));
    TC_TRY(tc_check_single(inference, 2, "found_infinite", TC_ONLY(TC_BOOL)));
    TC_TRY(tc_check_single(inference, 2, "prev_loss_scaling", TC_ONLY(wide)));
    TC_TRY(tc_check_single(inference, 2, "in_good_steps", TC_ONLY(TC_INT32)));
    TC_TRY(tc_check_single(inference, 2, "in_bad_steps", TC_ONLY(TC_INT32)));
    TC_TRY(tc_yield_like(inference, "x"));
    TC_TRY(tc_yield(inference, &(tc_type){wide, 1, {1}}));
    return tc_yield_many(inference, &(tc_type){TC_INT32, 1, {1}}, 2);
}

const tc_op tc_amp_ops[] = {
    {
        .name = "check_finite_and_unscale",
        .inputs = {{"x", TC_LIST | TC_GIVES_DTYPE}, {"scale"}},
        .outputs = {{"out", TC_LIST, .inplace = "x", .like = "x"}, {"found_infinite"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS,
        .infer = infer_unscale,
        .rules = {"out[i] is x[i] / scale or x[i]·(1 / scale), computed in the dtype of scale. "
                  "found_infinite has the shape [1]. It is false, but for rules 3 and 4. The spec "
                  "does not define an in-place call that overwrites scale.",
                  "The list is not empty, and has one dtype. scale is one element of its wide "
                  "dtype (sgd.2).",
                  "If any x holds Inf or NaN, found_infinite is true, and no out is judged.",
                  "If only an out does, found_infinite may be either."},
    },
    {
        .name = "update_loss_scaling",
        .inputs = {{"x", TC_LIST | TC_GIVES_DTYPE},
                   {"found_infinite"},
                   {"prev_loss_scaling"},
                   {"in_good_steps"},
                   {"in_bad_steps"}},
        .attrs = {{"incr_every_n_steps", TC_ATTR_INT, TC_REQUIRED},
                  {"decr_every_n_nan_or_inf", TC_ATTR_INT, TC_REQUIRED},
                  {"incr_ratio", TC_ATTR_FLOAT, TC_REQUIRED},
                  {"decr_ratio", TC_ATTR_FLOAT, TC_REQUIRED},
                  {"stop_update", TC_ATTR_BOOL, TC_AS_TENSOR}},
        .outputs = {{"out", TC_LIST, .inplace = "x", .like = "x"},
                    {"loss_scaling", .inplace = "prev_loss_scaling"},
                    {"out_good_steps", .inplace = "in_good_steps"},
                    {"out_bad_steps", .inplace = "in_bad_steps"}},
        .dtypes = TC_FLOATS,
        .infer = infer_loss_scaling,
        .rules = {"out[i] is zeros if found_infinite, and otherwise x[i]. The other outputs have "
                  "the shape [1]. The count of bad steps rises by 1 if found_infinite, and "
                  "otherwise that of good steps; the other count becomes 0. loss_scaling is "
                  "prev_loss_scaling, but for rules 3 and 4, whose ratios may be rounded to "
                  "float32.",
                  "The list is not empty, and has one dtype. Each other input is one element: "
                  "found_infinite is bool, prev_loss_scaling has the wide dtype of x (sgd.2), and "
                  "the counts are int32.",
                  "A count of good steps that rises to exactly `incr_every_n_steps` becomes 0. The "
                  "scale is then multiplied by `incr_ratio`, if that leaves it finite.",
                  "A count of bad steps that rises to exactly `decr_every_n_nan_or_inf` becomes 0. "
                  "The scale is then multiplied by `decr_ratio`, and raised to 1 if it is less.",
                  "With `stop_update`, the scale and the counts stay as they are."},
    },
    {0},
};
