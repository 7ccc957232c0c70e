/* Reductions over a set of axes. */
#include "reduce.h"

#include "product.h"

/* Whatever the attributes say, a result of one element comes from all of x. */
tc_groups tc_reduced_groups(tc_evaluation *e) {
    const tc_type *x = tc_type_of(tc_operand(e, "x"));
    const tc_array *reduced =
        tc_op_find(e->call->op)->forward ? tc_operand(e, "out_grad") : e->outputs[0];
    tc_groups groups = tc_length(reduced) == 1 ? tc_groups_of_broadcast(x, &(tc_type){0})
                                               : tc_groups_along(x, tc_call_attr(e->call, "axis"));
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
    tc_groups groups = tc_reduced_groups(e);
    tc_array *out = e->outputs[0];
    for (int64_t i = out->window.first; i < out->window.end; i++) {
        tc_sum total = sum_group(e, &groups, i);
        tc_store(out, i, tc_sum_result(&total));
    }
}

static void sum_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    tc_groups groups = tc_reduced_groups(e);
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

tc_number tc_over_count(tc_math m, tc_number x, int64_t count) {
    tc_number n = tc_count(m, count);
    return tc_either(m, tc_div(m, x, n), tc_mul(m, x, tc_div(tc_wide(m), tc_constant(1), n)));
}

static void mean(tc_evaluation *e) {
    tc_math m = tc_wide(e->m);
    tc_groups groups = tc_reduced_groups(e);
    tc_array *out = e->outputs[0];
    for (int64_t i = out->window.first; i < out->window.end; i++) {
        tc_sum total = sum_group(e, &groups, i);
        tc_number result = tc_sum_running_mean(&total);
        if (groups.length)
            result = tc_either(m, result, tc_over_count(m, tc_sum_result(&total), groups.length));
        else if (m.kind == TC_KIND_COMPLEX)
            result.im = tc_hull(result.im, tc_constant(0).im); /* NaN in one part says it all */
        tc_store(out, i, result);
    }
}

static void mean_grad(tc_evaluation *e) {
    const tc_array *g = tc_operand(e, "out_grad");
    tc_groups groups = tc_reduced_groups(e);
    tc_array *out = e->outputs[0];
    for (int64_t i = out->window.first; i < out->window.end; i++)
        tc_store(out, i, tc_over_count(e->m, tc_load(g, tc_group_of(&groups, i)), groups.length));
}

/* Whether some element is `sought`, or else the opposite. */
static void search_for(tc_evaluation *e, bool sought) {
    const tc_array *x = tc_operand(e, "x");
    tc_groups groups = tc_reduced_groups(e);
    for (int64_t i = 0; i < groups.count; i++) {
        bool found = false;
        for (int64_t k = 0; k < groups.length && !found; k++)
            found = tc_load_as(e->m, x, tc_member(&groups, i, k)).integer == sought;
        tc_store(e->outputs[0], i, tc_constant(found ? sought : !sought));
    }
}

static void all(tc_evaluation *e) {
    search_for(e, false);
}

static void any(tc_evaluation *e) {
    search_for(e, true);
}

static void prod(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    tc_groups groups = tc_reduced_groups(e);
    for (int64_t i = 0; i < groups.count; i++) {
        tc_product product = tc_product_start(e->m);
        for (int64_t k = 0; k < groups.length; k++)
            product = tc_product_times(product, tc_load(x, tc_member(&groups, i, k)));
        tc_store(e->outputs[0], i, tc_product_result(&product));
    }
}

/* a·b / c, in any order or with a reciprocal. */
static tc_number product_over(tc_math m, tc_number a, tc_number b, tc_number c) {
    tc_number ab = tc_mul(m, a, b);
    return tc_either(m, tc_either(m, tc_div(m, ab, c), tc_mul(m, ab, tc_div(m, tc_constant(1), c))),
                     tc_either(m, tc_mul(m, a, tc_div(m, b, c)), tc_mul(m, tc_div(m, a, c), b)));
}

static void prod_grad(tc_evaluation *e) {
    tc_math m = e->m;
    const tc_array *xs = tc_operand(e, "x");
    tc_groups groups = tc_reduced_groups(e);
    tc_product *after = TC_NEW(e->arena, tc_product, groups.count ? groups.length : 0);
    for (int64_t i = 0; i < groups.count && groups.length; i++) {
        after[groups.length - 1] = tc_product_start(m);
        for (int64_t k = groups.length - 1; k > 0; k--)
            after[k - 1] =
                tc_product_times(after[k], tc_conj(tc_load(xs, tc_member(&groups, i, k))));

        tc_number g = tc_load(tc_operand(e, "out_grad"), i);
        tc_number out = tc_conj(tc_load(tc_operand(e, "out"), i));
        tc_product before = tc_product_times(tc_product_start(m), g);
        for (int64_t k = 0; k < groups.length; k++) {
            tc_number x = tc_conj(tc_load(xs, tc_member(&groups, i, k)));
            tc_product others = tc_product_join(before, after[k]);
            tc_number result = tc_product_result(&others);
            tc_store(e->outputs[0], tc_member(&groups, i, k),
                     tc_is_just_zero(x) ? result
                                        : tc_either(m, result, product_over(m, g, out, x)));
            before = tc_product_times(before, x);
        }
    }
}

const tc_definition tc_reduce_definitions[] = {
    {"sum", sum, .repeats = tc_every_axis},
    {"sum_grad", sum_grad, .repeats = tc_every_axis},
    {"mean", mean, .repeats = tc_every_axis},
    {"mean_grad", mean_grad, .repeats = tc_every_axis},
    {"mean_all", mean},
    {"mean_all_grad", mean_grad},
    {"max", tc_reduce_max},
    {"max_grad", tc_reduce_extreme_grad},
    {"min", tc_reduce_min},
    {"min_grad", tc_reduce_extreme_grad},
    {"amax", tc_reduce_max},
    {"amax_grad", tc_reduce_extreme_grad},
    {"amin", tc_reduce_min},
    {"amin_grad", tc_reduce_extreme_grad},
    {"all", all},
    {"any", any},
    {"argmax", tc_reduce_argmax},
    {"argmin", tc_reduce_argmin},
    {"prod", prod},
    {"prod_grad", prod_grad},
    {"squared_l2_norm", tc_reduce_squares},
    {"squared_l2_norm_grad", tc_reduce_squares_grad},
    {"p_norm", tc_reduce_p_norm},
    {"p_norm_grad", tc_reduce_p_norm_grad},
    {"logsumexp", tc_reduce_logsumexp},
    {"logsumexp_grad", tc_reduce_logsumexp_grad},
    {0},
};
