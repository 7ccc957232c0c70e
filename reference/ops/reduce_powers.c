/* Sums of powers: the norms, and logsumexp. */
#include "reduce.h"

#include <math.h>

/* One group of x, and in a gradient its out and out_grad. */
typedef struct group {
    tc_evaluation *e;
    const tc_groups *groups;
    const tc_array *x;
    int64_t index, length;
    tc_number out, g;
} group;

static tc_number member(const group *of, int64_t k) {
    return tc_load(of->x, tc_member(of->groups, of->index, k));
}

static void set_gradient(const group *of, int64_t k, tc_number value) {
    tc_store(of->e->outputs[0], tc_member(of->groups, of->index, k), value);
}

static void reduce_each(tc_evaluation *e, tc_number (*formula)(const group *of)) {
    tc_groups groups = tc_reduced_groups(e);
    group of = {e, &groups, tc_operand(e, "x"), 0, groups.length};
    for (; of.index < groups.count; of.index++)
        tc_store(e->outputs[0], of.index, formula(&of));
}

static void differentiate_each(tc_evaluation *e, void (*gradient)(const group *of)) {
    tc_groups groups = tc_reduced_groups(e);
    group of = {e, &groups, tc_operand(e, "x"), 0, groups.length};
    for (; of.index < groups.count; of.index++) {
        of.out = tc_load(tc_operand(e, "out"), of.index);
        of.g = tc_load(tc_operand(e, "out_grad"), of.index);
        gradient(&of);
    }
}

/* ---- squared_l2_norm ---- */

static tc_number sum_of_squares(const group *of) {
    tc_sum sum = tc_sum_start(of->e->m);
    for (int64_t k = 0; k < of->length; k++)
        tc_sum_add(&sum, tc_square(of->e->m, member(of, k)));
    return tc_sum_result(&sum);
}

void tc_reduce_squares(tc_evaluation *e) {
    reduce_each(e, sum_of_squares);
}

void tc_reduce_squares_grad(tc_evaluation *e) {
    tc_math m = e->m;
    const tc_array *xs = tc_operand(e, "x");
    tc_number two = tc_constant(2);
    tc_number g = tc_load(tc_operand(e, "out_grad"), 0);
    tc_number twice_g = tc_mul(m, two, g);
    e->terms = tc_length(xs);
    for (int64_t i = 0; i < e->terms; i++) {
        tc_number x = tc_load(xs, i);
        tc_store(e->outputs[0], i,
                 tc_either(m, tc_mul(m, twice_g, x),
                           tc_either(m, tc_mul(m, g, tc_mul(m, two, x)),
                                     tc_mul(m, two, tc_mul(m, g, x)))));
    }
}

/* ---- p_norm ---- */

static double order_of(const tc_evaluation *e) {
    return tc_call_real(e->call, "porder");
}

static tc_number attribute(const tc_evaluation *e, const char *name) {
    return tc_attr_number(e->m, e->arena, tc_call_attr(e->call, name));
}

/* A negative power may be the reciprocal of a positive one, which overflows where it does not. */
static tc_number power_of(tc_math m, tc_number x, tc_number exponent) {
    tc_number power = tc_pow(m, x, exponent);
    if (tc_real_sign(exponent.re.exact) >= 0)
        return power;
    return tc_either(m, power, tc_div(m, tc_constant(1), tc_pow(m, x, tc_neg(m, exponent))));
}

static tc_number count_of_nonzeros(const group *of) {
    tc_number zero = tc_constant(0);
    tc_sum sum = tc_sum_start(of->e->m);
    for (int64_t k = 0; k < of->length; k++) {
        tc_number x = member(of, k);
        tc_sum_add(&sum, tc_may_be_nan(x) ? tc_constant(1)
                                          : tc_if_greater(tc_abs(x), zero, tc_constant(1), zero));
    }
    return tc_sum_result(&sum);
}

static tc_number extreme_magnitude(const group *of) {
    tc_number (*choose)(tc_number, tc_number) = order_of(of->e) > 0 ? tc_max : tc_min;
    tc_number extreme = tc_constant(0);
    for (int64_t k = 0; k < of->length; k++)
        extreme = k ? choose(extreme, tc_abs(member(of, k))) : tc_abs(member(of, k));
    return extreme;
}

/* The limit of pow covers a product, a square root, and scaling by the largest element first. */
static tc_number root_of_powers(const group *of) {
    tc_math m = of->e->m;
    tc_number p = attribute(of->e, "porder");
    tc_sum sum = tc_sum_start(m);
    for (int64_t k = 0; k < of->length; k++)
        tc_sum_add(&sum, power_of(m, tc_abs(member(of, k)), p));
    tc_number inverse = tc_div(tc_wide(m), tc_constant(1), p);
    return of->length ? power_of(m, tc_abs(tc_rounded(m, tc_sum_result(&sum))), inverse)
                      : tc_constant(0);
}

