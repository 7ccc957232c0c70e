/* A folded form such as x·a + (bias - mean·a) is not evaluated as it stands: its bounds would count
 * the error of a twice, though it cancels. What folding adds is roundings of the size of mean·a. So
 * the plain form is evaluated, on a mean that has drifted by as many roundings. */
#include "normalize.h"

#include "drift.h"

enum {
    FOLDING_ROUNDINGS = 6, /* of x·a and mean·a, of their factors, and of what they are added to */
    FACTOR_ROUNDINGS = 8,  /* that a term of x_grad may gather in an order other than ours */
};

/* Products of a few numbers that are not extreme neither overflow nor underflow. */
static bool is_extreme(tc_math m, tc_real x) {
    int limit = tc_dtype_table[m.format].max_exponent / 4;
    return tc_real_is(x, MPFR_INF_KIND) ||
           (tc_real_is(x, MPFR_REGULAR_KIND) && (x.exponent > limit || x.exponent <= -limit));
}

static tc_number load_or(const tc_array *array, int64_t index, int64_t otherwise) {
    return array ? tc_load(array, index) : tc_constant(otherwise);
}

tc_number tc_norm_input(const tc_norm *norm, int64_t i) {
    if (!norm->residual)
        return tc_load(norm->x, i);
    tc_sum sum = tc_sum_start_in_output(norm->e->m);
    tc_sum_add(&sum, tc_load(norm->x, i));
    tc_sum_add(&sum, tc_load(norm->residual, i));
    if (norm->shift)
        tc_sum_add(&sum, tc_load(norm->shift, tc_group_of(&norm->channels, i)));
    return tc_sum_result(&sum);
}

/* ---- Statistics ---- */

/* A running mean's bounds hold those of sum / n, unless the sum overflows. An infinity is NaN to a
 * running mean after one more step. */
static tc_number mean_of(const tc_sum *sum, int64_t count) {
    tc_number total = tc_sum_result(sum);
    tc_number mean = tc_sum_running_mean(sum);
    if (tc_is_finite(sum->m, total))
        return mean;
    mean = tc_either(sum->m, mean, tc_div(sum->m, total, tc_count(sum->m, count)));
    mean.re.may_be_nan = true;
    mean.re.is_point = false;
    return mean;
}

tc_number tc_inverse_deviation(const tc_norm *norm, tc_number variance, tc_number epsilon) {
    tc_math wide = tc_wide(norm->e->m);
    return tc_rsqrt(wide, tc_add(wide, variance, epsilon));
}

/* Each deviation is taken from any mean within its bounds, as are those of Welford's method. */
tc_statistics tc_measure(const tc_norm *norm, int64_t group, tc_number epsilon) {
    tc_math wide = tc_wide(norm->e->m);
    int64_t n = norm->groups.length;
    tc_statistics s = {.mean = tc_constant(0)};
    if (n == 0)
        return (tc_statistics){tc_not_judged(s.mean), tc_not_judged(s.mean), tc_not_judged(s.mean)};
    if (norm->centers) {
        tc_sum sum = tc_sum_start(wide);
        for (int64_t k = 0; k < n; k++)
            tc_sum_add(&sum, tc_norm_input(norm, tc_member(&norm->groups, group, k)));
        s.mean = mean_of(&sum, n);
    }
    tc_sum squares = tc_sum_start(wide);
    for (int64_t k = 0; k < n; k++) {
        tc_number x = tc_norm_input(norm, tc_member(&norm->groups, group, k));
        tc_sum_add(&squares, tc_square(wide, norm->centers ? tc_sub(wide, x, s.mean) : x));
    }
    s.variance = mean_of(&squares, n);
    s.variance =
        tc_clamp(s.variance, tc_constant(0), tc_real_number(tc_point(tc_real_infinity(1))));
    s.r = tc_inverse_deviation(norm, s.variance, epsilon);
    return s;
}

/* ---- Forward ---- */

static tc_number centered(const tc_norm *norm, tc_number x, tc_number mean) {
    return norm->centers ? tc_sub(norm->e->m, x, mean) : x;
}

static tc_number folded(tc_math m, tc_number x, const tc_statistics *s, tc_number scale,
                        tc_number bias) {
    tc_number a = tc_mul(m, s->r, scale);
    tc_number plain = tc_add(m, tc_mul(m, tc_sub(m, x, s->mean), a), bias);
    return tc_either(m, plain, tc_add(m, tc_mul(m, x, a), tc_sub(m, bias, tc_mul(m, s->mean, a))));
}

