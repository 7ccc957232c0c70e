/* Nonlinear functions. */
#include "forms.h"
#include "halves.h"
#include "softmax.h"

#include <math.h>

static tc_number exponential(const tc_at *at) {
    return tc_exp(at->m, at->x);
}

static tc_number exponential_grad(const tc_at *at) {
    return tc_mul(at->m, at->g, at->out);
}

static tc_number hyperbolic_tangent(const tc_at *at) {
    return tc_tanh(at->m, at->x);
}

static tc_number hyperbolic_tangent_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number square = tc_mul(m, at->out, at->out);
    return tc_either(m, tc_mul(m, at->g, tc_sub(m, tc_constant(1), square)),
                     tc_sub(m, at->g, tc_mul(m, at->g, square)));
}

/* The sigmoid of x, with the parts that other formulas use. */
typedef struct logistic {
    tc_number value;
    tc_number divisor; /* 1 + e^-x */
    tc_number power;   /* e^x */
} logistic;

static logistic logistic_at(tc_math m, tc_number x) {
    tc_number one = tc_constant(1);
    logistic s = {.divisor = tc_add(m, one, tc_exp(m, tc_neg(m, x))), .power = tc_exp(m, x)};
    s.value = tc_div(m, one, s.divisor);
    tc_number total = tc_add(m, one, s.power);
    if (tc_is_finite(m, total))
        s.value = tc_either(m, s.value, tc_div(m, s.power, total));
    return s;
}

static tc_number times_sigmoid(tc_math m, tc_number a, const logistic *s) {
    return tc_either(m, tc_mul(m, a, s->value), tc_div(m, a, s->divisor));
}

static tc_number sigmoid(const tc_at *at) {
    return logistic_at(at->m, at->x).value;
}

static tc_number sigmoid_grad(const tc_at *at) {
    return tc_any_order(at->m, at->g, at->out, tc_sub(at->m, tc_constant(1), at->out));
}

/* ---- Rectifiers ---- */

static tc_number relu(const tc_at *at) {
    return tc_max(at->x, tc_constant(0));
}

static tc_number relu_grad(const tc_at *at) {
    return tc_unless_nan(at->out,
                         tc_if_greater(at->out, tc_constant(0), at->g, tc_masked(at->m, at->g)));
}

/* The gradient that passes only where least < x < most. */
static tc_number strictly_between(const tc_at *at, tc_number x, tc_number least, tc_number most,
                                  tc_number passed) {
    tc_number masked = tc_masked(at->m, at->g);
    return tc_unless_nan(x,
                         tc_if_greater(x, least, tc_if_greater(most, x, passed, masked), masked));
}

static tc_number relu6(const tc_at *at) {
    return tc_clamp(at->x, tc_constant(0), tc_constant(6));
}

static tc_number relu6_grad(const tc_at *at) {
    return strictly_between(at, at->out, tc_constant(0), tc_constant(6), at->g);
}

static tc_number hardtanh(const tc_at *at) {
    return tc_min(tc_max(at->x, tc_single_attr(at, 0)), tc_single_attr(at, 1));
}

static tc_number hardtanh_grad(const tc_at *at) {
    return strictly_between(at, at->x, tc_single_attr(at, 0), tc_single_attr(at, 1), at->g);
}

static bool is_a_sixth_and_a_half(const tc_call *call) {
    return fabs(tc_call_real(call, "slope") - 1.0 / 6) < 1e-7 &&
           tc_call_real(call, "offset") == 0.5;
}

static tc_number hardsigmoid(const tc_at *at) {
    tc_math m = at->m;
    tc_number line = tc_add(m, tc_mul(m, at->x, tc_single_attr(at, 0)), tc_single_attr(at, 1));
    if (is_a_sixth_and_a_half(at->call))
        line = tc_either(m, line,
                         tc_any_quotient(m, tc_add(m, at->x, tc_constant(3)), tc_constant(6)));
    return tc_clamp(line, tc_constant(0), tc_constant(1));
}

static tc_number hardsigmoid_grad(const tc_at *at) {
    tc_number passed = tc_mul(at->m, at->g, tc_single_attr(at, 0));
    if (is_a_sixth_and_a_half(at->call))
        passed = tc_either(at->m, passed, tc_any_quotient(at->m, at->g, tc_constant(6)));
    return strictly_between(at, at->out, tc_constant(0), tc_constant(1), passed);
}

static tc_number leaky_relu(const tc_at *at) {
    return tc_if_greater(at->x, tc_constant(0), at->x, tc_mul(at->m, at->x, tc_single_attr(at, 0)));
}

