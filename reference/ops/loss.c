/* Losses with a label per element. In a formula, x is the prediction and y the label. */
#include "classes.h"
#include "single.h"

#include <inttypes.h>

static tc_number one_minus(tc_math m, tc_number x) {
    return tc_sub(m, tc_constant(1), x);
}

/* The op's first attribute. */
static tc_number attribute(const tc_at *at) {
    return tc_or_single(at->m, at->attrs[0], at->call->attrs[0]->real);
}

/* ---- sigmoid_cross_entropy_with_logits ---- */

static bool is_ignored(const tc_call *call, tc_number label) {
    return !tc_real_is(label.re.exact, MPFR_NAN_KIND) &&
           tc_real_compare(label.re.exact, tc_real_of_int(tc_call_int(call, "ignore_index"))) == 0;
}

/* A formula sees one position only, so it is told the number of labels as `normalize`. */
static void with_label_count(tc_evaluation *e, tc_formula formula) {
    const tc_array *labels = tc_operand(e, "label");
    int64_t count = 0;
    if (tc_call_int(e->call, "normalize"))
        for (int64_t i = 0; i < tc_length(labels); i++)
            count += !is_ignored(e->call, tc_load(labels, i));
    tc_call *call = tc_call_map(e->call, e->arena, NULL, NULL);
    tc_attr_set_int(tc_call_edit_attr(call, "normalize"), e->arena, TC_ATTR_INT, count);
    tc_evaluation counted = *e;
    counted.call = call;
    tc_evaluate_elementwise(&counted, &(tc_definition){.elementwise = {formula}});
}

/* Rules 3 to 5. */
static tc_number masked_and_normalized(const tc_at *at, tc_number result) {
    tc_math m = at->m;
    int64_t labels = tc_call_int(at->call, "normalize");
    if (is_ignored(at->call, at->y))
        return tc_constant(0);
    if (labels) {
        tc_number count = tc_count(m, labels);
        result = tc_either(m, tc_div(m, result, count),
                           tc_mul(m, result, tc_div(m, tc_constant(1), count)));
    }
    return tc_real_is(at->x.re.exact, MPFR_INF_KIND) ? tc_not_judged(result) : result;
}

static tc_number any_order(tc_math m, tc_number a, tc_number b, tc_number c) {
    tc_sum sum = tc_sum_start(m);
    tc_sum_add(&sum, a);
    tc_sum_add(&sum, b);
    tc_sum_add(&sum, c);
    return tc_sum_result(&sum);
}

static tc_number logit_loss(const tc_at *at) {
    tc_math m = at->m;
    tc_number zero = tc_constant(0);
    tc_number t = tc_log(m, tc_add(m, tc_constant(1), tc_exp(m, tc_neg(m, tc_abs(at->x)))));
    tc_number rise = tc_max(tc_neg(m, at->x), zero);
    tc_number negative = tc_mul(m, one_minus(m, at->y), at->x);
    if (tc_call_tensor(at->call, "pos_weight"))
        return masked_and_normalized(at, tc_add(m, negative, tc_mul(m, at->z, tc_add(m, rise, t))));
    tc_number other = any_order(m, tc_max(at->x, zero), tc_neg(m, tc_mul(m, at->x, at->y)), t);
    return masked_and_normalized(at, tc_either(m, any_order(m, negative, rise, t), other));
}

/* `below` is sigmoid(-x): one quotient, or the complement of the other. */
static tc_number logit_loss_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number one = tc_constant(1);
    tc_number w = tc_call_tensor(at->call, "pos_weight") ? at->z : one;
    tc_number e = tc_exp(m, tc_neg(m, tc_abs(at->x)));
    tc_number small = tc_div(m, e, tc_add(m, one, e));
    tc_number large = tc_div(m, one, tc_add(m, one, e));
    tc_number below = tc_if_greater(at->x, tc_constant(0), tc_either(m, small, one_minus(m, large)),
                                    tc_either(m, large, one_minus(m, small)));
    tc_number slope = any_order(m, one, tc_neg(m, at->y), tc_neg(m, tc_mul(m, w, below)));
    return masked_and_normalized(at, tc_mul(m, at->g, slope));
}

