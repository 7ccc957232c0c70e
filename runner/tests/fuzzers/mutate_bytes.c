/* Replaces a few bytes by none, by odd ones, or by some of the donor's. */
#include "tests/fuzzers/target.h"

void tc_mutate_bytes(tc_sample sample, tc_sample donor, tc_dice *dice, tc_text *mutant) {
    static const char odd[] = "\0\0\1\1\2\x7F\x80\xFF\xFF\"\\,:[]{}-.9eu$*";
    enum { CUT, SPLICE, OVERWRITE, CHOICES = OVERWRITE + 2 };
    size_t choice = tc_roll(dice, CHOICES);
    size_t at = tc_roll(dice, sample.size);
    size_t count = (size_t)1 << tc_roll(dice, 4);
    size_t from = tc_roll(dice, donor.size);
    char byte = odd[tc_roll(dice, sizeof odd - 1)];
    count = count < sample.size - at ? count : sample.size - at;
    tc_text_append(mutant, sample.data, at);
    if (choice == SPLICE)
        tc_text_append(mutant, donor.data + from,
                       count < donor.size - from ? count : donor.size - from);
    for (size_t i = 0; choice >= OVERWRITE && i < count; i++)
        tc_text_append(mutant, &byte, 1);
    tc_text_append(mutant, sample.data + at + count, sample.size - at - count);
}
