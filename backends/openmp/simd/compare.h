/* Formulas of the compare family. A truth is 1 or 0 in the dtype of the operands, and the engine
 * casts it to bool. */
#ifndef TC_OMP_COMPARE_H
#define TC_OMP_COMPARE_H

#include "pointwise.h"

/* Every real dtype, for a truth that does not depend on the sign bit of an integer. */
#define ON_REALS(truth) ON_BOOL(truth) ON_INTEGERS(truth) ON_FLOATS((truth) ? 1 : 0)

#define ON_ORDERED(truth)                                                                          \
    ON_BOOL(truth)                                                                                 \
    AS_THEY_ARE(TC_UINT8, uint8_t, truth)                                                          \
    ON_SHORT_SIGNED(truth) ON_LONG_INTEGERS(truth) ON_FLOATS((truth) ? 1 : 0)

/* ---- Comparisons ---- */

static void is_equal(const tc_omp_span *span) {
    ON_REALS(x == y);
    ON_COMPLEX((pair){x.re == y.re && x.im == y.im});
}

static void is_unequal(const tc_omp_span *span) {
    ON_REALS(x != y);
    ON_COMPLEX((pair){x.re != y.re || x.im != y.im});
}

INLINE bool is_left_of(pair x, pair y) {
    return x.re < y.re && !isunordered(x.im, y.im);
}

static void is_less(const tc_omp_span *span) {
    ON_ORDERED(x < y);
    ON_COMPLEX((pair){is_left_of(x, y) || (x.re == y.re && x.im < y.im)});
}

static void is_at_most(const tc_omp_span *span) {
    ON_ORDERED(x <= y);
    ON_COMPLEX((pair){is_left_of(x, y) || (x.re == y.re && x.im <= y.im)});
}

/* ---- Logic ---- */

INLINE bool is_set(pair x) {
    return x.re != 0 || x.im != 0;
}

static void are_both_true(const tc_omp_span *span) {
    ON_REALS((x != 0) & (y != 0));
    ON_COMPLEX((pair){is_set(x) && is_set(y)});
}

static void is_either_true(const tc_omp_span *span) {
    ON_REALS((x != 0) | (y != 0));
    ON_COMPLEX((pair){is_set(x) || is_set(y)});
}

static void is_one_true(const tc_omp_span *span) {
    ON_REALS((x != 0) ^ (y != 0));
    ON_COMPLEX((pair){is_set(x) != is_set(y)});
}

static void is_false(const tc_omp_span *span) {
    ON_REALS(x == 0);
    ON_COMPLEX((pair){!is_set(x)});
}

/* ---- Tests ---- */

static void has_nan(const tc_omp_span *span) {
    ON_INTEGERS(0);
    ON_FLOATS(isnan(x) ? 1 : 0);
    ON_COMPLEX((pair){isnan(x.re) || isnan(x.im)});
}

static void has_infinity(const tc_omp_span *span) {
    ON_INTEGERS(0);
    ON_FLOATS(isinf(x) ? 1 : 0);
    ON_COMPLEX((pair){isinf(x.re) || isinf(x.im)});
}

static void has_finite_parts(const tc_omp_span *span) {
    ON_INTEGERS(1);
    ON_FLOATS(isfinite(x) ? 1 : 0);
    ON_COMPLEX((pair){isfinite(x.re) && isfinite(x.im)});
}

/* ---- Choice. In a gradient, x is out_grad and y is the condition. ---- */

static void choose(const tc_omp_span *span) {
    ON_BOOL(x ? y : z);
    ON_INTEGERS(x ? y : z);
    ON_FLOATS(x != 0 ? y : z);
    ON_COMPLEX(x.re != 0 ? y : z);
}

static void keep_where_true(const tc_omp_span *span) {
    ON_FLOATS(y != 0 ? x : 0);
    ON_COMPLEX(y.re != 0 ? x : (pair){0});
}

static void keep_where_false(const tc_omp_span *span) {
    ON_FLOATS(y == 0 ? x : 0);
    ON_COMPLEX(y.re == 0 ? x : (pair){0});
}

static const tc_omp_recipe compare_recipes[] = {
    {"equal", TC_ALL_DTYPES, {{is_equal, {"x", "y"}}}},
    {"not_equal", TC_ALL_DTYPES, {{is_unequal, {"x", "y"}}}},
    {"less_than", TC_ALL_DTYPES, {{is_less, {"x", "y"}}}},
    {"less_equal", TC_ALL_DTYPES, {{is_at_most, {"x", "y"}}}},
    {"greater_than", TC_ALL_DTYPES, {{is_less, {"y", "x"}}}},
    {"greater_equal", TC_ALL_DTYPES, {{is_at_most, {"y", "x"}}}},
    {"logical_and", TC_ALL_DTYPES, {{are_both_true, {"x", "y"}}}},
    {"logical_or", TC_ALL_DTYPES, {{is_either_true, {"x", "y"}}}},
    {"logical_xor", TC_ALL_DTYPES, {{is_one_true, {"x", "y"}}}},
    {"logical_not", TC_ALL_DTYPES, {{is_false, {"x"}}}},
    {"isnan", TC_NUMBERS, {{has_nan, {"x"}}}},
    {"isinf", TC_NUMBERS, {{has_infinity, {"x"}}}},
    {"isfinite", TC_NUMBERS, {{has_finite_parts, {"x"}}}},
    {"where", TC_ALL_DTYPES, {{choose, {"condition", "x", "y"}}}},
    {"where_grad",
     TC_INEXACT,
     {{keep_where_true, {"out_grad", "condition"}}, {keep_where_false, {"out_grad", "condition"}}}},
    {0},
};

#endif