static tc_number leaky_relu_grad(const tc_at *at) {
    tc_number zero = tc_constant(0);
    tc_number leaked = tc_mul(at->m, at->g, tc_single_attr(at, 0));
    tc_number left = tc_if_greater(zero, at->x, leaked, tc_either(at->m, leaked, at->g));
    return tc_unless_nan(at->x, tc_if_greater(at->x, zero, at->g, left));
}

static bool is_surely_above(tc_number x, tc_number limit) {
    return tc_is_below(limit, x) == TC_ALWAYS;
}

static tc_number elu(const tc_at *at) {
    tc_math m = at->m;
    if (is_surely_above(at->x, tc_constant(0)))
        return at->x;
    tc_number cancelling = tc_sub(tc_wide(m), tc_exp(tc_wide(m), at->x), tc_constant(1));
    tc_number below = tc_either(m, tc_expm1(m, at->x), tc_rounded(m, cancelling));
    return tc_if_greater(at->x, tc_constant(0), at->x, tc_mul(m, tc_single_attr(at, 0), below));
}

static tc_number elu_grad(const tc_at *at) {
    tc_math m = at->m;
    if (is_surely_above(at->x, tc_constant(0)))
        return at->g;
    tc_number alpha = tc_single_attr(at, 0);
    tc_number below = tc_either(m, tc_any_order(m, at->g, alpha, tc_exp(m, at->x)),
                                tc_mul(m, at->g, tc_add(m, at->out, alpha)));
    return tc_unless_nan(at->x, tc_if_greater(at->x, tc_constant(0), at->g, below));
}

static tc_number log_of_one_plus(tc_math m, tc_number e) {
    tc_number cancelling = tc_log(tc_wide(m), tc_add(tc_wide(m), tc_constant(1), e));
    return tc_either(m, tc_log1p(m, e), tc_rounded(m, cancelling));
}

static tc_number logsigmoid(const tc_at *at) {
    tc_math m = at->m;
    return tc_sub(m, tc_min(at->x, tc_constant(0)),
                  log_of_one_plus(m, tc_exp(m, tc_neg(m, tc_abs(at->x)))));
}

static tc_number logsigmoid_grad(const tc_at *at) {
    logistic s = logistic_at(at->m, tc_neg(at->m, at->x));
    return times_sigmoid(at->m, at->g, &s);
}

static tc_number softplus(const tc_at *at) {
    tc_math m = at->m;
    tc_number beta = tc_single_attr(at, 0);
    tc_number threshold = tc_single_attr(at, 1);
    tc_number scaled = tc_mul(m, beta, at->x);
    if (is_surely_above(scaled, threshold))
        return at->x;
    return tc_if_greater(scaled, threshold, at->x,
                         tc_any_quotient(m, log_of_one_plus(m, tc_exp(m, scaled)), beta));
}

static tc_number softplus_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number threshold = tc_single_attr(at, 1);
    tc_number scaled = tc_mul(m, tc_single_attr(at, 0), at->x);
    if (is_surely_above(scaled, threshold))
        return at->g;
    logistic s = logistic_at(m, scaled);
    tc_number below = times_sigmoid(m, at->g, &s);
    tc_number total = tc_add(m, tc_constant(1), s.power);
    if (tc_is_finite(m, total))
        below = tc_either(m, below, tc_div(m, tc_mul(m, at->g, s.power), total));
    return tc_if_greater(scaled, threshold, at->g, below);
}

/* ---- Gates: x times a function that rises from 0 to 1 ---- */

/* At -Inf the product is NaN, and its limit 0 is as good. */
static tc_number or_limit(tc_math m, tc_number x, tc_number product) {
    bool at_limit = tc_real_sign(x.re.low) < 0 && !tc_real_is_finite(x.re.low);
    return at_limit ? tc_either(m, product, tc_constant(0)) : product;
}

static tc_number silu(const tc_at *at) {
    logistic s = logistic_at(at->m, at->x);
    return or_limit(at->m, at->x, times_sigmoid(at->m, at->x, &s));
}

/* g times the slope of silu, whose value at x is `out`. */
static tc_number through_silu(tc_math m, tc_number g, tc_number x, tc_number out, tc_number s) {
    tc_number one = tc_constant(1);
    tc_number rise = tc_either(m, tc_add(m, one, tc_mul(m, x, tc_sub(m, one, s))),
                               tc_sub(m, tc_add(m, one, x), out));
    tc_number slope = tc_add(m, out, tc_mul(m, s, tc_sub(m, one, out)));
    return tc_unless_infinite(x, tc_either(m, tc_any_order(m, g, s, rise), tc_mul(m, g, slope)));
}

