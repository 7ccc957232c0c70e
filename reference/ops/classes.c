#include "classes.h"

#include "drift.h"
#include "single.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LABEL_RULE = 5 };

static int64_t label_at(const tc_evaluation *e, int64_t line) {
    return (int64_t)tc_load(tc_operand(e, "label"), line).integer;
}

static bool is_ignored(const tc_evaluation *e, int64_t line) {
    return label_at(e, line) == tc_call_int(e->call, "ignore_index");
}

/* Refuses the call if a label names no class. */
static bool check_labels(tc_evaluation *e, const tc_groups *lines, tc_error_kind kind) {
    for (int64_t line = 0; line < lines->count; line++) {
        int64_t label = label_at(e, line);
        if (!is_ignored(e, line) && (label < 0 || label >= lines->length)) {
            tc_refuse_data(e, kind, LABEL_RULE,
                           "label %" PRId64 " is %" PRId64 ", of %" PRId64 " classes", line, label,
                           lines->length);
            return false;
        }
    }
    return true;
}

/* a·b / c, in any order. */
static tc_number product_over(tc_math m, tc_number a, tc_number b, tc_number c) {
    tc_number inverse = tc_div(m, tc_constant(1), c);
    tc_number result = tc_either(m, tc_div(m, tc_mul(m, a, b), c), tc_mul(m, tc_div(m, a, c), b));
    return tc_either(
        m, result,
        tc_either(m, tc_mul(m, a, tc_div(m, b, c)), tc_mul(m, tc_mul(m, a, inverse), b)));
}

/* ---- cross_entropy_with_softmax ---- */

/* One line of the input. */
typedef struct line {
    const tc_evaluation *e;
    const tc_groups *lines;
    int64_t index;
    tc_number top, log_total; /* max x and log Σe, with `use_softmax` */
} line;

static void take_softmax(tc_evaluation *e) {
    tc_call *call = tc_call_new(e->arena, tc_op_find("softmax"));
    tc_call_set_tensor(call, e->arena, "x", tc_call_tensor(e->call, "input"));
    *tc_call_edit_attr(call, "axis") = *tc_call_attr(e->call, "axis");
    tc_call_set_outputs(call, e->arena, 1);
    tc_evaluation softmax = *e;
    softmax.call = call;
    tc_find_definition("softmax")->evaluate(&softmax);
}

static void sum_exponentials(line *l) {
    tc_math m = l->e->m;
    const tc_array *x = tc_operand(l->e, "input");
    l->top = tc_load(x, tc_member(l->lines, l->index, 0));
    for (int64_t k = 1; k < l->lines->length; k++)
        l->top = tc_max(l->top, tc_load(x, tc_member(l->lines, l->index, k)));
    tc_sum sum = tc_sum_start(m);
    for (int64_t k = 0; k < l->lines->length; k++)
        tc_sum_add(&sum,
                   tc_exp(m, tc_sub(m, tc_load(x, tc_member(l->lines, l->index, k)), l->top)));
    l->log_total = tc_log(m, tc_rounded(m, tc_sum_result(&sum)));
}

/* Rule 7. */
static tc_number logarithm_or_cut(const tc_evaluation *e, tc_number p) {
    tc_number logarithm = tc_log(e->m, p);
    if (tc_is_finite(e->m, logarithm))
        return logarithm;
    tc_attr limit = {.kind = TC_ATTR_FLOAT, .real = e->m.dtype == TC_FLOAT16 ? 65504 : 1e20};
    tc_number most = tc_load(tc_attr_array(e->arena, &limit), 0);
    return tc_either(e->m, logarithm,
                     tc_rounded(e->m, tc_clamp(logarithm, tc_neg(e->m, most), most)));
}

static tc_number log_probability(const line *l, int64_t k) {
    enum { LOWEST_EXPONENT = -64 }; /* below it, rule softmax.1 lets p be far too large */
    const tc_evaluation *e = l->e;
    tc_math m = e->m;
    int64_t i = tc_member(l->lines, l->index, k);
    tc_number x = tc_load(tc_operand(e, "input"), i);
    if (!tc_call_int(e->call, "use_softmax"))
        return logarithm_or_cut(e, x);
    tc_number shifted = tc_sub(m, x, l->top);
    tc_number result = tc_either(m, tc_sub(m, shifted, l->log_total),
                                 tc_sub(m, x, tc_add(m, l->top, l->log_total)));
    if (m.format > m.dtype || tc_is_below(tc_constant(LOWEST_EXPONENT), shifted) != TC_ALWAYS)
        return result;
    tc_number direct = tc_log(m, tc_load(e->outputs[0], i));
    return tc_is_finite(m, direct) ? tc_either(m, result, direct) : result;
}