static void sigmoid_cross_entropy(tc_evaluation *e) {
    with_label_count(e, logit_loss);
}

static void sigmoid_cross_entropy_grad(tc_evaluation *e) {
    with_label_count(e, logit_loss_grad);
}

/* ---- bce_loss ---- */

static tc_number bounded_log(tc_math m, tc_number x) {
    return tc_max(tc_log(m, x), tc_constant(-100));
}

static tc_number binary_cross_entropy(const tc_at *at) {
    tc_math m = at->m;
    return tc_sub(m,
                  tc_mul(m, tc_sub(m, at->y, tc_constant(1)), bounded_log(m, one_minus(m, at->x))),
                  tc_mul(m, at->y, bounded_log(m, at->x)));
}

static tc_number binary_cross_entropy_grad(const tc_at *at) {
    static const double least_variance = 1e-12;
    tc_math m = at->m;
    tc_real exact = tc_real_of(tc_decode(TC_FLOAT64, tc_get_bits(TC_FLOAT64, &least_variance, 0)));
    tc_number least = tc_or_single(m, tc_real_number(tc_point(exact)), least_variance);
    tc_number variance = tc_max(tc_mul(m, one_minus(m, at->x), at->x), tc_rounded(m, least));
    tc_number excess = tc_sub(m, at->x, at->y);
    return tc_either(m, tc_div(m, tc_mul(m, at->g, excess), variance),
                     tc_either(m, tc_mul(m, at->g, tc_div(m, excess, variance)),
                               tc_mul(m, tc_div(m, at->g, variance), excess)));
}

static void bce_loss(tc_evaluation *e) {
    const tc_array *input = tc_operand(e, "input");
    for (int64_t i = 0; i < tc_length(input); i++) {
        double x = tc_part_as_double(e->m.dtype, input->tensor.memory, i);
        if (!(x >= 0 && x <= 1)) {
            tc_refuse_data(e, TC_INVALID_ARGUMENT, 3, "element %" PRId64 " of input is %g", i, x);
            return;
        }
    }
    tc_evaluate_elementwise(e, &(tc_definition){.elementwise = {binary_cross_entropy}});
}

/* ---- log_loss ---- */

static tc_number logarithmic_loss(const tc_at *at) {
    tc_math m = at->m;
    tc_number p = tc_add(m, at->x, attribute(at));
    tc_number q = tc_add(m, one_minus(m, at->x), attribute(at));
    return tc_sub(m, tc_neg(m, tc_mul(m, at->y, tc_log(m, p))),
                  tc_mul(m, one_minus(m, at->y), tc_log(m, q)));
}

static tc_number log_loss_grad(const tc_at *at) {
    tc_math m = at->m;
    tc_number p = tc_add(m, at->x, attribute(at));
    tc_number q = tc_add(m, one_minus(m, at->x), attribute(at));
    return tc_mul(m, at->g, tc_sub(m, tc_div(m, one_minus(m, at->y), q), tc_div(m, at->y, p)));
}

/* Not listed as elementwise, which would ask for a case on 2^31 elements: in float32 that does not
 * fit into the memory of a huge case. */
static void log_loss(tc_evaluation *e) {
    tc_evaluate_elementwise(e, &(tc_definition){.elementwise = {logarithmic_loss}});
}

/* ---- huber_loss ---- */

static tc_number halved(tc_math m, tc_number x) {
    return tc_mul(m, x, tc_real_number(tc_point(tc_real_power_of_two(-1))));
}

static tc_number residual(const tc_at *at) {
    return tc_sub(at->m, at->y, at->x);
}

