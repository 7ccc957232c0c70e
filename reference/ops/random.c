/* Ops that draw random numbers. Each judges the backend's draw, or else makes one of its own. */
#include "statistics.h"

#include <inttypes.h>
#include <math.h>

static double real_at(const tc_array *array, int64_t index) {
    return tc_part_as_double(tc_type_of(array)->dtype, array->tensor.memory, index);
}

static void put_real(tc_array *array, int64_t index, double value) {
    tc_array scalar = {tc_tensor_of(&(tc_type){TC_FLOAT64}, &value), .window = {0, 1}};
    tc_cast(array, index, &scalar, 0);
}

static void note_seed(tc_evaluation *e, int64_t seed) {
    e->draw.seeding = seed ? TC_FIXED_SEED : TC_FRESH_SEED;
    e->draw.seed = seed;
}

/* ---- Continuous distributions ---- */

/* A uniform distribution, or a normal one, on [low, high]. */
typedef struct distribution {
    double low, high;
    bool is_normal;
    double mean, std;
} distribution;

static double measure(const distribution *d, double x) {
    return d->is_normal ? erf((x - d->mean) / (d->std * M_SQRT2)) / 2 : x;
}

static double mass(const distribution *d) {
    return measure(d, d->high) - measure(d, d->low);
}

static double probability_below(const distribution *d, double x) {
    if (x <= d->low || x >= d->high)
        return x > d->low;
    return (measure(d, x) - measure(d, d->low)) / mass(d);
}

static double value_at(const distribution *d, double probability) {
    double due = measure(d, d->low) + probability * mass(d);
    double low = d->low;
    double high = d->high;
    for (int i = 0; i < 32; i++)
        *(measure(d, (low + high) / 2) < due ? &low : &high) = (low + high) / 2;
    return low;
}

/* How far a kernel's roundings may move the value x: those of its parameters, which are float32
 * in Paddle, of a product and of a sum. */
static double leeway(const distribution *d, const tc_evaluation *e, double x) {
    const tc_dtype_info *format =
        &tc_dtype_table[e->m.dtype == TC_FLOAT64 ? TC_FLOAT32 : e->m.dtype];
    double size = d->is_normal ? fabs(d->mean) + fabs(x - d->mean) : fmax(-d->low, d->high);
    return ldexp(4 * size, -format->precision) + ldexp(1, 1 - format->max_exponent);
}

/* No rounding takes a uniform draw across a zero that its bounds do not straddle. */
static bool has_the_wrong_sign(const distribution *d, double x) {
    return !d->is_normal && ((x < 0 && d->low >= 0) || (x > 0 && d->high <= 0));
}

static void draw_from(tc_evaluation *e, distribution d) {
    const tc_array *claimed = tc_claimed(e, 0);
    tc_array *out = e->outputs[0];
    for (int64_t i = 0; !claimed && i < tc_length(out); i++)
        put_real(out, i, d.low < d.high ? value_at(&d, tc_own_draw(i)) : d.low);
    if (!claimed)
        return;
    tc_sample sample = tc_sample_new(e, tc_length(out), e->m.dtype);
    sample.slack /= d.is_normal && d.std > 0 ? mass(&d) : 1;
    for (int64_t i = 0; i < sample.count; i++) {
        double x = real_at(claimed, i);
        double room = leeway(&d, e, x);
        if (!(isfinite(x) && x + room >= d.low && x - room <= d.high) || has_the_wrong_sign(&d, x))
            tc_reject(e, 1, "element %" PRId64 " is %g, and not in [%g, %g]", i, x, d.low, d.high);
        sample.draws[i] =
            (tc_quantile){probability_below(&d, x - room), probability_below(&d, x + room)};
    }
    if (!e->rejection)
        tc_test_sample(e, 1, &sample);
    note_seed(e, tc_call_int(e->call, "seed"));
    e->draw.rule = 2;
    tc_move(out, 0, claimed, 0, sample.count);
}

static void uniform(tc_evaluation *e) {
    draw_from(e, (distribution){tc_call_real(e->call, "min"), tc_call_real(e->call, "max")});
}