static tc_number soft_loss(const line *l) {
    tc_math m = l->e->m;
    tc_sum sum = tc_sum_start(m);
    for (int64_t k = 0; k < l->lines->length; k++) {
        tc_number label = tc_load(tc_operand(l->e, "label"), tc_member(l->lines, l->index, k));
        tc_number term = tc_mul(m, label, log_probability(l, k));
        bool absent = tc_real_is(label.re.exact, MPFR_ZERO_KIND);
        tc_sum_add(&sum, absent ? tc_either(m, tc_constant(0), term) : term);
    }
    return tc_neg(m, tc_sum_result(&sum));
}

void tc_cross_entropy(tc_evaluation *e) {
    const tc_array *input = tc_operand(e, "input");
    tc_groups lines = tc_groups_along(tc_type_of(input), tc_call_attr(e->call, "axis"));
    bool soft = tc_call_int(e->call, "soft_label");
    bool use_softmax = tc_call_int(e->call, "use_softmax");
    if (!soft && !check_labels(e, &lines, TC_OUT_OF_RANGE))
        return;
    e->terms = lines.length;
    if (use_softmax)
        take_softmax(e);
    else
        tc_move(e->outputs[0], 0, input, 0, tc_length(input));
    for (line l = {e, &lines}; l.index < lines.count; l.index++) {
        tc_number loss = tc_constant(0);
        if (lines.length && (soft || !is_ignored(e, l.index))) {
            if (use_softmax)
                sum_exponentials(&l);
            loss = soft ? soft_loss(&l) : tc_neg(e->m, log_probability(&l, label_at(e, l.index)));
        }
        tc_store(e->outputs[1], l.index, loss);
    }
}

/* An engine may keep log p, and take e to it again. The exponent of p bounds that logarithm. */
static tc_number saved_probability(const tc_evaluation *e, int64_t i) {
    enum { TWO_EXPONENTIALS = 12 }; /* in roundings, of which two make an ULP */
    tc_number p = tc_load(tc_operand(e, "softmax"), i);
    if (!tc_call_int(e->call, "use_softmax") || !tc_real_is(p.re.exact, MPFR_REGULAR_KIND))
        return p;
    return tc_drifted(e->m, p, TWO_EXPONENTIALS + abs(p.re.exact.exponent));
}

/* g·(p - label) */
static tc_number excess(tc_math m, tc_number g, tc_number p, tc_number label) {
    return tc_either(m, tc_mul(m, g, tc_sub(m, p, label)),
                     tc_sub(m, tc_mul(m, g, p), tc_mul(m, g, label)));
}

static void soft_gradient(tc_evaluation *e, const tc_groups *lines, int64_t index, tc_number g) {
    tc_math m = e->m;
    const tc_array *labels = tc_operand(e, "label");
    tc_sum sum = tc_sum_start(m);
    for (int64_t k = 0; k < lines->length; k++)
        tc_sum_add(&sum, tc_load(labels, tc_member(lines, index, k)));
    tc_number total = tc_sum_result(&sum);
    for (int64_t k = 0; k < lines->length; k++) {
        int64_t i = tc_member(lines, index, k);
        tc_number p = saved_probability(e, i);
        tc_number label = tc_load(labels, i);
        tc_store(
            e->outputs[0], i,
            tc_call_int(e->call, "use_softmax")
                ? tc_either(m, excess(m, g, tc_mul(m, p, total), label), excess(m, g, p, label))
                : product_over(m, tc_neg(m, label), g, p));
    }
}

static void hard_gradient(tc_evaluation *e, const tc_groups *lines, int64_t index, tc_number g) {
    tc_math m = e->m;
    bool use_softmax = tc_call_int(e->call, "use_softmax");
    int64_t label = label_at(e, index);
    bool ignored = is_ignored(e, index);
    for (int64_t k = 0; k < lines->length; k++) {
        int64_t i = tc_member(lines, index, k);
        tc_number p = saved_probability(e, i);
        tc_number gradient = tc_constant(0);
        if (!ignored && use_softmax)
            gradient = k == label ? excess(m, g, p, tc_constant(1)) : tc_mul(m, g, p);
        else if (!ignored && k == label)
            gradient = product_over(m, tc_constant(-1), g, p);
        tc_store(e->outputs[0], i, gradient);
    }
}

