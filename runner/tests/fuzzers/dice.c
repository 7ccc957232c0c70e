#include "tests/fuzzers/dice.h"

#include "program/fill.h"

size_t tc_roll(tc_dice *dice, size_t sides) {
    uint64_t bits;
    tc_fill_range(&(tc_fill){TC_FILL_BITS, .seed = dice->seed}, TC_INT64, dice->rolled++, 1, &bits);
    return sides ? bits % sides : 0;
}
