/* Random cases. Case `number` of a seed is a pure function of the two and of the catalogue. */
#ifndef TC_GENERATE_H
#define TC_GENERATE_H

#include "fuzz/draft.h"

/* "fuzz/matmul/7-120": an op's name or "program", "graph" or "table", the seed and the number. */
const char *tc_generated_id(tc_arena *arena, uint64_t seed, int64_t number);

/* Gives a valid case, for a number from 1. False if the loader took none of its proposals. */
bool tc_generate(tc_arena *arena, uint64_t seed, int64_t number, tc_json *json);

#endif