static tc_number huber(const tc_at *at) {
    tc_math m = at->m;
    tc_number delta = attribute(at);
    tc_number size = tc_abs(residual(at));
    tc_number inside =
        tc_either(m, tc_mul(m, halved(m, size), size), halved(m, tc_square(m, size)));
    tc_number outside =
        tc_either(m, tc_mul(m, delta, tc_sub(m, size, halved(m, delta))),
                  tc_sub(m, tc_mul(m, delta, size), tc_mul(m, halved(m, delta), delta)));
    return tc_if_greater(size, delta, outside, inside);
}

static void huber_loss(tc_evaluation *e) {
    tc_evaluate_elementwise(e, &(tc_definition){.elementwise = {huber, residual}});
}

static void huber_loss_grad(tc_evaluation *e) {
    tc_math m = e->m;
    tc_number delta = tc_single_attr(e, tc_call_attr(e->call, "delta"));
    const tc_array *residuals = tc_operand(e, "residual");
    const tc_array *grads = tc_operand(e, "out_grad");
    for (int64_t i = 0; i < tc_length(residuals); i++) {
        tc_number r = tc_load(residuals, i);
        tc_number limit = tc_if_greater(r, tc_constant(0), delta, tc_neg(m, delta));
        tc_number gradient =
            tc_mul(m, tc_load(grads, i), tc_if_greater(tc_abs(r), delta, limit, r));
        gradient = tc_may_be_nan(r) ? tc_not_judged(gradient) : gradient;
        if (e->call->wanted[0])
            tc_store(e->outputs[0], i, tc_neg(m, gradient));
        if (e->call->wanted[1])
            tc_store(e->outputs[1], i, gradient);
    }
}

/* ---- label_smooth ---- */

/* A kernel may round what it makes of `epsilon` to its own dtype, as it may the attribute. */
static tc_number kept_share(tc_math m, tc_number epsilon) {
    return tc_rounded(m, one_minus(tc_in_single(m), epsilon));
}

static void label_smooth(tc_evaluation *e) {
    tc_math m = e->m;
    tc_math single = tc_in_single(m);
    const tc_array *labels = tc_operand(e, "label");
    const tc_array *prior = tc_operand(e, "prior_dist");
    const tc_type *type = tc_type_of(labels);
    int64_t classes = type->rank ? type->shape[type->rank - 1] : 1;
    tc_number epsilon = tc_single_attr(e, tc_call_attr(e->call, "epsilon"));
    tc_number kept = kept_share(m, epsilon);
    tc_number even = tc_rounded(m, tc_div(single, epsilon, tc_count(single, classes)));
    for (int64_t i = 0; i < tc_length(labels); i++)
        tc_store(e->outputs[0], i,
                 tc_add(m, tc_mul(m, kept, tc_load(labels, i)),
                        prior ? tc_mul(m, epsilon, tc_load(prior, i % classes)) : even));
}

static tc_number label_smooth_grad(const tc_at *at) {
    return tc_mul(at->m, kept_share(at->m, attribute(at)), at->g);
}

const tc_definition tc_loss_definitions[] = {
    {"cross_entropy_with_softmax", tc_cross_entropy},
    {"cross_entropy_with_softmax_grad", tc_cross_entropy_grad},
    {"sigmoid_cross_entropy_with_logits", sigmoid_cross_entropy},
    {"sigmoid_cross_entropy_with_logits_grad", sigmoid_cross_entropy_grad},
    {"bce_loss", bce_loss},
    {"bce_loss_grad", .elementwise = {binary_cross_entropy_grad}},
    {"log_loss", log_loss},
    {"log_loss_grad", .elementwise = {log_loss_grad}},
    {"huber_loss", huber_loss},
    {"huber_loss_grad", huber_loss_grad},
    {"nll_loss", tc_nll_loss},
    {"nll_loss_grad", tc_nll_loss_grad},
    {"label_smooth", label_smooth},
    {"label_smooth_grad", .elementwise = {label_smooth_grad}},
    {"accuracy", tc_accuracy},
    {0},
};
