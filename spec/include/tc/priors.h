/* The boxes that prior_box puts at each cell. Inference counts them. */
#ifndef TC_PRIORS_H
#define TC_PRIORS_H

#include <tc/call.h>

typedef enum tc_prior_kind {
    TC_PRIOR_RATIO,   /* `other` is its width over its height */
    TC_PRIOR_FLIPPED, /* `other` is its height over its width */
    TC_PRIOR_MEAN,    /* a square; `other` is the entry of max_sizes */
} tc_prior_kind;

typedef struct tc_prior {
    tc_prior_kind kind;
    double min_size, other;
} tc_prior;

typedef struct tc_priors {
    int64_t count;
    tc_prior *items;
} tc_priors;

/* In the order of rule prior_box.2. The call keeps to rule prior_box.4. */
tc_priors tc_priors_of(const tc_call *call, tc_arena *arena);

#endif