static tc_number silu_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number s = logistic_at(m, at->x).value;
    return through_silu(m, at->g, at->x, tc_either(m, at->out, tc_mul(m, at->x, s)), s);
}

static tc_number swish_grad(const tc_at *at) {
    logistic s = logistic_at(at->m, at->x);
    return through_silu(at->m, at->g, at->x, times_sigmoid(at->m, at->x, &s), s.value);
}

static tc_number silu_times(tc_math m, tc_number x, tc_number factor) {
    logistic s = logistic_at(m, x);
    return tc_either(m, tc_mul(m, or_limit(m, x, times_sigmoid(m, x, &s)), factor),
                     tc_div(m, tc_mul(m, x, factor), s.divisor));
}

static tc_number swiglu_element(const tc_at *at) {
    return silu_times(at->m, at->x, at->y);
}

static tc_number swiglu_x_grad(const tc_at *at) {
    tc_math m = at->m;
    logistic s = logistic_at(m, at->x);
    tc_number out = times_sigmoid(m, at->x, &s);
    return tc_either(m, through_silu(m, tc_mul(m, at->g, at->y), at->x, out, s.value),
                     tc_mul(m, through_silu(m, at->g, at->x, out, s.value), at->y));
}

static tc_number swiglu_y_grad(const tc_at *at) {
    return silu_times(at->m, at->x, at->g);
}

static void swiglu(tc_evaluation *e) {
    tc_evaluate_on_halves(e, &(tc_definition){.elementwise = {swiglu_element}});
}

static void swiglu_grad(tc_evaluation *e) {
    tc_evaluate_on_halves(e, &(tc_definition){.elementwise = {swiglu_x_grad, swiglu_y_grad}});
}

static tc_number hardswish(const tc_at *at) {
    tc_math m = at->m;
    tc_number six = tc_constant(6);
    tc_number gate = tc_clamp(tc_add(m, at->x, tc_constant(3)), tc_constant(0), six);
    tc_number out = tc_either(m, tc_any_quotient(m, tc_mul(m, at->x, gate), six),
                              tc_mul(m, at->x, tc_any_quotient(m, gate, six)));
    return or_limit(m, at->x, tc_either(m, out, tc_mul(m, tc_any_quotient(m, at->x, six), gate)));
}

static tc_number hardswish_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number one = tc_constant(1);
    tc_number three = tc_constant(3);
    tc_number slope =
        tc_any_quotient(m, tc_add(m, tc_mul(m, tc_constant(2), at->x), three), tc_constant(6));
    slope = tc_either(m, slope, tc_sub(m, tc_add(m, slope, one), one));
    slope = tc_either(m, slope, tc_add(m, tc_any_quotient(m, at->x, three), tc_known(m, TC_HALF)));
    tc_number right = tc_if_greater(three, at->x, tc_mul(m, at->g, slope), at->g);
    tc_number result = tc_if_greater(at->x, tc_constant(-3), right, tc_masked(m, at->g));
    return tc_is_finite(m, at->x) ? result : tc_not_judged(result);
}

static tc_number root_of_two_over_pi(tc_math m) {
    return tc_mul(m, tc_known(m, TC_TWO_OVER_ROOT_PI), tc_known(m, TC_ROOT_HALF));
}

/* The u of rule gelu.4. */
static tc_number gelu_argument(tc_math m, tc_number x) {
    tc_number k = root_of_two_over_pi(m);
    tc_number c = tc_known(m, TC_GELU_CUBIC);
    tc_number square = tc_square(m, x);
    return tc_either(m, tc_mul(m, k, tc_add(m, x, tc_any_order(m, c, square, x))),
                     tc_any_order(m, k, x, tc_add(m, tc_constant(1), tc_mul(m, c, square))));
}

/* The t of rule gelu.1. */
static tc_number gelu_erf(tc_math m, tc_number x) {
    tc_number t = tc_erf(m, tc_mul(m, x, tc_known(m, TC_ROOT_HALF)));
    tc_real sixteen_units = tc_real_power_of_two(5 - tc_dtype_table[tc_wide(m).format].precision);
    return tc_is_finite(m, x) ? tc_real_number(tc_widen(t.re, sixteen_units)) : t;
}

