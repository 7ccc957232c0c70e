/* Valid samples to start from: the shipped cases, and what real runs of them give. */
#ifndef TC_SEEDS_H
#define TC_SEEDS_H

#include "tests/fuzzers/target.h"

enum { TC_MAX_SEED_BYTES = 32 << 10, TC_TARGET_COUNT = 4 };

/* Starts as {arena}. */
typedef struct tc_seeds {
    tc_arena *arena;
    tc_sample *items;
    size_t count;
} tc_seeds;

void tc_sow_cases(tc_seeds *seeds);
void tc_sow_reports(tc_seeds *seeds);
void tc_sow_protocol(tc_seeds *seeds);
void tc_sow_npy(tc_seeds *seeds);

extern const struct tc_sower {
    const tc_target *target;
    void (*sow)(tc_seeds *seeds);
} tc_sowers[TC_TARGET_COUNT];

#endif