void tc_cross_entropy_grad(tc_evaluation *e) {
    tc_groups lines = tc_groups_along(tc_type_of(e->outputs[0]), tc_call_attr(e->call, "axis"));
    bool soft = tc_call_int(e->call, "soft_label");
    if (!soft && !check_labels(e, &lines, TC_OUT_OF_RANGE))
        return;
    for (int64_t index = 0; index < lines.count; index++)
        (soft ? soft_gradient : hard_gradient)(e, &lines, index,
                                               tc_load(tc_operand(e, "loss_grad"), index));
}

/* ---- nll_loss ---- */

static tc_groups lines_of_input(const tc_evaluation *e) {
    return tc_folded((tc_groups){*tc_type_of(tc_operand(e, "input")), {[1] = true}}, 0);
}

static tc_number weight_at(const tc_evaluation *e, int64_t index) {
    const tc_array *weight = tc_operand(e, "weight");
    return weight ? tc_load(weight, label_at(e, index)) : tc_constant(1);
}

static bool is_zero(tc_number x) {
    return x.re.is_point && tc_real_is(x.re.exact, MPFR_ZERO_KIND);
}

void tc_nll_loss(tc_evaluation *e) {
    tc_math m = e->m;
    tc_groups lines = lines_of_input(e);
    bool each = tc_call_is(e->call, "reduction", "none");
    if (!check_labels(e, &lines, TC_INVALID_ARGUMENT))
        return;
    e->terms = each ? 0 : lines.count;
    tc_sum losses = tc_sum_start(m);
    tc_sum weights = tc_sum_start(m);
    for (int64_t index = 0; index < lines.count; index++) {
        tc_number loss = tc_constant(0);
        if (!is_ignored(e, index)) {
            int64_t i = tc_member(&lines, index, label_at(e, index));
            loss = tc_neg(m, tc_mul(m, weight_at(e, index), tc_load(tc_operand(e, "input"), i)));
            tc_sum_add(&losses, loss);
            tc_sum_add(&weights, weight_at(e, index));
        }
        if (each)
            tc_store(e->outputs[0], index, loss);
    }
    tc_number total = each ? tc_constant(0) : tc_sum_result(&weights);
    tc_number out = tc_sum_result(&losses);
    if (tc_call_is(e->call, "reduction", "mean") && !is_zero(total))
        out = product_over(m, tc_constant(1), out, total);
    if (!each)
        tc_store(e->outputs[0], 0, out);
    tc_store(e->outputs[1], 0, total);
}

static tc_number gradient_at_label(const tc_evaluation *e, int64_t index) {
    tc_math m = e->m;
    bool each = tc_call_is(e->call, "reduction", "none");
    tc_number w = tc_neg(m, weight_at(e, index));
    tc_number g = tc_load(tc_operand(e, "out_grad"), each ? index : 0);
    if (!tc_call_is(e->call, "reduction", "mean"))
        return tc_mul(m, w, g);
    tc_number total = tc_load(tc_operand(e, "total_weight"), 0);
    tc_number gradient = product_over(m, w, g, total);
    return is_zero(total) ? tc_not_judged(gradient) : gradient;
}

void tc_nll_loss_grad(tc_evaluation *e) {
    tc_groups lines = lines_of_input(e);
    if (!check_labels(e, &lines, TC_INVALID_ARGUMENT))
        return;
    for (int64_t index = 0; index < lines.count; index++) {
        int64_t label = is_ignored(e, index) ? -1 : label_at(e, index);
        for (int64_t k = 0; k < lines.length; k++)
            tc_store(e->outputs[0], tc_member(&lines, index, k),
                     k == label ? gradient_at_label(e, index) : tc_constant(0));
    }
}

/* ---- accuracy ---- */

void tc_accuracy(tc_evaluation *e) {
    const tc_array *indices = tc_operand(e, "indices");
    int64_t total = tc_type_of(indices)->shape[0];
    int64_t width = tc_type_of(indices)->shape[1];
    int64_t correct = 0;
    for (int64_t row = 0; row < total; row++) {
        int64_t label = label_at(e, row);
        if (label < 0) {
            tc_refuse_data(e, TC_INVALID_ARGUMENT, 3, "label %" PRId64 " is %" PRId64, row, label);
            return;
        }
        bool found = false;
        for (int64_t k = 0; k < width; k++)
            found = found || (int64_t)tc_load(indices, row * width + k).integer == label;
        correct += found;
    }
    tc_math m = tc_in_single(e->m);
    tc_store(e->outputs[0], 0,
             total ? tc_div(m, tc_count(m, correct), tc_count(m, total)) : tc_constant(0));
    tc_store(e->outputs[1], 0, tc_constant(correct));
    tc_store(e->outputs[2], 0, tc_constant(total));
}
