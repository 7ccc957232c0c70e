#include "softmax.h"

enum { LOWEST_EXPONENT = -64 }; /* where Paddle's CPU kernel clips */

static tc_number row_maximum(const tc_array *x, const tc_groups *rows, int64_t row) {
    tc_number top = tc_load(x, tc_member(rows, row, 0));
    for (int64_t k = 1; k < rows->length; k++)
        top = tc_max(top, tc_load(x, tc_member(rows, row, k)));
    return top;
}

/* `least` is e to that power. */
static void softmax_row(tc_evaluation *e, const tc_groups *rows, int64_t row, tc_number least,
                        tc_number *powers) {
    tc_math m = e->m;
    const tc_array *x = tc_operand(e, "x");
    tc_number top = row_maximum(x, rows, row);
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
        if (!tc_is_due(e->outputs[0], i))
            continue;
        tc_number out = tc_either(m, tc_div(m, powers[k], total), tc_mul(m, powers[k], reciprocal));
        out = tc_either(m, out, tc_exp(m, tc_sub(m, tc_sub(m, tc_load(x, i), top), log_total)));
        tc_store(e->outputs[0], i, rows->space.rank ? out : tc_either(m, out, tc_constant(1)));
    }
}

void tc_softmax(tc_evaluation *e) {
    tc_groups rows = tc_groups_along(tc_type_of(e->outputs[0]), tc_call_attr(e->call, "axis"));
    e->terms = rows.length;
    tc_number *powers = TC_NEW(e->arena, tc_number, rows.count ? rows.length : 0);
    tc_number least = tc_exp(e->m, tc_constant(LOWEST_EXPONENT));
    for (int64_t row = 0; row < rows.count && rows.length; row++)
        if (tc_group_is_due(&rows, row, e->outputs[0]))
            softmax_row(e, &rows, row, least, powers);
}

void tc_softmax_grad(tc_evaluation *e) {
    tc_math m = e->m;
    const tc_array *outs = tc_operand(e, "out");
    const tc_array *grads = tc_operand(e, "out_grad");
    tc_groups rows = tc_groups_along(tc_type_of(outs), tc_call_attr(e->call, "axis"));
    for (int64_t row = 0; row < rows.count && rows.length; row++) {
        if (!tc_group_is_due(&rows, row, e->outputs[0]))
            continue;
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

void tc_log_softmax(tc_evaluation *e) {
    tc_math m = e->m;
    const tc_array *x = tc_operand(e, "x");
    tc_groups rows = tc_groups_along(tc_type_of(x), tc_call_attr(e->call, "axis"));
    e->terms = rows.length;
    for (int64_t row = 0; row < rows.count && rows.length; row++) {
        tc_number top = row_maximum(x, &rows, row);
        tc_sum sum = tc_sum_start(m);
        for (int64_t k = 0; k < rows.length; k++)
            tc_sum_add(&sum, tc_exp(m, tc_sub(m, tc_load(x, tc_member(&rows, row, k)), top)));
        tc_number log_total = tc_log(m, tc_rounded(m, tc_sum_result(&sum)));
        for (int64_t k = 0; k < rows.length; k++) {
            int64_t i = tc_member(&rows, row, k);
            tc_number out = tc_sub(m, tc_sub(m, tc_load(x, i), top), log_total);
            tc_store(e->outputs[0], i, rows.space.rank ? out : tc_either(m, out, tc_constant(0)));
        }
    }
}

void tc_log_softmax_grad(tc_evaluation *e) {
    tc_math m = e->m;
    const tc_array *outs = tc_operand(e, "out");
    const tc_array *grads = tc_operand(e, "out_grad");
    tc_groups rows = tc_groups_along(tc_type_of(outs), tc_call_attr(e->call, "axis"));
    for (int64_t row = 0; row < rows.count && rows.length; row++) {
        tc_sum sum = tc_sum_start(m);
        for (int64_t k = 0; k < rows.length; k++)
            tc_sum_add(&sum, tc_load(grads, tc_member(&rows, row, k)));
        tc_number total = tc_rounded(m, tc_sum_result(&sum));
        for (int64_t k = 0; k < rows.length; k++) {
            int64_t i = tc_member(&rows, row, k);
            tc_number grad =
                tc_sub(m, tc_load(grads, i), tc_mul(m, tc_exp(m, tc_load(outs, i)), total));
            tc_store(e->outputs[0], i, rows.space.rank ? grad : tc_either(m, grad, tc_constant(0)));
        }
    }
}
