/* Conversion and arithmetic, element by element. */
#include "shapes.h"

static tc_status infer_cast(tc_inference *inference) {
    tc_type out = *tc_first_type(inference);
    out.dtype = (tc_dtype)tc_call_int(inference->call, "dtype");
    return tc_yield(inference, &out);
}

static void cast_back(const tc_call *forward, tc_call *backward, tc_arena *arena) {
    tc_attr_set_int(tc_call_edit_attr(backward, "dtype"), arena, TC_ATTR_DTYPE,
                    tc_call_dtype(forward));
}

static void drop_bias(const tc_call *forward, tc_call *backward, tc_arena *arena) {
    (void)forward;
    tc_attr_set_real(tc_call_edit_attr(backward, "bias"), 0);
    tc_attr_set_int(tc_call_edit_attr(backward, "bias_after_scale"), arena, TC_ATTR_BOOL, true);
}

/* With t = (ggx - out·ggy) / y, the gradients are t for g, -g·t / y for y, and -g·ggy / y for out.
 * The gradient ops supply the conjugates and the sums. */
static void second_of_divide(tc_derivation *d) {
    enum { X, Y, OUT, G };
    const tc_tensor *const *in = d->inputs;
    const tc_tensor *minus_ggy = d->given[Y] ? tc_derive_scaled(d, d->given[Y], -1, 0) : NULL;
    const tc_tensor *numerator = tc_derive_sum(
        d, d->given[X], minus_ggy ? TC_DERIVE(d, "multiply", in[OUT], minus_ggy) : NULL);
    const tc_tensor *t = TC_DERIVE(d, "divide", numerator, in[Y]);
    d->found[G] = t;
    if (d->wanted[Y])
        d->found[Y] = TC_AGAIN(d, Y, numerator, in[Y], t, in[G]);
    if (d->wanted[OUT] && minus_ggy)
        d->found[OUT] = TC_DERIVE(d, "multiply_grad", in[OUT], minus_ggy,
                                  TC_AGAIN(d, X, in[OUT], in[Y], in[OUT], in[G]));
}

#define BINARY(op_name)                                                                            \
    .name = (op_name), .inputs = {{"x"}, {"y"}}, .outputs = {{"out", .inplace = "x"}},             \
    .infer = tc_infer_broadcast

#define SUMMED " Each is summed over the axes along which its input was broadcast."

const tc_op tc_elementwise_ops[] = {
    {
        .name = "cast",
        .inputs = {{"x"}},
        .attrs = {{"dtype", TC_ATTR_DTYPE, TC_REQUIRED}},
        .outputs = {{"out"}},
        .dtypes = TC_ALL_DTYPES,
        .infer = infer_cast,
        .vjp = {"cast", {{"out_grad"}}, .rule = 6, .adjust = cast_back},
        .rules = {"out is x in `dtype`. To a float it rounds to nearest, ties to even, and "
                  "overflows to Inf. To a 16-bit float it may round to float32 first.",
                  "To bool, whatever is not zero is true: NaN and subnormals too, and a complex "
                  "number with either part set. From bool, true is 1.",
                  "From integer to integer, the low bits are kept.",
                  "From float to integer, the fraction is dropped. NaN and values that then do not "
                  "fit are not judged.",
                  "From complex to real, the imaginary part is dropped. From real to complex it "
                  "is +0.",
                  "x_grad is out_grad cast to the dtype of x."},
    },
    {
        .name = "scale",
        .inputs = {{"x"}},
        .attrs = {{"scale", TC_ATTR_FLOAT, TC_SCALAR | TC_AS_TENSOR, 1},
                  {"bias", TC_ATTR_FLOAT, TC_SCALAR, 0},
                  {"bias_after_scale", TC_ATTR_BOOL, 0, true}},
        .outputs = {{"out", .inplace = "x"}},
        .dtypes = TC_NUMBERS,
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"scale", {{"out_grad"}}, .rule = 3, .adjust = drop_bias},
        .rules = {"out = x·scale + bias. Without `bias_after_scale`, out = (x + bias)·scale, "
                  "which may be computed as x·scale + bias·scale.",
                  "For an integer x, `scale` and `bias` are first cast to its dtype, so 0.5 is 0.",
                  "x_grad = out_grad·scale."},
    },
    {
        BINARY("add"),
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_PROMOTES | TC_ROUNDS,
        .vjp = {"add_grad",
                {{"x", TC_META}, {"y", TC_META}, {"out_grad"}},
                .rule = 2,
                .second = tc_second_of_linear},
        .rules = {"out = x + y. For bool it is x or y.",
                  "x_grad = out_grad and y_grad = out_grad." SUMMED},
    },
    {
        BINARY("subtract"),
        .dtypes = TC_NUMBERS,
        .traits = TC_PROMOTES | TC_ROUNDS,
        .vjp = {"subtract_grad",
                {{"x", TC_META}, {"y", TC_META}, {"out_grad"}},
                .rule = 2,
                .second = tc_second_of_linear},
        .rules = {"out = x - y.", "x_grad = out_grad and y_grad = -out_grad." SUMMED},
    },
    {
        BINARY("multiply"),
        .dtypes = TC_ALL_DTYPES,
        .traits = TC_PROMOTES | TC_ROUNDS,
        .vjp = {"multiply_grad",
                {{"x"}, {"y"}, {"out_grad"}},
                .rule = 2,
                .second = tc_second_of_bilinear},
        .rules = {"out = x·y. For bool it is x and y.",
                  "x_grad = out_grad·conj(y) and y_grad = out_grad·conj(x)." SUMMED},
    },
    {
        BINARY("divide"),
        .dtypes = TC_INEXACT,
        .traits = TC_PROMOTES | TC_PROMOTES_INTEGERS | TC_ROUNDS,
        .vjp = {"divide_grad",
                {{"x"}, {"y"}, {"out"}, {"out_grad"}},
                .rule = 2,
                .second = second_of_divide},
        .rules = {"out = x / y.",
                  "x_grad = out_grad / conj(y) and y_grad = -out_grad·conj(out / y), in any order "
                  "and with x / y or x / y² in place of out or out / y." SUMMED},
    },
    {0},
};