void tc_normalize(const tc_norm *norm, int64_t group, const tc_statistics *s) {
    tc_math m = norm->e->m;
    tc_math wide = tc_wide(m);
    tc_number mean = tc_drifted(wide, s->mean, FOLDING_ROUNDINGS);
    bool extreme = is_extreme(wide, s->mean.re.exact) || is_extreme(wide, s->r.re.exact);
    for (int64_t k = 0; k < norm->groups.length; k++) {
        int64_t i = tc_member(&norm->groups, group, k);
        if (!tc_is_due(norm->e->outputs[0], i))
            continue;
        int64_t channel = tc_group_of(&norm->channels, i);
        tc_number x = tc_norm_input(norm, i);
        tc_number scale = load_or(norm->scale, channel, 1);
        tc_number bias = load_or(norm->bias, channel, 0);
        tc_number out = tc_mul(m, tc_mul(m, centered(norm, x, mean), s->r), scale);
        if (norm->bias) /* which a folded form rounds once more */
            out = tc_add(m, out, tc_drifted(wide, bias, 1));
        if (extreme || is_extreme(wide, scale.re.exact) || is_extreme(wide, x.re.exact))
            out = tc_either(m, out, folded(wide, x, s, scale, bias));
        tc_store(norm->e->outputs[0], i, out);
    }
}

/* ---- Backward ---- */

typedef struct backward {
    const tc_norm *norm;
    const tc_array *out_grad;
    tc_norm_gradients gradients;
    tc_number *h, *z;   /* of the members of one group */
    tc_sum *scale_sums; /* of each channel, if that gradient is wanted */
} backward;

/* Rule group_norm.5. */
static tc_number or_recovered(const tc_norm *norm, int64_t i, tc_number z) {
    tc_math m = norm->e->m;
    int64_t channel = tc_group_of(&norm->channels, i);
    tc_number scale = load_or(norm->scale, channel, 1);
    if (!norm->y || m.format > m.dtype || tc_interval_holds_zero(scale.re))
        return z;
    tc_number scaled = tc_sub(m, tc_load(norm->y, i), load_or(norm->bias, channel, 0));
    return tc_either(m, z, tc_div(m, scaled, scale));
}

/* Fills in b->h, and gives its sum. */
static tc_sum weigh(const backward *b, int64_t group) {
    const tc_norm *norm = b->norm;
    tc_sum sum = tc_sum_start(norm->e->m);
    for (int64_t k = 0; k < norm->groups.length; k++) {
        int64_t i = tc_member(&norm->groups, group, k);
        b->h[k] = tc_load(b->out_grad, i);
        if (norm->scale)
            b->h[k] =
                tc_mul(norm->e->m, b->h[k], tc_load(norm->scale, tc_group_of(&norm->channels, i)));
        tc_sum_add(&sum, b->h[k]);
    }
    return sum;
}

/* A folded form takes Σh·x - mean·Σh, so the mean drifts through two whole sums. */
static tc_number saved_mean(const tc_norm *norm, const tc_saved_statistics *saved, int64_t group) {
    return tc_drifted(tc_wide(norm->e->m), load_or(saved->mean, group, 0),
                      2 * norm->groups.length + FOLDING_ROUNDINGS);
}

static tc_number saved_r(const tc_norm *norm, const tc_saved_statistics *saved, int64_t group) {
    return saved->r ? tc_load(saved->r, group)
                    : tc_inverse_deviation(norm, tc_load(saved->variance, group), saved->epsilon);
}

/* g·z. A kernel may take r out of the sum, and then scales up what underflow has lost. */
static tc_number scale_term(tc_math m, tc_number g, tc_number z, tc_number deviation, tc_number r) {
    return tc_either(m, tc_mul(m, g, z), tc_mul(m, tc_mul(m, g, deviation), r));
}

/* Fills in b->z. */
static void standardize(const backward *b, int64_t group, tc_number mean, tc_number r,
                        bool judged) {
    const tc_norm *norm = b->norm;
    tc_math m = norm->e->m;
    for (int64_t k = 0; k < norm->groups.length; k++) {
        int64_t i = tc_member(&norm->groups, group, k);
        tc_number deviation = centered(norm, tc_norm_input(norm, i), mean);
        tc_number z = or_recovered(norm, i, tc_mul(m, deviation, r));
        b->z[k] = judged ? z : tc_not_judged(z);
        if (b->scale_sums)
            tc_sum_add(&b->scale_sums[tc_group_of(&norm->channels, i)],
                       scale_term(m, tc_load(b->out_grad, i), b->z[k], deviation, r));
    }
}