/* One in 10^23 draws lies past 10·std. */
static distribution normal_of(const tc_call *call) {
    double mean = tc_call_real(call, "mean");
    double std = tc_call_real(call, "std");
    return (distribution){mean - 10 * std, mean + 10 * std, true, mean, std};
}

static void gaussian(tc_evaluation *e) {
    draw_from(e, normal_of(e->call));
}

static void truncated_gaussian(tc_evaluation *e) {
    distribution d = normal_of(e->call);
    d.low = fmax(d.low, tc_call_real(e->call, "a"));
    d.high = fmin(d.high, tc_call_real(e->call, "b"));
    draw_from(e, d);
}

/* ---- Draws from an urn ---- */

/* Element `at` of the output is an index below `count`. */
static void draw_index(tc_evaluation *e, tc_urn urn, int64_t count, bool put_back, int64_t at,
                       tc_sample *sample) {
    const tc_array *claimed = tc_claimed(e, 0);
    double given = claimed ? real_at(claimed, at) : (double)tc_urn_index(urn, tc_own_draw(at));
    if (!(given >= 0 && given < (double)count && given == floor(given) &&
          tc_urn_weight(urn, (int64_t)given) > 0)) {
        tc_reject(e, 1, "element %" PRId64 " is %.17g, which cannot be drawn%s", at, given,
                  put_back ? "" : ", or not again");
        return;
    }
    sample->draws[at] = tc_urn_quantile(urn, (int64_t)given);
    put_real(e->outputs[0], at, given);
    if (!put_back)
        tc_urn_set(urn, (int64_t)given, 0);
}

static void judge_indices(tc_evaluation *e, const tc_sample *sample) {
    if (tc_claimed(e, 0) && !e->rejection)
        tc_test_sample(e, 1, sample);
    e->draw.rule = 1;
    note_seed(e, 0);
}

static void randperm(tc_evaluation *e) {
    int64_t n = tc_length(e->outputs[0]);
    tc_urn urn = tc_urn_new(e->arena, n);
    tc_sample sample = tc_sample_new(e, n, TC_FLOAT32);
    for (int64_t i = 0; i < n; i++)
        tc_urn_set(urn, i, 1);
    for (int64_t i = 0; i < n; i++)
        draw_index(e, urn, n, false, i, &sample);
    judge_indices(e, &sample);
}

/* Gives the number of positive weights, or -1 if one is no weight. They are scaled so that their
 * sum is finite, and none vanishes. */
static int64_t fill_urn(tc_urn urn, const tc_array *x, int64_t first, int64_t count) {
    double largest = 0;
    int64_t positive = 0;
    for (int64_t k = 0; k < count; k++) {
        double weight = real_at(x, first + k);
        if (!(weight >= 0 && isfinite(weight)))
            return -1;
        largest = fmax(largest, weight);
        positive += weight > 0;
    }
    for (int64_t k = 0; k < count; k++) {
        double weight = real_at(x, first + k);
        tc_urn_set(urn, k,
                   largest > 0x1p900 && weight > 0 ? fmax(weight * 0x1p-64, 0x1p-1074) : weight);
    }
    return positive;
}

static void multinomial(tc_evaluation *e) {
    const tc_array *x = tc_operand(e, "x");
    const tc_type *type = tc_type_of(x);
    int64_t count = type->shape[type->rank - 1];
    int64_t samples = tc_call_int(e->call, "num_samples");
    bool put_back = tc_call_int(e->call, "replacement");
    tc_urn urn = tc_urn_new(e->arena, tc_length(x) ? count : 0);
    tc_sample sample = tc_sample_new(e, tc_length(e->outputs[0]), type->dtype);
    sample.slack += (double)count * 0x1p-24; /* a running sum in float32 */
    for (int64_t row = 0; row < sample.count / samples; row++) {
        int64_t positive = fill_urn(urn, x, row * count, count);
        if (positive < (put_back ? 1 : samples)) {
            tc_refuse_data(e, TC_INVALID_ARGUMENT, 3, "row %" PRId64 " has %s", row,
                           positive < 0 ? "a weight that is negative or not finite"
                                        : "too few positive weights");
            return;
        }
        for (int64_t k = 0; k < samples; k++)
            draw_index(e, urn, count, put_back, row * samples + k, &sample);
    }
    judge_indices(e, &sample);
}

