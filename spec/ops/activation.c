/* Nonlinear functions. The gradient of each is computed from its output. */
#include "shapes.h"

static tc_status infer_softmax(tc_inference *inference) {
    const tc_type *x = tc_first_type(inference);
    TC_TRY(
        tc_check_axis(inference, 2, tc_call_int(inference->call, "axis"), x->rank ? x->rank : 1));
    return tc_yield(inference, x);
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

#define UNARY(op_name)                                                                             \
    .name = (op_name), .inputs = {{"x"}}, .outputs = {{"out", .inplace = "x"}}, .dtypes = TC_FLOATS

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
    {0},
};