/* Each term is multiplied by r on its own, which allows for every order of the subtractions. */
static void store_x_grad(const backward *b, int64_t group, const tc_sum *h_sum, tc_number r) {
    const tc_norm *norm = b->norm;
    tc_math m = norm->e->m;
    tc_math wide = tc_wide(m);
    int64_t n = norm->groups.length;
    tc_number offset = tc_constant(0);
    tc_number slope = offset;
    r = tc_drifted(wide, r, FACTOR_ROUNDINGS);
    if (!norm->frozen) {
        tc_sum products = tc_sum_start(m);
        for (int64_t k = 0; k < n; k++)
            tc_sum_add(&products, tc_mul(m, b->h[k], b->z[k]));
        slope = tc_mul(wide, mean_of(&products, n), r);
        offset = norm->centers ? tc_mul(wide, mean_of(h_sum, n), r) : offset;
    }
    for (int64_t k = 0; k < n; k++) {
        tc_number x_grad = tc_mul(m, b->h[k], r);
        if (!norm->frozen)
            x_grad = tc_sub(m, tc_sub(m, x_grad, offset), tc_mul(m, b->z[k], slope));
        tc_store(b->gradients.x, tc_member(&norm->groups, group, k), x_grad);
    }
}

static void differentiate(const backward *b, const tc_saved_statistics *saved, int64_t group) {
    tc_math wide = tc_wide(b->norm->e->m);
    tc_number r = saved_r(b->norm, saved, group);
    tc_sum h_sum = weigh(b, group);
    bool judged = !is_extreme(wide, r.re.exact) && !tc_real_is(r.re.exact, MPFR_ZERO_KIND) &&
                  !is_extreme(wide, tc_real_add(h_sum.re.gains, h_sum.re.losses, MPFR_RNDU));
    standardize(b, group, saved_mean(b->norm, saved, group), r, judged);
    if (b->gradients.x)
        store_x_grad(b, group, &h_sum, judged ? r : tc_not_judged(r));
}

static tc_number sum_of_channel(const tc_norm *norm, const tc_array *array, int64_t channel) {
    tc_sum sum = tc_sum_start(norm->e->m);
    for (int64_t k = 0; k < norm->channels.length; k++)
        tc_sum_add(&sum, tc_load(array, tc_member(&norm->channels, channel, k)));
    return tc_sum_result(&sum);
}

/* For a window, which cannot afford whole groups. So a term of an extreme group is judged too. */
static tc_number scale_grad_of(const backward *b, const tc_saved_statistics *saved,
                               int64_t channel) {
    const tc_norm *norm = b->norm;
    tc_sum sum = tc_sum_start(norm->e->m);
    for (int64_t k = 0; k < norm->channels.length; k++) {
        int64_t i = tc_member(&norm->channels, channel, k);
        int64_t group = tc_group_of(&norm->groups, i);
        tc_number r = saved_r(norm, saved, group);
        tc_number deviation =
            centered(norm, tc_norm_input(norm, i), saved_mean(norm, saved, group));
        tc_number z = or_recovered(norm, i, tc_mul(norm->e->m, deviation, r));
        tc_sum_add(&sum, scale_term(norm->e->m, tc_load(b->out_grad, i), z, deviation, r));
    }
    return tc_sum_result(&sum);
}

void tc_normalize_backward(const tc_norm *norm, const tc_saved_statistics *saved,
                           const tc_array *out_grad, tc_norm_gradients gradients) {
    tc_arena *arena = norm->e->arena;
    int64_t groups =
        norm->groups.length && (gradients.x || gradients.scale) ? norm->groups.count : 0;
    int64_t members = groups ? norm->groups.length : 0;
    backward b = {norm,
                  out_grad,
                  gradients,
                  TC_NEW(arena, tc_number, members),
                  TC_NEW(arena, tc_number, members),
                  gradients.scale && tc_is_whole(gradients.scale)
                      ? TC_NEW(arena, tc_sum, norm->channels.count)
                      : NULL};
    for (int64_t channel = 0; b.scale_sums && channel < norm->channels.count; channel++)
        b.scale_sums[channel] = tc_sum_start(norm->e->m);
    for (int64_t group = 0; group < groups; group++)
        if (b.scale_sums || (gradients.x && tc_group_is_due(&norm->groups, group, gradients.x)))
            differentiate(&b, saved, group);
    for (int64_t channel = 0; gradients.scale && channel < norm->channels.count; channel++)
        if (tc_is_due(gradients.scale, channel))
            tc_store(gradients.scale, channel,
                     b.scale_sums ? tc_sum_result(&b.scale_sums[channel])
                                  : scale_grad_of(&b, saved, channel));
    for (int64_t channel = 0; gradients.bias && channel < norm->channels.count; channel++)
        if (tc_is_due(gradients.bias, channel))
            tc_store(gradients.bias, channel, sum_of_channel(norm, out_grad, channel));
}