/* ---- Dropout ---- */

static void draw_mask(tc_evaluation *e, tc_array *mask) {
    const tc_array *claimed = tc_claimed(e, 1);
    double p = tc_call_real(e->call, "p");
    tc_sample sample = tc_sample_new(e, tc_length(mask), e->m.dtype);
    sample.split = p;
    for (int64_t i = 0; i < sample.count; i++) {
        double kept = claimed ? real_at(claimed, i) : tc_own_draw(i) >= p;
        if (kept > 1 || (kept == 1 && p == 1) || (kept == 0 && p == 0))
            tc_reject(e, 2, "element %" PRId64 " of the mask is %g, and p is %g", i, kept, p);
        sample.draws[i] = kept > 0 ? (tc_quantile){p, 1} : (tc_quantile){0, p};
        tc_store(mask, i, tc_constant(kept > 0));
    }
    if (claimed && !e->rejection)
        tc_test_sample(e, 2, &sample);

    const tc_array *tensor = tc_operand(e, "seed_tensor");
    int64_t seed = tensor ? (int64_t)real_at(tensor, 0) : tc_call_int(e->call, "seed");
    if (!tensor && !tc_call_int(e->call, "fix_seed"))
        note_seed(e, 0);
    else if (seed)
        note_seed(e, seed);
    e->draw.output = 1;
    e->draw.rule = 4;
}

static void apply_mask(tc_evaluation *e, const tc_array *x, const tc_array *mask) {
    tc_math m = e->m;
    tc_math single = tc_math_for(TC_FLOAT32, TC_PROFILE_STANDARD);
    const tc_attr *p = tc_call_attr(e->call, "p");
    bool is_test = tc_call_int(e->call, "is_test");
    bool scales = is_test != tc_call_is(e->call, "mode", "upscale_in_train");
    tc_number rest =
        tc_rounded(single, tc_sub(single, tc_constant(1), tc_attr_number(single, e->arena, p)));
    tc_number factor = is_test ? rest : tc_rounded(single, tc_div(single, tc_constant(1), rest));
    rest = tc_rounded(m, rest);
    factor = tc_either(m, tc_rounded(m, factor), is_test ? rest : tc_div(m, tc_constant(1), rest));
    for (int64_t i = 0; i < tc_length(x); i++) {
        tc_number value = tc_load(x, i);
        if (!is_test && !tc_load(mask, i).integer)
            value = tc_either(m, tc_constant(0), tc_mul(m, tc_constant(0), value));
        else if (!is_test && p->real == 1)
            value = tc_not_judged(value);
        else if (scales)
            value = is_test ? tc_mul(m, value, factor)
                            : tc_either(m, tc_div(m, value, rest), tc_mul(m, value, factor));
        tc_store(e->outputs[0], i, value);
    }
}

static void dropout(tc_evaluation *e) {
    tc_array *mask = e->outputs[1];
    bool is_test = tc_call_int(e->call, "is_test");
    for (int64_t i = 0; is_test && i < tc_length(mask); i++)
        tc_store(mask, i, tc_not_judged(tc_constant(1)));
    if (!is_test)
        draw_mask(e, mask);
    apply_mask(e, tc_operand(e, "x"), mask);
}

static void dropout_grad(tc_evaluation *e) {
    apply_mask(e, tc_operand(e, "out_grad"), tc_operand(e, "mask"));
}

const tc_definition tc_random_definitions[] = {
    {"uniform", uniform},
    {"gaussian", gaussian},
    {"truncated_gaussian_random", truncated_gaussian},
    {"randperm", randperm},
    {"multinomial", multinomial},
    {"dropout", dropout},
    {"dropout_grad", dropout_grad},
    {0},
};
