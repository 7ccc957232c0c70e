/* The nonlinear functions between the layers of a network. */
#include "functions.h"

static tc_status infer_softmax(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    TC_TRY(
        tc_check_axis(inference, 2, tc_call_int(inference->call, "axis"), x->rank ? x->rank : 1));
    return tc_yield(inference, x);
}

static tc_status infer_swiglu(tc_inference *inference) {
    tc_type out = *tc_first_type(inference);
    const tc_tensor *y = tc_call_tensor(inference->call, "y");
    if (y) {
        bool agree = y->type.dtype == out.dtype && y->type.rank == out.rank;
        for (int d = 0; agree && d < out.rank; d++)
            agree = tc_merge_dim(&out.shape[d], y->type.shape[d]);
        return agree ? tc_yield(inference, &out)
                     : tc_refuse(inference, 2, "x is %s but y is %s",
                                 tc_show(inference, tc_first_type(inference)),
                                 tc_show(inference, &y->type));
    }
    int64_t *last = &out.shape[out.rank ? out.rank - 1 : 0];
    if (out.rank == 0 || (*last != TC_UNKNOWN_DIM && *last % 2))
        return tc_refuse(inference, 3, "x is %s, which has no two halves along its last axis",
                         tc_show(inference, &out));
    *last = *last == TC_UNKNOWN_DIM ? *last : *last / 2;
    return tc_yield(inference, &out);
}

/* ---- Second derivatives of g·f(out): gg·f(out) for g, and g·gg·f'(out) for out ---- */

enum { OUT, G };

static void second_of_relu(tc_derivation *d) {
    d->found[G] = TC_AGAIN(d, 0, d->inputs[OUT], d->given[0]);
}

static void second_of_exp(tc_derivation *d) {
    d->found[G] = TC_AGAIN(d, 0, d->inputs[OUT], d->given[0]);
    d->found[OUT] = TC_DERIVE(d, "multiply", d->inputs[G], d->given[0]);
}

/* For an f' that is slope·out + offset. */
static void second_of_quadratic(tc_derivation *d, double slope, double offset) {
    second_of_exp(d);
    d->found[OUT] =
        TC_DERIVE(d, "multiply", d->found[OUT], tc_derive_scaled(d, d->inputs[OUT], slope, offset));
}

static void second_of_tanh(tc_derivation *d) {
    second_of_quadratic(d, -2, 0);
}

static void second_of_sigmoid(tc_derivation *d) {
    second_of_quadratic(d, -2, 1);
}

#define UNARY(op_name) TC_IN_PLACE_FUNCTION(op_name), .dtypes = TC_FLOATS
#define OUT_OF_PLACE(op_name) TC_FUNCTION(op_name), .dtypes = TC_FLOATS

#define GATE_EDGES "+Inf gives +Inf and NaN gives NaN. -Inf gives its limit 0, or NaN as 0·Inf."
#define NOT_AT_INFINITY " Where x is infinite it is not judged."
#define SILU_RULES                                                                                 \
    "out = x·s, where s = sigmoid(x), or x / (1 + e^-x).", GATE_EDGES,                             \
        "x_grad = out_grad·d, where d is s·(1 + x·(1 - s)), s·(1 + x - out) or "               \
        "out + s·(1 - out)." NOT_AT_INFINITY
#define OR_LOGARITHM " In float32 or wider, log1p(e) may be log(1 + e), as in Paddle."

