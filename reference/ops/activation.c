/* Nonlinear functions. */
#include "formula.h"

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

static tc_number sigmoid(const tc_at *at) {
    tc_math m = at->m;
    tc_number one = tc_constant(1);
    tc_number usual = tc_div(m, one, tc_add(m, one, tc_exp(m, tc_neg(m, at->x))));
    tc_number e = tc_exp(m, at->x);
    tc_number total = tc_add(m, one, e);
    return tc_is_finite(m, total) ? tc_either(m, usual, tc_div(m, e, total)) : usual;
}

static tc_number sigmoid_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number rest = tc_sub(m, tc_constant(1), at->out);
    return tc_either(m, tc_mul(m, tc_mul(m, at->g, at->out), rest),
                     tc_either(m, tc_mul(m, tc_mul(m, at->g, rest), at->out),
                               tc_mul(m, at->g, tc_mul(m, at->out, rest))));
}

static tc_number relu(const tc_at *at) {
    return tc_max(at->x, tc_constant(0));
}

static tc_number relu_grad(const tc_at *at) {
    tc_number zero = tc_constant(0);
    tc_number masked = tc_either(at->m, zero, tc_mul(at->m, zero, at->g));
    tc_number result = tc_if_greater(at->out, zero, at->g, masked);
    return tc_may_be_nan(at->out) ? tc_not_judged(result) : result;
}

enum { LOWEST_EXPONENT = -64 }; /* where Paddle's CPU kernel clips */

/* `least` is e to that power. */
static void softmax_row(tc_evaluation *e, const tc_groups *rows, int64_t row, tc_number least,
                        tc_number *powers) {
    tc_math m = e->m;
    const tc_array *x = tc_operand(e, "x");
    tc_number top = tc_load(x, tc_member(rows, row, 0));
    for (int64_t k = 1; k < rows->length; k++)
        top = tc_max(top, tc_load(x, tc_member(rows, row, k)));

    tc_number lowest = tc_constant(LOWEST_EXPONENT);
    tc_sum sum = tc_sum_start(m);
    for (int64_t k = 0; k < rows->length; k++) {
        tc_number shifted = tc_sub(m, tc_load(x, tc_member(rows, row, k)), top);
        powers[k] = tc_exp(m, shifted);
        powers[k] = tc_if_greater(lowest, shifted, tc_either(m, powers[k], least), powers[k]);
        tc_sum_add(&sum, powers[k]);
    }
    tc_number total = tc_rounded(m, tc_sum_result(&sum));
    tc_number reciprocal = tc_div(m, tc_constant(1), total);
    tc_number log_total = tc_log(m, total);

    for (int64_t k = 0; k < rows->length; k++) {
        int64_t i = tc_member(rows, row, k);
        tc_number out = tc_either(m, tc_div(m, powers[k], total), tc_mul(m, powers[k], reciprocal));
        out = tc_either(m, out, tc_exp(m, tc_sub(m, tc_sub(m, tc_load(x, i), top), log_total)));
        tc_store(e->outputs[0], i, rows->space.rank ? out : tc_either(m, out, tc_constant(1)));
    }
}

static void softmax(tc_evaluation *e) {
    tc_groups rows = tc_groups_along(tc_type_of(e->outputs[0]), tc_call_attr(e->call, "axis"));
    e->terms = rows.length;
    tc_number *powers = TC_NEW(e->arena, tc_number, rows.count ? rows.length : 0);
    tc_number least = tc_exp(e->m, tc_constant(LOWEST_EXPONENT));
    for (int64_t row = 0; row < rows.count && rows.length; row++)
        softmax_row(e, &rows, row, least, powers);
}

static void softmax_grad(tc_evaluation *e) {
    tc_math m = e->m;
    const tc_array *outs = tc_operand(e, "out");
    const tc_array *grads = tc_operand(e, "out_grad");
    tc_groups rows = tc_groups_along(tc_type_of(outs), tc_call_attr(e->call, "axis"));
    for (int64_t row = 0; row < rows.count && rows.length; row++) {
        tc_sum sum = tc_sum_start(m);
        for (int64_t k = 0; k < rows.length; k++) {
            int64_t i = tc_member(&rows, row, k);
            tc_sum_add(&sum, tc_mul(m, tc_load(grads, i), tc_load(outs, i)));
        }
        tc_number s = tc_rounded(m, tc_sum_result(&sum));
        for (int64_t k = 0; k < rows.length; k++) {
            int64_t i = tc_member(&rows, row, k);
            tc_number out = tc_load(outs, i);
            tc_number g = tc_load(grads, i);
            tc_store(e->outputs[0], i,
                     tc_either(m, tc_mul(m, out, tc_sub(m, g, s)),
                               tc_sub(m, tc_mul(m, out, g), tc_mul(m, out, s))));
        }
    }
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
    {"softmax", softmax},
    {"softmax_grad", softmax_grad},
    {0},
};
