/* Functions of two numbers, beyond the four of arithmetic, and the sum of a list. */
#include "division.h"
#include "forms.h"

#include <inttypes.h>

static tc_number integer_result(const tc_at *at, uint64_t value) {
    return (tc_number){.integer = value, .undefined = at->x.undefined || at->y.undefined};
}

/* ---- Extremes ---- */

static bool is_x_larger(const tc_at *at) {
    return (int64_t)at->x.integer > (int64_t)at->y.integer;
}

static tc_number maximum(const tc_at *at) {
    if (at->m.kind == TC_KIND_FLOAT)
        return tc_max(at->x, at->y);
    return integer_result(at, is_x_larger(at) ? at->x.integer : at->y.integer);
}

static tc_number minimum(const tc_at *at) {
    if (at->m.kind == TC_KIND_FLOAT)
        return tc_min(at->x, at->y);
    return integer_result(at, is_x_larger(at) ? at->y.integer : at->x.integer);
}

/* The gradient of an input that is chosen where a > b. */
static tc_number share(const tc_at *at, tc_number a, tc_number b) {
    tc_number half = tc_mul(at->m, at->g, tc_known(at->m, TC_HALF));
    tc_number result = tc_if_greater(a, b, at->g, tc_if_greater(b, a, tc_constant(0), half));
    if (tc_may_be_nan(a) || tc_may_be_nan(b))
        return tc_not_judged(result);
    return tc_is_finite(at->m, at->g)
               ? result
               : tc_either(at->m, result, tc_mul(at->m, tc_constant(0), at->g));
}

static tc_number share_if_x_is_larger(const tc_at *at) {
    return share(at, at->x, at->y);
}

static tc_number share_if_y_is_larger(const tc_at *at) {
    return share(at, at->y, at->x);
}

/* ---- Division ---- */

static void divide_with(tc_evaluation *e, tc_formula formula) {
    enum { ZERO_DIVISOR_RULE = 4 };
    const tc_array *y = tc_operand(e, "y");
    bool divides_integers = e->m.kind == TC_KIND_INTEGER && tc_length(e->outputs[0]) > 0;
    for (int64_t i = 0, count = divides_integers ? tc_length(y) : 0; i < count; i++) {
        if (tc_load(y, i).integer == 0) {
            tc_refuse_data(e, TC_INVALID_ARGUMENT, ZERO_DIVISOR_RULE,
                           "element %" PRId64 " of y is 0", i);
            return;
        }
    }
    tc_evaluate_elementwise(e, &(tc_definition){.elementwise = {formula}});
}

static tc_number floored_quotient(const tc_at *at) {
    return tc_floor_divide(at->m, at->x, at->y);
}

static tc_number floored_remainder(const tc_at *at) {
    return tc_remainder(at->m, at->x, at->y);
}

static void take_quotient(tc_evaluation *e) {
    divide_with(e, floored_quotient);
}

static void take_remainder(tc_evaluation *e) {
    divide_with(e, floored_remainder);
}

static tc_number remainder_x_grad(const tc_at *at) {
    return at->g;
}

static tc_number remainder_y_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number quotient = tc_either(m, floored_quotient(at), tc_floor(tc_div(m, at->x, at->y)));
    return tc_mul(m, tc_neg(m, at->g), tc_rounded(m, quotient));
}

/* ---- Powers ---- */

static tc_number power(const tc_at *at) {
    if (at->m.kind == TC_KIND_FLOAT)
        return tc_any_power(at->m, at->x, at->y);
    return tc_integer_power(at->x, at->y);
}

/* out_grad·a·b in any order, or 0 where that is called for. */
static tc_number product_or_zero(const tc_at *at, tc_number a, tc_number b, tc_truth is_zero) {
    tc_math m = at->m;
    tc_number zero = tc_masked(m, at->g);
    if (is_zero == TC_ALWAYS)
        return zero;
    tc_number product = tc_any_order(m, at->g, a, b);
    return is_zero == TC_MAYBE ? tc_either(m, product, zero) : product;
}

static tc_truth both(tc_truth a, tc_truth b) {
    return a < b ? a : b;
}

static tc_truth equals_zero(tc_number x) {
    return both(tc_is_at_least(x, tc_constant(0)), tc_is_at_least(tc_constant(0), x));
}

static tc_number power_x_grad(const tc_at *at) {
    tc_number lower = tc_any_power(at->m, at->x, tc_sub(at->m, at->y, tc_constant(1)));
    return product_or_zero(at, at->y, lower, equals_zero(at->y));
}

static tc_number power_y_grad(const tc_at *at) {
    return product_or_zero(at, power(at), tc_log(at->m, at->x),
                           both(equals_zero(at->x), tc_is_at_least(at->y, tc_constant(0))));
}

/* ---- Bits ---- */

static tc_number bitwise_and(const tc_at *at) {
    return integer_result(at, at->x.integer & at->y.integer);
}

static tc_number bitwise_or(const tc_at *at) {
    return integer_result(at, at->x.integer | at->y.integer);
}

static tc_number bitwise_xor(const tc_at *at) {
    return integer_result(at, at->x.integer ^ at->y.integer);
}

static tc_number bitwise_not(const tc_at *at) {
    return integer_result(at, at->m.kind == TC_KIND_BOOL ? !at->x.integer : ~at->x.integer);
}

/* ---- Lists ---- */

static void add_n(tc_evaluation *e) {
    const tc_input *inputs = tc_call_list(e->call, "inputs");
    for (int64_t i = 0, count = tc_length(e->outputs[0]); i < count; i++) {
        tc_sum sum = tc_sum_start(e->m);
        for (int32_t k = 0; k < inputs->count; k++)
            tc_sum_add(&sum, tc_load(tc_listed(inputs, k), i));
        tc_store(e->outputs[0], i, tc_sum_result(&sum));
    }
}

static void add_n_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    for (int32_t k = 0; k < e->call->output_count; k++)
        for (int64_t i = 0, count = e->call->wanted[k] ? tc_length(g) : 0; i < count; i++)
            tc_store(e->outputs[k], i, tc_load(g, i));
}

const tc_definition tc_binary_definitions[] = {
    {"maximum", .elementwise = {maximum}},
    {"maximum_grad", .elementwise = {share_if_x_is_larger, share_if_y_is_larger}},
    {"minimum", .elementwise = {minimum}},
    {"minimum_grad", .elementwise = {share_if_y_is_larger, share_if_x_is_larger}},
    {"remainder", take_remainder},
    {"remainder_grad", .elementwise = {remainder_x_grad, remainder_y_grad}},
    {"floor_divide", take_quotient},
    {"elementwise_pow", .elementwise = {power}},
    {"elementwise_pow_grad", .elementwise = {power_x_grad, power_y_grad}},
    {"bitwise_and", .elementwise = {bitwise_and}},
    {"bitwise_or", .elementwise = {bitwise_or}},
    {"bitwise_xor", .elementwise = {bitwise_xor}},
    {"bitwise_not", .elementwise = {bitwise_not}},
    {"add_n", add_n},
    {"add_n_grad", add_n_grad},
    {0},
};
