/* Functions of two numbers, beyond the four of arithmetic, and the sum of a list. */
#include "shapes.h"

/* Paddle has such calls on some devices only. */
static bool is_loose_mix(const tc_type *sum, const tc_type *term) {
    bool is_short = term->dtype == TC_FLOAT16 || term->dtype == TC_BFLOAT16;
    return (sum->dtype == TC_FLOAT32 && is_short) || (sum->rank == 0) != (term->rank == 0);
}

static tc_status infer_add_n(tc_inference *inference) {
    const tc_input *list = &inference->call->inputs[0];
    if (list->count == 0)
        return tc_refuse(inference, 2, "the list is empty");
    tc_type out = list->tensors[0]->type;
    for (int32_t i = 1; i < list->count; i++) {
        const tc_type *term = &list->tensors[i]->type;
        if (is_loose_mix(&out, term))
            return tc_unsupported(inference->error, "the spec does not define add_n of %s and %s",
                                  tc_show(inference, &out), tc_show(inference, term));
        if (term->dtype != out.dtype || !tc_merge_shape(&out, term))
            return tc_refuse(inference, 2, "input %d is %s where those before it are %s", i,
                             tc_show(inference, term), tc_show(inference, &out));
    }
    return tc_yield(inference, &out);
}

static tc_status infer_bitwise(tc_inference *inference) {
    tc_dtype x = tc_first_type(inference)->dtype;
    tc_dtype y = tc_call_tensor(inference->call, "y")->type.dtype;
    if (x != y)
        return tc_refuse(inference, 2, "x is %s and y is %s", tc_dtype_name(x), tc_dtype_name(y));
    return tc_infer_broadcast(inference);
}

#define BINARY(op_name) .name = (op_name), .inputs = {{"x"}, {"y"}}
#define FROM_THE_INPUTS(op_name) op_name "_grad", {{"x"}, {"y"}, {"out_grad"}}, .rule = 3
#define SUMMED " Each is summed over the axes along which its input was broadcast."

#define EXTREME(op_name, chosen, beats)                                                            \
    BINARY(op_name),                                                                               \
        .outputs = {{"out"}}, .dtypes = TC_FLOATS | TC_LONG_INTEGERS,                              \
        .traits = TC_PROMOTES | TC_STRONG_SCALARS, .infer = tc_infer_broadcast,                    \
        .vjp = {FROM_THE_INPUTS(op_name)},                                                         \
        .rules = {"out is the " chosen " of x and y.",                                             \
                  "A NaN in either gives NaN. Of two zeros it may be either.",                     \
                  "x_grad is out_grad where x " beats " y, half of it where they are equal, and "  \
                  "0 elsewhere; y_grad likewise. A kernel may multiply by masks, so an infinite "  \
                  "out_grad may give NaN. Where x or y is NaN they are not judged." SUMMED}

#define BITWISE(op_name, rule)                                                                     \
    BINARY(op_name), .outputs = {{"out", .inplace = "x"}},                                         \
                     .dtypes = TC_ONLY(TC_BOOL) | TC_INTEGERS, .infer = infer_bitwise,             \
                     .rules = {rule, "x and y have one dtype: there is no promotion."}

#define ZERO_DIVISOR_RULE "An integer y that holds a 0 is refused, unless out is empty."

const tc_op tc_binary_ops[] = {
    {EXTREME("maximum", "larger", ">")},
    {EXTREME("minimum", "smaller", "<")},
    {
        BINARY("remainder"),
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_FLOATS | TC_LONG_INTEGERS,
        .traits = TC_PROMOTES | TC_ROUNDS | TC_CHECKS_DATA,
        .infer = tc_infer_broadcast,
        .vjp = {FROM_THE_INPUTS("remainder")},
        .rules = {"out = x - y·⌊x / y⌋, which is 0 or has the sign of y. It is exact but for one "
                  "rounding, which may make it y.",
                  "Of floats, an infinite x or a y of 0 gives NaN. An infinite y gives x, or y if "
                  "x has the opposite sign.",
                  "x_grad = out_grad and y_grad = -out_grad·q, where q is floor_divide(x, y) or "
                  "the floor of the rounded x / y." SUMMED,
                  ZERO_DIVISOR_RULE},
    },
    {
        BINARY("floor_divide"),
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_FLOATS | TC_INTEGERS,
        .traits = TC_PROMOTES | TC_ROUNDS | TC_CHECKS_DATA,
        .infer = tc_infer_broadcast,
        .rules = {"out = ⌊x / y⌋, of the exact quotient: 1 by the float nearest 0.1 gives 9. For "
                  "floats it is the integer nearest (x - r) / y, where r is C's fmod(x, y), less 1 "
                  "if r and y have opposite signs.",
                  "Of floats, a y of 0 gives x / y, and otherwise an infinite x gives NaN. An "
                  "infinite y gives 0, or -1 if x has the opposite sign.",
                  "The lowest integer by -1 wraps around to itself.", ZERO_DIVISOR_RULE},
    },
    {
        BINARY("elementwise_pow"),
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS | TC_LONG_INTEGERS,
        .traits = TC_PROMOTES | TC_ROUNDS,
        .infer = tc_infer_broadcast,
        .vjp = {FROM_THE_INPUTS("elementwise_pow")},
        .rules = {"out = x^y.",
                  "Special floats are as in C's pow: x^0 and 1^y are 1, and a negative x to a y "
                  "that is no integer is NaN. NaN^0 and 1^NaN may also be NaN, as they are in C "
                  "for a NaN that signals.",
                  "x_grad = out_grad·y·x^(y - 1), but 0 where y is 0. y_grad = out_grad·x^y·log x, "
                  "but 0 where x is 0 and y ≥ 0. Factors take any order, and a 0 may be "
                  "0·out_grad." SUMMED,
                  "A power of integers is exact, and wraps around. To a negative y it is 0, unless "
                  "x is 1 or -1."},
    },
    {BITWISE("bitwise_and", "Each bit of out is set where those of x and y both are.")},
    {BITWISE("bitwise_or", "Each bit of out is set where that of x or y is.")},
    {BITWISE("bitwise_xor", "Each bit of out is set where those of x and y differ.")},
    {
        .name = "bitwise_not",
        .inputs = {{"x"}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_ONLY(TC_BOOL) | TC_INTEGERS,
        .infer = tc_infer_same,
        .rules = {"Each bit of out is set where that of x is not. A bool is one bit."},
    },
    {
        .name = "add_n",
        .inputs = {{"inputs", TC_LIST}},
        .outputs = {{"out"}},
        .dtypes = TC_INEXACT | TC_LONG_INTEGERS,
        .traits = TC_ROUNDS,
        .infer = infer_add_n,
        .vjp = {"add_n_grad",
                {{"inputs", TC_LIST | TC_META}, {"out_grad"}},
                .rule = 3,
                .second = tc_second_of_linear},
        .rules = {"out = Σ inputs, element by element and in any order.",
                  "The list is not empty, and its tensors have one dtype and shape. The spec does "
                  "not define a 16-bit float after a float32, or a 0-D tensor beside another rank.",
                  "Each of inputs_grad is out_grad."},
    },
    {0},
};
