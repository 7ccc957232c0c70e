/* What the files of the reduce family share. */
#ifndef TC_REDUCE_H
#define TC_REDUCE_H

#include "formula.h"

/* The elements of x that go into each element of out, in a reduction or in its gradient. */
tc_groups tc_reduced_groups(tc_evaluation *e);

/* x / count or x·(1 / count). */
tc_number tc_over_count(tc_math m, tc_number x, int64_t count);

/* Of the exact value, whatever the bounds allow. */
static inline bool tc_is_just_zero(tc_number x) {
    return tc_real_is(x.re.exact, MPFR_ZERO_KIND) && tc_real_is(x.im.exact, MPFR_ZERO_KIND);
}

/* What a mask leaves of a gradient: 0, or 0·g. */
static inline tc_number tc_masked_out(tc_math m, tc_number g) {
    return tc_either(m, tc_constant(0), tc_mul(m, tc_constant(0), g));
}

/* ---- reduce_extremes.c ---- */

/* Whether x is the extreme `out`. A relaxation never parts equal numbers, but may join others. */
tc_truth tc_is_tied(tc_number x, tc_number out);

void tc_reduce_max(tc_evaluation *e);
void tc_reduce_min(tc_evaluation *e);
void tc_reduce_extreme_grad(tc_evaluation *e);
void tc_reduce_argmax(tc_evaluation *e);
void tc_reduce_argmin(tc_evaluation *e);

/* ---- reduce_powers.c ---- */

void tc_reduce_squares(tc_evaluation *e);
void tc_reduce_squares_grad(tc_evaluation *e);
void tc_reduce_p_norm(tc_evaluation *e);
void tc_reduce_p_norm_grad(tc_evaluation *e);
void tc_reduce_logsumexp(tc_evaluation *e);
void tc_reduce_logsumexp_grad(tc_evaluation *e);

#endif
