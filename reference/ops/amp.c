/* Loss scaling, for training in mixed precision. */
#include "updates.h"

/* The arithmetic of the scale. */
static tc_math wide_math(const tc_evaluation *e) {
    tc_math m = tc_wide(e->m);
    m.dtype = tc_dtype_promote(m.dtype, TC_FLOAT32);
    return m;
}

static bool holds_non_finite(const tc_input *list) {
    for (int32_t k = 0; k < list->count; k++) {
        const tc_array *x = tc_listed(list, k);
        for (int64_t i = 0, length = tc_length(x); i < length; i++)
            if (!tc_real_is_finite(tc_load(x, i).re.exact))
                return true;
    }
    return false;
}

static void check_finite_and_unscale(tc_evaluation *e) {
    tc_math m = wide_math(e);
    const tc_input *list = tc_call_list(e->call, "x");
    tc_number scale = tc_load(tc_operand(e, "scale"), 0);
    tc_number inverse = tc_div(m, tc_constant(1), scale);
    bool found = holds_non_finite(list);
    bool may_overflow = false;
    for (int32_t k = 0; k < list->count; k++) {
        tc_array *out = e->outputs[k];
        for (int64_t i = 0, length = tc_length(out); i < length; i++) {
            tc_number x = tc_load(tc_listed(list, k), i);
            tc_store(out, i,
                     found ? tc_not_judged(x)
                           : tc_either(m, tc_div(m, x, scale), tc_mul(m, x, inverse)));
            may_overflow = may_overflow || !tc_is_finite(m, tc_load(out, i));
        }
    }
    tc_number flag = tc_constant(found);
    tc_store(e->outputs[list->count], 0, may_overflow && !found ? tc_not_judged(flag) : flag);
}

/* `grown` where that is finite, and otherwise `scale`. */
static tc_number unless_it_overflows(tc_math m, tc_number grown, tc_number scale) {
    if (tc_is_finite(m, grown))
        return grown;
    tc_real least = tc_real_min(tc_real_abs(grown.re.low), tc_real_abs(grown.re.high));
    bool is_certain = !tc_real_is_finite(least) || tc_overflows(least, m.dtype);
    return is_certain ? scale : tc_either(m, scale, grown);
}

static tc_number changed_scale(const tc_evaluation *e, bool found) {
    tc_math m = wide_math(e);
    tc_number scale = tc_load(tc_operand(e, "prev_loss_scaling"), 0);
    double ratio = tc_call_real(e->call, found ? "decr_ratio" : "incr_ratio");
    tc_number product = tc_mul(m, scale, tc_float32_attr(m, e->arena, ratio));
    tc_number infinity = tc_real_number(tc_point(tc_real_infinity(1)));
    return found ? tc_clamp(product, tc_constant(1), infinity)
                 : unless_it_overflows(m, product, scale);
}

static void count_the_step(const tc_evaluation *e, bool found) {
    const char *rising = found ? "in_bad_steps" : "in_good_steps";
    tc_array *count = tc_updated(e, rising, 0);
    tc_store(tc_updated(e, found ? "in_good_steps" : "in_bad_steps", 0), 0, tc_constant(0));
    tc_store(count, 0,
             tc_add(tc_math_for(TC_INT32, TC_PROFILE_STANDARD), tc_load(tc_operand(e, rising), 0),
                    tc_constant(1)));
    int64_t limit = tc_call_int(e->call, found ? "decr_every_n_nan_or_inf" : "incr_every_n_steps");
    if ((int64_t)tc_load(count, 0).integer != limit) {
        tc_leave_unchanged(e, "prev_loss_scaling", 0);
        return;
    }
    tc_store(count, 0, tc_constant(0));
    tc_store(tc_updated(e, "prev_loss_scaling", 0), 0, changed_scale(e, found));
}

static void update_loss_scaling(tc_evaluation *e) {
    bool found = tc_load(tc_operand(e, "found_infinite"), 0).integer;
    for (int32_t k = 0; k < tc_call_list(e->call, "x")->count; k++) {
        if (!found)
            tc_leave_unchanged(e, "x", k);
        for (int64_t i = 0; found && i < tc_length(e->outputs[k]); i++)
            tc_store(e->outputs[k], i, tc_constant(0));
    }
    if (!tc_call_int(e->call, "stop_update")) {
        count_the_step(e, found);
        return;
    }
    tc_leave_unchanged(e, "prev_loss_scaling", 0);
    tc_leave_unchanged(e, "in_good_steps", 0);
    tc_leave_unchanged(e, "in_bad_steps", 0);
}

const tc_definition tc_amp_definitions[] = {
    {"check_finite_and_unscale", check_finite_and_unscale},
    {"update_loss_scaling", update_loss_scaling},
    {0},
};
