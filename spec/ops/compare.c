/* Comparisons and tests, which give bool, and the choice that a bool makes. */
#include "shapes.h"

static tc_status infer_relation(tc_inference *inference) {
    TC_TRY(tc_infer_broadcast(inference));
    inference->outputs.items[0].dtype = TC_BOOL;
    return TC_OK;
}

static tc_status infer_test(tc_inference *inference) {
    tc_type out = *tc_first_type(inference);
    out.dtype = TC_BOOL;
    return tc_yield(inference, &out);
}

static tc_status infer_where(tc_inference *inference) {
    tc_type out = *tc_first_type(inference);
    if (out.dtype != TC_BOOL)
        return tc_refuse(inference, 2, "the condition is %s", tc_dtype_name(out.dtype));
    for (int32_t i = 1; i < inference->call->input_count; i++) {
        const tc_input *input = &inference->call->inputs[i];
        if (!tc_merge_shape(&out, &input->tensors[0]->type))
            return tc_refuse(inference, 2, "%s is %s where the condition is %s", input->name,
                             tc_show(inference, &input->tensors[0]->type),
                             tc_show(inference, &out));
    }
    TC_TRY(tc_promoted_dtype(inference, &out.dtype));
    return tc_yield(inference, &out);
}

#define RELATION(op_name)                                                                          \
    .name = (op_name), .inputs = {{"x"}, {"y"}}, .outputs = {{"out", .inplace = "x"}},             \
    .infer = infer_relation

#define COMPARISON(op_name) RELATION(op_name), .dtypes = TC_ALL_DTYPES, .traits = TC_PROMOTES

#define ORDER_RULE                                                                                 \
    "-0 equals +0, and false is less than true. Complex numbers are ordered by their real parts, " \
    "and then by their imaginary parts. A NaN in any part gives false."

#define LOGICAL_DTYPES (TC_ALL_DTYPES & ~TC_ONLY(TC_UINT8))
#define CONNECTIVE(op_name)                                                                        \
    RELATION(op_name), .dtypes = LOGICAL_DTYPES, .traits = TC_PROMOTES | TC_STRONG_SCALARS

#define TRUTH_RULE "An input counts as it does when cast to bool, so NaN and subnormals are true."

#define TEST(op_name) .name = (op_name), .inputs = {{"x"}}, .infer = infer_test

const tc_op tc_compare_ops[] = {
    {
        COMPARISON("equal"),
        .rules = {"out is bool: whether x = y, exactly.",
                  "-0 equals +0. A NaN in any part gives false."},
    },
    {
        COMPARISON("not_equal"),
        .rules = {"out is bool: whether x ≠ y, by however little.",
                  "-0 equals +0. A NaN in any part gives true."},
    },
    {COMPARISON("less_than"), .rules = {"out is bool: whether x < y.", ORDER_RULE}},
    {COMPARISON("less_equal"), .rules = {"out is bool: whether x ≤ y.", ORDER_RULE}},
    {COMPARISON("greater_than"), .rules = {"out is bool: whether x > y.", ORDER_RULE}},
    {COMPARISON("greater_equal"), .rules = {"out is bool: whether x ≥ y.", ORDER_RULE}},
    {CONNECTIVE("logical_and"), .rules = {"out is bool: whether x and y are true.", TRUTH_RULE}},
    {CONNECTIVE("logical_or"), .rules = {"out is bool: whether x or y is true.", TRUTH_RULE}},
    {CONNECTIVE("logical_xor"),
     .rules = {"out is bool: whether just one of x and y is true.", TRUTH_RULE}},
    {
        TEST("logical_not"),
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = LOGICAL_DTYPES,
        .rules = {"out is bool: whether x is false.", TRUTH_RULE},
    },
    {
        TEST("isnan"),
        .outputs = {{"out"}},
        .dtypes = TC_INEXACT | TC_LONG_INTEGERS,
        .rules = {"out is bool: whether any part of x is NaN, which no integer is."},
    },
    {
        TEST("isinf"),
        .outputs = {{"out"}},
        .dtypes = TC_NUMBERS,
        .rules = {"out is bool: whether any part of x is +Inf or -Inf, which no integer is."},
    },
    {
        TEST("isfinite"),
        .outputs = {{"out"}},
        .dtypes = TC_INEXACT | TC_LONG_INTEGERS,
        .rules = {"out is bool: whether no part of x is NaN or infinite."},
    },
    {
        .name = "where",
        .inputs = {{"condition", TC_NO_GRAD}, {"x", TC_GIVES_DTYPE}, {"y"}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_PROMOTES | TC_STRONG_SCALARS,
        .infer = infer_where,
        .vjp = {"where_grad",
                {{"condition", TC_NO_GRAD},
                 {"x", TC_META | TC_GIVES_DTYPE},
                 {"y", TC_META},
                 {"out_grad"}},
                .rule = 3},
        .rules = {"out is x where the condition is true, and y elsewhere. The element that is not "
                  "chosen has no effect, even if it is NaN.",
                  "The condition is bool, and all three have one shape: nothing broadcasts.",
                  "x_grad is out_grad where the condition is true, and y_grad is out_grad where it "
                  "is false. Elsewhere each is 0."},
    },
    {0},
};