static tc_number half_gate(tc_math m, tc_number x, tc_number t) {
    return or_limit(m, x, tc_any_order(m, tc_known(m, TC_HALF), x, tc_add(m, tc_constant(1), t)));
}

static tc_number gelu(const tc_at *at) {
    tc_math m = at->m;
    if (!tc_call_int(at->call, "approximate"))
        return half_gate(m, at->x, gelu_erf(m, at->x));
    tc_number u = gelu_argument(m, at->x);
    logistic s = logistic_at(m, tc_mul(m, tc_constant(2), u));
    return tc_either(m, half_gate(m, at->x, tc_tanh(m, u)), times_sigmoid(m, at->x, &s));
}

/* x·t' for t = erf(x / √2). */
static tc_number erf_rise(tc_math m, tc_number x) {
    tc_number exponent = tc_neg(m, tc_mul(m, tc_known(m, TC_HALF), tc_square(m, x)));
    return tc_any_order(m, x, root_of_two_over_pi(m), tc_exp(m, exponent));
}

/* x·t' for t = tanh(u). */
static tc_number tanh_rise(tc_math m, tc_number x, tc_number t) {
    tc_number one = tc_constant(1);
    tc_number cubic = tc_mul(m, tc_constant(3), tc_known(m, TC_GELU_CUBIC));
    tc_number inner = tc_add(m, one, tc_mul(m, cubic, tc_square(m, x)));
    tc_number outer = tc_either(m, tc_mul(m, x, tc_sub(m, one, tc_square(m, t))),
                                tc_sub(m, x, tc_mul(m, tc_mul(m, x, t), t)));
    return tc_any_order(m, outer, root_of_two_over_pi(m), inner);
}

static tc_number gelu_grad(const tc_at *at) {
    tc_math m = at->m;
    bool approximate = tc_call_int(at->call, "approximate");
    tc_number t = approximate ? tc_tanh(m, gelu_argument(m, at->x)) : gelu_erf(m, at->x);
    tc_number rise = approximate ? tanh_rise(m, at->x, t) : erf_rise(m, at->x);
    tc_number twice = tc_add(m, tc_add(m, tc_constant(1), t), rise);
    return tc_unless_infinite(at->x, tc_any_order(m, tc_known(m, TC_HALF), twice, at->g));
}

const tc_definition tc_activation_definitions[] = {
    {"exp", .elementwise = {exponential}},
    {"exp_grad", .elementwise = {exponential_grad}},
    {"tanh", .elementwise = {hyperbolic_tangent}},
    {"tanh_grad", .elementwise = {hyperbolic_tangent_grad}},
    {"sigmoid", .elementwise = {sigmoid}},
    {"sigmoid_grad", .elementwise = {sigmoid_grad}},
    {"relu", .elementwise = {relu}},
    {"relu_grad", .elementwise = {relu_grad}},
    {"softmax", tc_softmax, .has_windows = true},
    {"softmax_grad", tc_softmax_grad, .has_windows = true},
    {"log_softmax", tc_log_softmax},
    {"log_softmax_grad", tc_log_softmax_grad},
    {"swiglu", swiglu},
    {"swiglu_grad", swiglu_grad},
    {"silu", .elementwise = {silu}},
    {"silu_grad", .elementwise = {silu_grad}},
    {"swish", .elementwise = {silu}},
    {"swish_grad", .elementwise = {swish_grad}},
    {"gelu", .elementwise = {gelu}},
    {"gelu_grad", .elementwise = {gelu_grad}},
    {"hardswish", .elementwise = {hardswish}},
    {"hardswish_grad", .elementwise = {hardswish_grad}},
    {"hardsigmoid", .elementwise = {hardsigmoid}},
    {"hardsigmoid_grad", .elementwise = {hardsigmoid_grad}},
    {"hardtanh", .elementwise = {hardtanh}},
    {"hardtanh_grad", .elementwise = {hardtanh_grad}},
    {"relu6", .elementwise = {relu6}},
    {"relu6_grad", .elementwise = {relu6_grad}},
    {"leaky_relu", .elementwise = {leaky_relu}},
    {"leaky_relu_grad", .elementwise = {leaky_relu_grad}},
    {"elu", .elementwise = {elu}},
    {"elu_grad", .elementwise = {elu_grad}},
    {"logsigmoid", .elementwise = {logsigmoid}},
    {"logsigmoid_grad", .elementwise = {logsigmoid_grad}},
    {"softplus", .elementwise = {softplus}},
    {"softplus_grad", .elementwise = {softplus_grad}},
    {0},
};
