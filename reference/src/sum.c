#include "sum.h"

#include "relax.h"

tc_sum tc_sum_start(tc_math m) {
    tc_real_sum empty = {.first = tc_zero_point,
                         .total = tc_zero_point,
                         .gains = tc_zero_point.exact,
                         .losses = tc_zero_point.exact,
                         .lowest_bit = INT32_MAX};
    return (tc_sum){
        .m = tc_wide(m), .re = empty, .im = empty, .integer = tc_real_number(tc_zero_point)};
}

tc_sum tc_sum_start_in_output(tc_math m) {
    tc_sum sum = tc_sum_start(m);
    sum.m = m;
    return sum;
}

/* total + term with no rounding owed. Finite bounds need only two of the four corners. */
static tc_interval exact_sum(tc_interval total, tc_interval term) {
    bool finite = tc_interval_is_finite(total) && tc_interval_is_finite(term);
    if (!finite || (total.is_point && term.is_point))
        return tc_interval_add(TC_UNDEFINED, total, term);
    total.exact = tc_real_add(total.exact, term.exact, MPFR_RNDN);
    total.low = tc_real_add(total.low, term.low, MPFR_RNDD);
    total.high = tc_real_add(total.high, term.high, MPFR_RNDU);
    total.is_point = false;
    return total;
}

TC_FLAT static void add_term(tc_real_sum *sum, tc_interval term) {
    if (sum->count++ == 0)
        sum->first = term;
    term = tc_settle(term);
    sum->total = exact_sum(sum->total, term);
    if (tc_real_sign(term.high) > 0)
        sum->gains = tc_real_add(sum->gains, term.high, MPFR_RNDU);
    if (tc_real_sign(term.low) < 0)
        sum->losses = tc_real_add(sum->losses, tc_real_neg(term.low), MPFR_RNDU);
    if (tc_real_is(term.exact, MPFR_REGULAR_KIND) &&
        tc_real_lowest_bit(term.exact) < sum->lowest_bit)
        sum->lowest_bit = tc_real_lowest_bit(term.exact);
}

void tc_sum_add(tc_sum *sum, tc_number term) {
    if (sum->m.kind < TC_KIND_FLOAT)
        sum->integer = tc_add(sum->m, sum->integer, term);
    else
        add_term(&sum->re, term.re);
    if (sum->m.kind == TC_KIND_COMPLEX)
        add_term(&sum->im, term.im);
}

static void merge_real(tc_real_sum *sum, tc_real_sum more) {
    sum->first = sum->count ? sum->first : more.first;
    sum->count += more.count;
    sum->total = exact_sum(sum->total, more.total);
    sum->gains = tc_real_add(sum->gains, more.gains, MPFR_RNDU);
    sum->losses = tc_real_add(sum->losses, more.losses, MPFR_RNDU);
    sum->lowest_bit = more.lowest_bit < sum->lowest_bit ? more.lowest_bit : sum->lowest_bit;
}

static void merge(tc_sum *sum, tc_sum more) {
    if (sum->m.kind < TC_KIND_FLOAT)
        sum->integer = tc_add(sum->m, sum->integer, more.integer);
    else
        merge_real(&sum->re, more.re);
    if (sum->m.kind == TC_KIND_COMPLEX)
        merge_real(&sum->im, more.im);
}

void tc_sum_add_times(tc_sum *sum, tc_number term, int64_t times) {
    if (times % 2)
        tc_sum_add(sum, term);
    if (times < 2)
        return;
    tc_sum doubled = tc_sum_start_in_output(sum->m);
    tc_sum_add(&doubled, term);
    while (times /= 2) {
        merge(&doubled, doubled);
        if (times % 2)
            merge(sum, doubled);
    }
}

void tc_sum_add_product(tc_sum *sum, tc_number a, tc_number b) {
    if (sum->m.kind == TC_KIND_FLOAT) {
        add_term(&sum->re, tc_part_product(sum->m, a.re, b.re));
        return;
    }
    if (sum->m.kind != TC_KIND_COMPLEX || !tc_is_finite(sum->m, a) || !tc_is_finite(sum->m, b)) {
        tc_sum_add(sum, tc_mul(sum->m, a, b));
        return;
    }
    /* The four real products need not be paired up before they are summed. */
    add_term(&sum->re, tc_part_product(sum->m, a.re, b.re));
    add_term(&sum->re, tc_part_product(sum->m, tc_interval_neg(a.im), b.im));
    add_term(&sum->im, tc_part_product(sum->m, a.re, b.im));
    add_term(&sum->im, tc_part_product(sum->m, a.im, b.re));
}

/* k·u / (1 - k·u) while that is tight, else e^(k·u) - 1. */
static tc_real relative_error(int64_t roundings, tc_dtype format) {
    int precision = tc_dtype_table[format].precision;
    tc_real ku =
        tc_real_of((tc_binary){.significand = (uint64_t)roundings, .exponent = -precision});
    if (precision < 10 || roundings >> (precision - 10))
        return tc_real_unary(mpfr_expm1, ku, MPFR_RNDU);
    tc_real rest = tc_real_add(tc_real_of_int(1), tc_real_neg(ku), MPFR_RNDD);
    return tc_real_binary_op(mpfr_div, ku, rest, MPFR_RNDU);
}

