/* The largest and the smallest element of a group, and where they are. */
#include "ranking.h"
#include "reduce.h"

/* The position of the first NaN, or else of the first extreme. The group is not empty. */
static int64_t find_extreme(const tc_array *x, const tc_groups *groups, int64_t group,
                            bool largest) {
    int64_t best = 0;
    int64_t record = 0;
    for (int64_t k = 0; k < groups->length; k++) {
        int64_t i = tc_member(groups, group, k);
        if (tc_holds_nan(x, i))
            return k;
        int64_t standing = tc_standing(x, i);
        if (k == 0 || (largest ? standing > record : standing < record)) {
            best = k;
            record = standing;
        }
    }
    return best;
}

static void extreme(tc_evaluation *e, bool largest) {
    const tc_array *x = tc_operand(e, "x");
    tc_groups groups = tc_reduced_groups(e);
    for (int64_t i = 0; i < groups.count; i++)
        tc_store(e->outputs[0], i,
                 tc_load(x, tc_member(&groups, i, find_extreme(x, &groups, i, largest))));
}

void tc_reduce_max(tc_evaluation *e) {
    extreme(e, true);
}

void tc_reduce_min(tc_evaluation *e) {
    extreme(e, false);
}

tc_truth tc_is_tied(tc_number x, tc_number out) {
    if (tc_is_at_least(x, out) == TC_NEVER || tc_is_at_least(out, x) == TC_NEVER)
        return TC_NEVER;
    return tc_real_compare(x.re.exact, out.re.exact) == 0 ? TC_ALWAYS : TC_MAYBE;
}

void tc_reduce_extreme_grad(tc_evaluation *e) {
    tc_math m = e->m;
    const tc_array *x = tc_operand(e, "x");
    tc_groups groups = tc_reduced_groups(e);
    tc_truth *tied = TC_NEW(e->arena, tc_truth, groups.count ? groups.length : 0);
    for (int64_t i = 0; i < groups.count; i++) {
        tc_number out = tc_load(tc_operand(e, "out"), i);
        tc_number g = tc_load(tc_operand(e, "out_grad"), i);
        int64_t counts[TC_ALWAYS + 1] = {0};
        for (int64_t k = 0; k < groups.length; k++) {
            tied[k] = tc_is_tied(tc_load(x, tc_member(&groups, i, k)), out);
            counts[tied[k]]++;
        }

        tc_number share = tc_over_count(m, g, counts[TC_ALWAYS]);
        if (counts[TC_MAYBE])
            share = tc_either(m, share, tc_over_count(m, g, counts[TC_ALWAYS] + counts[TC_MAYBE]));
        tc_number none = tc_may_be_nan(out) ? tc_not_judged(tc_constant(0)) : tc_masked_out(m, g);
        const tc_number by_truth[] = {
            [TC_NEVER] = none, [TC_MAYBE] = tc_either(m, none, share), [TC_ALWAYS] = share};
        for (int64_t k = 0; k < groups.length; k++)
            tc_store(e->outputs[0], tc_member(&groups, i, k), by_truth[tied[k]]);
    }
}

static void position_of_extreme(tc_evaluation *e, bool largest) {
    const tc_array *x = tc_operand(e, "x");
    const tc_array *claimed = tc_claimed(e, 0);
    tc_groups groups = tc_reduced_groups(e);
    for (int64_t i = 0; i < groups.count; i++) {
        int64_t position = find_extreme(x, &groups, i, largest);
        if (claimed && tc_holds_nan(x, tc_member(&groups, i, position)) &&
            tc_load(claimed, i).integer < (uint64_t)groups.length)
            tc_move(e->outputs[0], i, claimed, i, 1);
        else
            tc_store(e->outputs[0], i, tc_constant(position));
    }
}

void tc_reduce_argmax(tc_evaluation *e) {
    position_of_extreme(e, true);
}

void tc_reduce_argmin(tc_evaluation *e) {
    position_of_extreme(e, false);
}
