#include "product.h"

#include "relax.h"
#include "sum.h"

/* A complex multiplication errs by at most √5·u times the magnitude of its result. */
enum { ROUNDINGS_PER_COMPLEX_FACTOR = 3 };

tc_product tc_product_start(tc_math m) {
    tc_real one = tc_real_of_int(1);
    return (tc_product){m, 0, 1, one, tc_real_of_int(0), one, one, one, one};
}

static tc_real times(tc_real a, tc_real b) {
    return tc_real_mul(a, b, MPFR_RNDN);
}

static tc_real at_most(tc_real a, tc_real b) {
    return tc_real_mul(a, b, MPFR_RNDU);
}

static tc_real difference(tc_real a, tc_real b) {
    return tc_real_add(a, tc_real_neg(b), MPFR_RNDU);
}

tc_product tc_product_join(tc_product a, tc_product b) {
    if (a.count == 0 || b.count == 0)
        return a.count ? a : b;
    tc_product both = a;
    both.count += b.count;
    both.integer *= b.integer;
    if (a.m.kind < TC_KIND_FLOAT)
        return both;
    both.re = times(a.re, b.re);
    if (a.m.kind == TC_KIND_COMPLEX) {
        both.re = difference(both.re, times(a.im, b.im));
        both.im = tc_real_add(times(a.re, b.im), times(a.im, b.re), MPFR_RNDN);
    }
    both.size = tc_real_mul(a.size, b.size, MPFR_RNDD);
    both.reach = at_most(a.reach, b.reach);
    both.least = tc_real_mul(a.least, b.least, MPFR_RNDD);
    both.most = at_most(a.most, b.most);
    both.is_open |= b.is_open;
    return both;
}

/* How far x may be from its exact value. */
static tc_real radius_of(tc_interval x) {
    return x.is_point ? tc_real_of_int(0)
                      : tc_real_max(difference(x.high, x.exact), difference(x.exact, x.low));
}

static bool says_too_little(tc_interval x) {
    return !x.is_point && !tc_interval_is_finite(x);
}

static void measure(tc_product *single, tc_interval re, tc_interval im) {
    single->re = re.exact;
    single->size = tc_real_abs(re.exact);
    tc_real radius = radius_of(re);
    if (single->m.kind == TC_KIND_COMPLEX) {
        single->im = im.exact;
        single->size = tc_real_binary_op(mpfr_hypot, re.exact, im.exact, MPFR_RNDN);
        radius = tc_real_add(radius, radius_of(im), MPFR_RNDU);
    }
    single->reach = tc_real_add(single->size, radius, MPFR_RNDU);
    single->is_open = says_too_little(re) || says_too_little(im);
    if (tc_real_is(single->reach, MPFR_REGULAR_KIND)) {
        single->least = tc_real_min(single->least, single->size);
        single->most = tc_real_max(single->most, single->reach);
    }
}

tc_product tc_product_times(tc_product product, tc_number factor) {
    tc_product single = tc_product_start(product.m);
    single.count = 1;
    single.integer = factor.integer;
    if (product.m.kind >= TC_KIND_FLOAT)
        measure(&single, tc_settle(factor.re), tc_settle(factor.im));
    return tc_product_join(product, single);
}

/* What the roundings before the last one can do. */
typedef struct drift {
    tc_real margin;
    bool overflows, underflows;
} drift;

/* Then every product of some of the factors has as few significant bits. */
static bool is_held_exactly(const tc_product *p) {
    return p->m.kind == TC_KIND_FLOAT && tc_real_compare(p->size, p->reach) == 0 &&
           tc_settle(tc_owing(tc_point(p->re), p->m.format)).is_point;
}

static drift drift_of(const tc_product *p, int64_t roundings) {
    tc_dtype format = p->m.format;
    bool is_sized = tc_real_is(p->reach, MPFR_REGULAR_KIND);
    drift d = {is_sized ? difference(p->reach, p->size) : tc_real_of_int(0)};
    if (roundings <= 0)
        return d;
    tc_real error = tc_relative_error(roundings, format);
    tc_real growth = tc_real_add(tc_real_of_int(1), error, MPFR_RNDU);
    tc_real most = at_most(p->most, growth);
    d.overflows = tc_overflows(most, format);
    d.underflows = tc_real_compare(p->least, at_most(tc_smallest_normal(format), growth)) < 0;
    if (is_sized && !is_held_exactly(p))
        d.margin = tc_real_add(d.margin, at_most(p->reach, error), MPFR_RNDU);
    if (is_sized && d.underflows) {
        /* Each rounding may lose this much, which the remaining factors then multiply. */
        tc_real lost = p->m.relaxations & TC_FLUSH_TO_ZERO ? tc_smallest_normal(format)
                                                           : tc_smallest_subnormal(format);
        d.margin = tc_real_add(d.margin, at_most(at_most(tc_real_of_int(roundings), lost), most),
                               MPFR_RNDU);
    }
    return d;
}

static tc_interval around(tc_real exact, drift d) {
    tc_interval x = tc_point(exact);
    return tc_real_sign(d.margin) ? tc_widen(x, d.margin) : x;
}

static tc_number real_result(const tc_product *p) {
    drift d = drift_of(p, p->count - 2);
    tc_interval x = around(p->re, d);
    /* A partial product that is infinite or zero stays so, unless it meets the opposite. */
    if (d.overflows)
        x = tc_hull(x, tc_point(times(p->re, tc_real_infinity(1))));
    if (d.underflows && (d.overflows || tc_real_is(p->re, MPFR_INF_KIND)))
        x = tc_hull(x, tc_point((tc_real){0}));
    return tc_real_number(tc_flushed(p->m, tc_owing(x, p->m.format)));
}

static tc_number complex_result(const tc_product *p) {
    drift d = drift_of(p, ROUNDINGS_PER_COMPLEX_FACTOR * (p->count - 1));
    tc_number z = tc_rounded(p->m, (tc_number){around(p->re, d), around(p->im, d)});
    return d.overflows || !tc_real_is_finite(p->reach) ? tc_not_judged(z) : z;
}

tc_number tc_product_result(const tc_product *product) {
    if (product->m.kind < TC_KIND_FLOAT)
        return (tc_number){.integer = product->integer};
    tc_number result =
        product->m.kind == TC_KIND_FLOAT ? real_result(product) : complex_result(product);
    return product->is_open ? tc_not_judged(result) : result;
}
