/* Random choices that are the same in every run. */
#ifndef TC_TEST_DICE_H
#define TC_TEST_DICE_H

#include <stddef.h>
#include <stdint.h>

/* Starts as {seed}. */
typedef struct tc_dice {
    uint64_t seed;
    int64_t rolled;
} tc_dice;

/* From 0 to `sides` - 1; 0 if there are none. */
size_t tc_roll(tc_dice *dice, size_t sides);

#endif