const tc_op tc_activation_ops[] = {
    {
        UNARY("exp"),
        .traits = TC_PROMOTES_INTEGERS | TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"exp_grad", {{"out"}, {"out_grad"}}, .rule = 3, .second = second_of_exp},
        .rules = {"out = e^x.", "-Inf gives 0, +Inf gives +Inf and NaN gives NaN.",
                  "x_grad = out_grad·out."},
    },
    {
        UNARY("tanh"),
        .traits = TC_PROMOTES_INTEGERS | TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"tanh_grad", {{"out"}, {"out_grad"}}, .rule = 3, .second = second_of_tanh},
        .rules = {"out = tanh(x).", "-Inf gives -1, +Inf gives 1 and NaN gives NaN.",
                  "x_grad = g·(1 - out²) or g - g·out², where g is out_grad."},
    },
    {
        UNARY("sigmoid"),
        .traits = TC_PROMOTES_INTEGERS | TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"sigmoid_grad", {{"out"}, {"out_grad"}}, .rule = 3, .second = second_of_sigmoid},
        .rules = {"out = 1 / (1 + e^-x), or e^x / (1 + e^x) where e^x is finite.",
                  "-Inf gives 0, +Inf gives 1 and NaN gives NaN.",
                  "x_grad = out_grad·out·(1 - out), multiplied in any order."},
    },
    {
        UNARY("relu"),
        .infer = tc_infer_same,
        .vjp = {"relu_grad", {{"out"}, {"out_grad"}}, .rule = 3, .second = second_of_relu},
        .rules = {"out is x where x > 0, and a zero of either sign elsewhere.", "NaN gives NaN.",
                  "x_grad is out_grad where out > 0. Elsewhere, the kink too, it is 0 or "
                  "0·out_grad. Where out is NaN it is not judged."},
    },
    {
        UNARY("softmax"),
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS, -1}},
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_softmax,
        .vjp = {"softmax_grad", {{"out"}, {"out_grad"}}, .rule = 4},
        .rules = {"out = e / Σe along `axis`, where e = exp(x - max x). A kernel may multiply by "
                  "1 / Σe, or compute exp((x - max x) - log Σe). It may raise x - max x to -64 "
                  "where it is lower, as Paddle's CPU kernel does.",
                  "`axis` is in [-rank, rank). A 0-D x is one row, and takes -1 or 0.",
                  "-Inf gives 0, or at most e^-64 / Σe. A row that holds NaN or +Inf, or only "
                  "-Inf, is NaN throughout; for a 0-D x it may be 1.",
                  "x_grad = out·(g - s) or out·g - out·s, where g is out_grad and s = Σ g·out "
                  "along `axis`."},
    },
    {
        OUT_OF_PLACE("log_softmax"),
        .attrs = {{"axis", TC_ATTR_INT, TC_AXIS, -1}},
        .traits = TC_ROUNDS | TC_SUMS,
        .infer = infer_softmax,
        .vjp = {"log_softmax_grad", {{"out"}, {"out_grad"}}, .rule = 4},
        .rules = {"out = d - log Σ exp(d) along `axis`, where d = x - max x.",
                  "`axis` is in [-rank, rank). A 0-D x is one row, and takes -1 or 0.",
                  "-Inf gives -Inf. A row that holds NaN or +Inf, or only -Inf, is NaN throughout; "
                  "for a 0-D x it may be 0.",
                  "x_grad = g - exp(out)·Σg along `axis`, where g is out_grad. For a 0-D x it may "
                  "be 0."},
    },
    {
        OUT_OF_PLACE("silu"),
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"silu_grad", {{"x"}, {"out"}, {"out_grad"}}, .rule = 3},
        .rules = {SILU_RULES},
    },
    {
        OUT_OF_PLACE("swish"),
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"swish_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {SILU_RULES},
    },
    {
        .name = "swiglu",
        .inputs = {{"x"}, {"y", TC_OPTIONAL}},
        .outputs = {{"out"}},
        .dtypes = TC_FLOATS,
        .traits = TC_ROUNDS,
        .infer = infer_swiglu,
        .vjp = {"swiglu_grad", {{"x"}, {"y", TC_OPTIONAL}, {"out_grad"}}, .rule = 4},
        .rules = {"out = swish(x)·y, or x·y / (1 + e^-x).", "y has the dtype and shape of x.",
                  "Without y, the first half of x along its last axis stands for x and the second "
                  "for y. That axis must exist and have an even length.",
                  "With g for out_grad, x_grad = swish_grad(x, g·y) or swish_grad(x, g)·y, and "
                  "y_grad = swiglu(x, g). Without y, x_grad is the two side by side."},
    },
    {
        OUT_OF_PLACE("gelu"),
        .attrs = {{"approximate", TC_ATTR_BOOL}},
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"gelu_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = x·(1 + t) / 2, multiplied in any order, where t = erf(x / √2). Kernels "
                  "take 1 + t from erfc or from a polynomial, so t may be off by 16 more units in "
                  "the last place of 1, in float32 or wider.",
                  GATE_EDGES,
                  "x_grad = out_grad·(1 + t + x·t') / 2, where t' is the derivative of "
                  "t." NOT_AT_INFINITY,
                  "With `approximate`, t = tanh(u), where u = √(2/π)·(x + 0.044715·x³) or "
                  "√(2/π)·x·(1 + 0.044715·x²). Then out may also be x·sigmoid(2u)."},
    },
    {
        OUT_OF_PLACE("hardswish"),
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"hardswish_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = x·min(max(x + 3, 0), 6) / 6, in any order." TC_OR_RECIPROCAL, GATE_EDGES,
                  "With g for out_grad, x_grad is 0 or 0·g where x <= -3, and g where x >= 3. "
                  "Between, it is g·d, where d is x / 3 + 0.5, (2x + 3) / 6, or that plus 1 less "
                  "1, as on Paddle's GPU. Where x is Inf or NaN it is not judged."},
    },
    {
        OUT_OF_PLACE("hardsigmoid"),
        .attrs = {{"slope", TC_ATTR_FLOAT, 0, 0.2}, {"offset", TC_ATTR_FLOAT, 0, 0.5}},
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"hardsigmoid_grad", {{"out"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = min(max(x·slope + offset, 0), 1). The attributes may be rounded to "
                  "float32.",
                  "NaN gives NaN.", "x_grad = out_grad·slope where 0 < out < 1." TC_ELSEWHERE_ZERO,
                  "With a `slope` within 10^-7 of 1/6 and the `offset` 0.5, x·slope + offset may "
                  "be (x + 3) / 6, and out_grad·slope may be out_grad / 6."},
    },
    {
        UNARY("hardtanh"),
        .attrs = {{"t_min", TC_ATTR_FLOAT, 0, 0}, {"t_max", TC_ATTR_FLOAT, 0, 24}},
        .infer = tc_infer_same,
        .vjp = {"hardtanh_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = min(max(x, t_min), t_max), so `t_max` wins if it is the lower. The "
                  "attributes may be rounded to float32.",
                  "NaN gives NaN.",
                  "x_grad is out_grad where t_min < x < t_max." TC_ELSEWHERE_ZERO},
    },
    {
        OUT_OF_PLACE("relu6"),
        .infer = tc_infer_same,
        .vjp = {"relu6_grad", {{"out"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = min(max(x, 0), 6).", "NaN gives NaN.",
                  "x_grad is out_grad where 0 < out < 6." TC_ELSEWHERE_ZERO},
    },
    {
        UNARY("leaky_relu"),
        .attrs = {{"negative_slope", TC_ATTR_FLOAT, 0, 0.02}},
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"leaky_relu_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out is x where x > 0, and x·negative_slope elsewhere. The slope may be rounded "
                  "to float32.",
                  "NaN gives NaN.",
                  "x_grad is out_grad where x > 0, and out_grad·negative_slope where x < 0. At the "
                  "kink Paddle's kernels differ, and it is either. At NaN it is not judged."},
    },
    {
        UNARY("elu"),
        .attrs = {{"alpha", TC_ATTR_FLOAT, 0, 1}},
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"elu_grad", {{"x"}, {"out"}, {"out_grad"}}, .rule = 3},
        .rules = {"out is x where x > 0, and alpha·expm1(x) elsewhere. In float32 or wider, "
                  "expm1(x) may be exp(x) - 1, as in Paddle. `alpha` may be rounded to float32.",
                  "-Inf gives -alpha, +Inf gives +Inf and NaN gives NaN.",
                  "x_grad is g = out_grad where x > 0. Elsewhere, the kink too, it is "
                  "g·alpha·exp(x) in any order, or g·(out + alpha). At NaN it is not judged."},
    },
    {
        OUT_OF_PLACE("logsigmoid"),
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"logsigmoid_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out = min(x, 0) - log1p(e), where e = exp(-|x|)." OR_LOGARITHM,
                  "-Inf gives -Inf, +Inf gives 0 and NaN gives NaN.",
                  "x_grad = out_grad·sigmoid(-x), or out_grad / (1 + e^x)."},
    },
    {
        OUT_OF_PLACE("softplus"),
        .attrs = {{"beta", TC_ATTR_FLOAT, 0, 1}, {"threshold", TC_ATTR_FLOAT, 0, 20}},
        .traits = TC_ROUNDS,
        .infer = tc_infer_same,
        .vjp = {"softplus_grad", {{"x"}, {"out_grad"}}, .rule = 3},
        .rules = {"out is x where beta·x > threshold, and elsewhere log1p(e) / beta, where "
                  "e = exp(beta·x)." OR_LOGARITHM TC_OR_RECIPROCAL
                  " The attributes may be rounded to float32.",
                  "With a positive `beta`, -Inf gives 0 and +Inf gives +Inf. NaN gives NaN.",
                  "x_grad is g = out_grad where beta·x > threshold. Elsewhere it is "
                  "g·sigmoid(beta·x), g / (1 + exp(-beta·x)), or (g·e) / (1 + e) where e is "
                  "finite."},
    },
    {0},
};
