/* Float arithmetic in any of the styles that real kernels have. A number is held in a double, and
 * rounded after each operation as its dtype and the style say. */
#ifndef TC_ARITHMETIC_H
#define TC_ARITHMETIC_H

#include <tc/dtype.h>

typedef enum tc_order { TC_IN_SEQUENCE, TC_REVERSED, TC_PAIRWISE, TC_IN_BLOCKS } tc_order;

typedef struct tc_style {
    tc_order order;     /* of a sum */
    bool fuses;         /* a product with the addition that follows */
    bool running_mean;  /* in place of a sum and a division */
    bool keeps_16_bits; /* in intermediates, as the standard profile allows */
    bool sums_in_dtype; /* even in 16 bits */
    bool fast;          /* has the limits of rule N14 */
    int push;           /* -1 or 1: a function errs that way as far as rule N3 allows */
} tc_style;

typedef struct tc_arithmetic {
    tc_style style;
    tc_dtype format, sum_format; /* of intermediates, and of partial sums */
} tc_arithmetic;

tc_arithmetic tc_arithmetic_for(tc_style style, tc_dtype dtype);

/* The spacing of the format's numbers at x. */
double tc_unit_at(double x, tc_dtype format);
/* To nearest, ties to even. */
double tc_round_to(double x, tc_dtype format);

/* Σ left[i]·right[i], or Σ left[i] if `right` is NULL. */
double tc_styled_dot(const tc_arithmetic *a, const double *left, const double *right,
                     int64_t count);
double tc_styled_div(const tc_arithmetic *a, double x, double y);
double tc_styled_exp(const tc_arithmetic *a, double x);
double tc_styled_log(const tc_arithmetic *a, double x);
double tc_styled_tanh(const tc_arithmetic *a, double x);

#endif