void tc_reduce_p_norm(tc_evaluation *e) {
    double p = order_of(e);
    reduce_each(e, p == 0 ? count_of_nonzeros : isinf(p) ? extreme_magnitude : root_of_powers);
}

/* sign(x)·value, where a relaxation may make x zero. */
static tc_number with_sign_of(const group *of, tc_number x, tc_number value) {
    tc_math m = of->e->m;
    tc_number zero = tc_constant(0);
    tc_number none = tc_masked_out(m, of->g);
    return tc_if_greater(x, zero, value, tc_if_greater(zero, x, tc_neg(m, value), none));
}

static void extreme_magnitude_grad(const group *of) {
    tc_math m = of->e->m;
    int64_t ties = 0;
    for (int64_t k = 0; k < of->length; k++)
        ties += tc_is_tied(tc_abs(member(of, k)), of->out) != TC_NEVER;
    tc_number share = tc_either(m, of->g, tc_over_count(m, of->g, ties));
    tc_number none = tc_masked_out(m, of->g);
    for (int64_t k = 0; k < of->length; k++) {
        tc_number x = member(of, k);
        tc_truth tied = tc_is_tied(tc_abs(x), of->out);
        tc_number result = tied == TC_NEVER ? none : with_sign_of(of, x, share);
        result = tied == TC_MAYBE ? tc_either(m, none, result) : result;
        set_gradient(of, k, tc_may_be_nan(of->out) ? tc_not_judged(result) : result);
    }
}

/* Rule 5. An epsilon up to the default only guards against 0 / 0, and a mask does that too. */
static tc_number guarded(const group *of, tc_number x) {
    tc_number sum = tc_add(of->e->m, x, attribute(of->e, "epsilon"));
    return tc_call_real(of->e->call, "epsilon") > 1e-12 ? sum : tc_either(of->e->m, x, sum);
}

static void root_of_powers_grad(const group *of) {
    tc_math m = of->e->m;
    tc_number g = of->g;
    tc_number q = tc_sub(tc_wide(m), attribute(of->e, "porder"), tc_constant(1));
    tc_number norm = guarded(of, of->out);
    tc_number divisor = tc_either(m, power_of(m, norm, q), guarded(of, power_of(m, of->out, q)));
    tc_number reciprocal = power_of(m, norm, tc_neg(m, q));
    tc_number factor = tc_either(m, tc_div(m, g, divisor), tc_mul(m, g, reciprocal));
    for (int64_t k = 0; k < of->length; k++) {
        tc_number x = member(of, k);
        tc_number power = power_of(m, tc_abs(x), q);
        tc_number ratio =
            tc_either(m, power_of(m, tc_abs(tc_div(m, x, norm)), q), tc_div(m, power, divisor));
        tc_number size = tc_either(m, tc_either(m, tc_mul(m, ratio, g), tc_mul(m, power, factor)),
                                   tc_mul(m, tc_mul(m, power, g), reciprocal));
        bool is_open = tc_may_be_nan(of->out) || (order_of(of->e) < 1 && tc_is_just_zero(x));
        set_gradient(of, k, is_open ? tc_not_judged(size) : with_sign_of(of, x, size));
    }
}

static void count_of_nonzeros_grad(const group *of) {
    for (int64_t k = 0; k < of->length; k++)
        set_gradient(of, k, tc_constant(0));
}

void tc_reduce_p_norm_grad(tc_evaluation *e) {
    double p = order_of(e);
    differentiate_each(e, p == 0     ? count_of_nonzeros_grad
                          : isinf(p) ? extreme_magnitude_grad
                                     : root_of_powers_grad);
}

/* ---- logsumexp ---- */

static tc_number logsumexp(const group *of) {
    tc_math m = of->e->m;
    tc_number top = tc_real_number(tc_point(tc_real_infinity(-1)));
    for (int64_t k = 0; k < of->length; k++)
        top = tc_max(top, member(of, k));
    if (!tc_real_is_finite(top.re.exact))
        return top;
    tc_sum sum = tc_sum_start(m);
    for (int64_t k = 0; k < of->length; k++)
        tc_sum_add(&sum, tc_exp(m, tc_sub(m, member(of, k), top)));
    return tc_add(m, top, tc_log(m, tc_rounded(m, tc_sum_result(&sum))));
}

static void logsumexp_grad(const group *of) {
    tc_math m = of->e->m;
    for (int64_t k = 0; k < of->length; k++) {
        tc_number x = member(of, k);
        tc_number result = tc_mul(m, of->g, tc_exp(m, tc_sub(m, x, of->out)));
        bool is_open = !tc_is_finite(m, x) && tc_is_tied(x, of->out) != TC_NEVER;
        set_gradient(of, k, is_open ? tc_not_judged(result) : result);
    }
}

void tc_reduce_logsumexp(tc_evaluation *e) {
    reduce_each(e, logsumexp);
}

void tc_reduce_logsumexp_grad(tc_evaluation *e) {
    differentiate_each(e, logsumexp_grad);
}
