/* Reductions over a set of axes. */
#include "formula.h"

static tc_groups groups_of_x(tc_evaluation *e) {
    tc_groups groups =
        tc_groups_along(tc_type_of(tc_operand(e, "x")), tc_call_attr(e->call, "axis"));
    e->terms = groups.length;
    return tc_folded(groups, e->period);
}

static tc_sum sum_group(const tc_evaluation *e, const tc_groups *groups, int64_t group) {
    const tc_array *x = tc_operand(e, "x");
    tc_sum sum = tc_sum_start(e->m);
    for (int64_t k = 0; k < groups->distinct; k++)
        tc_sum_add_times(&sum, tc_load_as(e->m, x, tc_member(groups, group, k)),
                         tc_times(groups, k));
    return sum;
}

static void sum(tc_evaluation *e) {
    tc_groups groups = groups_of_x(e);
    tc_array *out = e->outputs[0];
    for (int64_t i = out->window.first; i < out->window.end; i++) {
        tc_sum total = sum_group(e, &groups, i);
        tc_store(out, i, tc_sum_result(&total));
    }
}

static void sum_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    tc_groups groups = groups_of_x(e);
    tc_array *out = e->outputs[0];
    for (int64_t i = out->window.first; i < out->window.end; i++)
        tc_cast(out, i, g, tc_group_of(&groups, i));
}

tc_array *tc_accumulate(const tc_array *const *terms, int32_t count, tc_settings settings,
                        tc_arena *arena) {
    tc_array *result = tc_array_new(arena, tc_type_of(terms[0]), true);
    settings.profile = TC_PROFILE_STANDARD; /* each partial sum is a tensor */
    tc_math m = tc_math_under(settings, tc_type_of(terms[0])->dtype);
    for (int64_t i = 0; result && i < tc_length(result); i++) {
        tc_sum total = tc_sum_start_in_output(m);
        for (int32_t k = 0; k < count; k++)
            tc_sum_add(&total, tc_load(terms[k], i));
        tc_store(result, i, tc_sum_result(&total));
    }
    return result;
}

static tc_number over_count(tc_math m, tc_number x, int64_t count) {
    tc_number n = tc_count(m, count);
    return tc_either(m, tc_div(m, x, n), tc_mul(m, x, tc_div(tc_wide(m), tc_constant(1), n)));
}

static void mean(tc_evaluation *e) {
    tc_math m = tc_wide(e->m);
    tc_groups groups = groups_of_x(e);
    tc_array *out = e->outputs[0];
    for (int64_t i = out->window.first; i < out->window.end; i++) {
        tc_sum total = sum_group(e, &groups, i);
        tc_number result = tc_sum_running_mean(&total);
        if (groups.length)
            result = tc_either(m, result, over_count(m, tc_sum_result(&total), groups.length));
        else if (m.kind == TC_KIND_COMPLEX)
            result.im = tc_hull(result.im, tc_constant(0).im); /* NaN in one part says it all */
        tc_store(out, i, result);
    }
}

static void mean_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    tc_groups groups = groups_of_x(e);
    tc_array *out = e->outputs[0];
    for (int64_t i = out->window.first; i < out->window.end; i++)
        tc_store(out, i, over_count(e->m, tc_load(g, tc_group_of(&groups, i)), groups.length));
}

const tc_definition tc_reduce_definitions[] = {
    {"sum", sum, .repeats = tc_every_axis},
    {"sum_grad", sum_grad, .repeats = tc_every_axis},
    {"mean", mean, .repeats = tc_every_axis},
    {"mean_grad", mean_grad, .repeats = tc_every_axis},
    {0},
};
