/* The readers of input that may be anything, as targets for libFuzzer and for seeded tests. */
#ifndef TC_TARGET_H
#define TC_TARGET_H

#include "loader/suite.h"
#include "tests/fuzzers/dice.h"

typedef struct tc_sample {
    const char *data;
    size_t size;
} tc_sample;

/* Appends a copy of `sample` with one change, which may take a part of `donor`. */
typedef void (*tc_mutator)(tc_sample sample, tc_sample donor, tc_dice *dice, tc_text *mutant);

typedef struct tc_target {
    const char *name;
    /* True if the reader accepts the sample. Aborts if the reader breaks a promise. */
    bool (*take)(tc_sample sample);
    tc_mutator mutate; /* knows the format, and so gets past its outer checks */
} tc_target;

extern const tc_target tc_cases_target, tc_reports_target, tc_protocol_target, tc_npy_target;

void tc_mutate_bytes(tc_sample sample, tc_sample donor, tc_dice *dice, tc_text *mutant);
void tc_mutate_json(tc_sample sample, tc_sample donor, tc_dice *dice, tc_text *mutant);

static inline tc_sample tc_sample_of(const tc_text *text) {
    return (tc_sample){tc_text_string(text), text->length};
}

/* ---- For the targets ---- */

_Noreturn void tc_give_up(const char *format, ...) TC_PRINTF(1, 2);
#define tc_demand(promise, ...) ((promise) ? (void)0 : tc_give_up(__VA_ARGS__))

/* The path of a file in memory, which holds the sample until the next call. */
const char *tc_file_of(tc_sample sample);
tc_sample tc_read_sample(const char *path, tc_arena *arena);

/* Passes on whether a reader accepted a file. If not, it must have said "PATH:LINE:COLUMN: why". */
bool tc_accepted(tc_status status, const tc_error *error, const char *path);

/* The cases that a trace may name: the shipped ones, and those of pieces.json. */
const tc_suite *tc_traced_suite(void);
/* Refuses a case that would take more than milliseconds. */
tc_status tc_load_small_case(const tc_entry *entry, tc_arena *arena, tc_case *loaded,
                             tc_error *error);

/* What is encoded must decode, and then encode to the same bytes. */
void tc_demand_round_trip(const tc_program *program);

#endif
