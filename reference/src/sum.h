/* A sum that may be taken in any order (rule N7). */
#ifndef TC_SUM_H
#define TC_SUM_H

#include "number.h"

typedef struct tc_real_sum {
    int64_t count;
    tc_interval first;     /* the only term is its own sum, and keeps the rounding it owes */
    tc_interval total;     /* with no error but the terms' own */
    tc_real gains, losses; /* the most that the positive and the negative terms add up to */
    int64_t lowest_bit;    /* of any term */
} tc_real_sum;

typedef struct tc_sum {
    tc_math m;
    tc_real_sum re, im;
    tc_number integer;
} tc_sum;

tc_sum tc_sum_start(tc_math m);
/* One that is kept in the output, where each partial sum may round to m's format (rule N6). */
tc_sum tc_sum_start_in_output(tc_math m);
void tc_sum_add(tc_sum *sum, tc_number term);
/* As `times` calls of tc_sum_add, in time that grows with the logarithm of that. */
void tc_sum_add_times(tc_sum *sum, tc_number term, int64_t times);
/* A term of a dot product, which keeps at least float32 (rule N6). */
void tc_sum_add_product(tc_sum *sum, tc_number a, tc_number b);

/* It has kept at least float32. Pass it through tc_rounded where it need not go on doing so. */
tc_number tc_sum_result(const tc_sum *sum);
/* The mean of the terms as a kernel may get it without ever holding their sum: by dividing each
 * term first, or as a running mean. */
tc_number tc_sum_running_mean(const tc_sum *sum);

/* (1 + u)^roundings - 1, from above. */
tc_real tc_relative_error(int64_t roundings, tc_dtype format);

#endif
