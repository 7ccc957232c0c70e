/* Rule T15: whether draws look independent and rightly distributed. */
#ifndef TC_STATISTICS_H
#define TC_STATISTICS_H

#include "formula.h"

/* If a draw is right, a uniform number between these probabilities is uniform on [0, 1]. */
typedef struct tc_quantile {
    double low, high;
} tc_quantile;

typedef struct tc_sample {
    tc_quantile *draws;
    int64_t count;
    double slack; /* by which the probabilities of a sound kernel may be off */
    double split; /* a probability that few draws straddle, for the test of independence */
} tc_sample;

/* A sample with room for `count` draws of a kernel that works in `dtype`. */
tc_sample tc_sample_new(tc_evaluation *e, int64_t count, tc_dtype dtype);
/* Rejects the claimed outputs by the op's rule `number` if they fail a test, and otherwise notes
 * how unlikely they are to be drawn again. */
void tc_test_sample(tc_evaluation *e, int number, const tc_sample *sample);

/* The reference's own draw for element `index`, in (0, 1). */
double tc_own_draw(int64_t index);

/* Weights, from which an index can be taken out. */
typedef struct tc_urn {
    double *sums; /* a binary tree, with the weights as its last `leaves` nodes */
    int64_t leaves;
} tc_urn;

/* All weights are 0. */
tc_urn tc_urn_new(tc_arena *arena, int64_t count);
void tc_urn_set(tc_urn urn, int64_t index, double weight);
double tc_urn_weight(tc_urn urn, int64_t index);
tc_quantile tc_urn_quantile(tc_urn urn, int64_t index);
/* The index, of a positive weight, whose quantile holds `probability`. */
int64_t tc_urn_index(tc_urn urn, double probability);

#endif