/* All the sums of an output ask for the same few. */
tc_real tc_relative_error(int64_t roundings, tc_dtype format) {
    static _Thread_local struct known {
        int64_t roundings;
        tc_dtype format;
        tc_real error;
    } recent[17];
    struct known *slot = &recent[(uint64_t)roundings % TC_COUNT(recent)];
    if (slot->roundings != roundings || slot->format != format)
        *slot = (struct known){roundings, format, relative_error(roundings, format)};
    return slot->error;
}

static tc_real magnitude_of(const tc_real_sum *sum) {
    return tc_real_add(sum->gains, sum->losses, MPFR_RNDU);
}

static bool is_exact_in_any_order(const tc_real_sum *sum, tc_dtype format) {
    int64_t room = sum->lowest_bit + tc_dtype_table[format].precision;
    return sum->total.is_point &&
           (sum->lowest_bit == INT32_MAX ||
            tc_real_compare(magnitude_of(sum), tc_real_power_of_two(room)) <= 0);
}

/* Some order may overflow before the terms of the other sign arrive. */
static tc_interval with_overflow(tc_interval total, int sign) {
    tc_interval infinity = tc_point(tc_real_infinity(sign));
    return tc_hull(total, tc_interval_add(TC_UNDEFINED, total, infinity));
}

/* Rule N12. No partial sum is subnormal if every term is a multiple of the smallest normal number.
 * Otherwise each term and each partial sum may lose less than that. */
static tc_interval with_flushing(const tc_real_sum *sum, tc_math m, tc_interval total) {
    if (!(m.relaxations & TC_FLUSH_TO_ZERO) ||
        (sum->total.is_point && sum->lowest_bit > -tc_dtype_table[m.format].max_exponent))
        return total;
    return tc_widen(total, tc_real_mul(tc_real_of_int(2 * sum->count), tc_smallest_normal(m.format),
                                       MPFR_RNDU));
}

static tc_interval real_result(const tc_real_sum *sum, tc_math m) {
    tc_dtype format = m.format;
    if (sum->count < 2)
        return tc_flushed(m, sum->first);
    if (sum->count == 2)
        return tc_owing(with_flushing(sum, m, sum->total), format);
    tc_interval total = with_flushing(sum, m, sum->total);
    /* Of the K - 1 roundings, the last is left owing. */
    if (!is_exact_in_any_order(sum, format))
        total = tc_widen(total, tc_real_mul(tc_relative_error(sum->count - 2, format),
                                            magnitude_of(sum), MPFR_RNDU));
    tc_real growth =
        tc_real_add(tc_real_of_int(1), tc_relative_error(sum->count, format), MPFR_RNDU);
    if (tc_overflows(tc_real_mul(sum->gains, growth, MPFR_RNDU), format))
        total = with_overflow(total, 1);
    if (tc_overflows(tc_real_mul(sum->losses, growth, MPFR_RNDU), format))
        total = with_overflow(total, -1);
    return tc_owing(total, format);
}

tc_number tc_sum_result(const tc_sum *sum) {
    if (sum->m.kind < TC_KIND_FLOAT)
        return sum->integer;
    return (tc_number){.re = real_result(&sum->re, sum->m), .im = real_result(&sum->im, sum->m)};
}

/* In m += (x - m) / k, the addition at step k errs by at most u·Σ|x| / k, and the rest of the step
 * by 7u·(|x| + |m|) / k. Either error reaches the result scaled by k / K. Over all steps that is
 * (K + 7·(1 + H))·u·Σ|x| / K, where H = 1 + 1/2 + ... + 1/K is at most the bit length of K.
 * Dividing each term first errs by less. Each step may also underflow, by up to 3 subnormals. */
static tc_interval real_running_mean(const tc_real_sum *sum, tc_math m) {
    tc_dtype format = m.format;
    tc_real count = tc_real_of_int(sum->count);
    if (sum->count < 2)
        return sum->count ? sum->first : tc_point((tc_real){0});
    tc_interval mean = sum->total;
    int64_t roundings = sum->count + 7 * (int64_t)(65 - __builtin_clzll((uint64_t)sum->count));
    mean = tc_widen(
        mean, tc_real_mul(tc_relative_error(roundings, format), magnitude_of(sum), MPFR_RNDU));
    mean.exact = tc_real_binary_op(mpfr_div, mean.exact, count, MPFR_RNDN);
    mean.low = tc_real_binary_op(mpfr_div, mean.low, count, MPFR_RNDD);
    mean.high = tc_real_binary_op(mpfr_div, mean.high, count, MPFR_RNDU);
    if (tc_real_sign(sum->gains) && tc_real_sign(sum->losses) && tc_interval_is_finite(mean) &&
        tc_overflows(magnitude_of(sum), format))
        return tc_anything(mean.exact); /* x - m may overflow */
    tc_real lost = m.relaxations & TC_FLUSH_TO_ZERO ? tc_smallest_normal(format)
                                                    : tc_smallest_subnormal(format);
    tc_real underflow = tc_real_mul(tc_real_of_int(3 * sum->count), lost, MPFR_RNDU);
    return tc_owing(tc_widen(mean, underflow), format);
}

tc_number tc_sum_running_mean(const tc_sum *sum) {
    return (tc_number){.re = real_running_mean(&sum->re, sum->m),
                       .im = real_running_mean(&sum->im, sum->m)};
}
