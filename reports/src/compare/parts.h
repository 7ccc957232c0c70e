/* What the files of the comparison share. */
#ifndef TC_COMPARE_PARTS_H
#define TC_COMPARE_PARTS_H

#include "../writers.h"

#include <tc/comparison.h>

#include <string.h>

static inline bool tc_same_text(const char *a, const char *b) {
    return strcmp(tc_or_empty(a), tc_or_empty(b)) == 0;
}

/* Whatever a waiver says of it. */
static inline bool tc_works(const tc_result *result) {
    return result && (result->verdict == TC_PASS || result->verdict == TC_XPASS);
}

static inline const char *tc_plural(size_t count) {
    return count == 1 ? "" : "s";
}

static inline void tc_add_change(tc_comparison *c, tc_arena *arena, tc_change_kind kind,
                                 tc_change change) {
    TC_PUSH(arena, c->changes[kind].items, c->changes[kind].count, change);
}

/* ---- runs.c ---- */

/* Something about a run that bears on what its results mean. */
typedef struct tc_fact {
    const char *name, *value; /* the value is NULL if there is none */
} tc_fact;

enum { TC_FACT_COUNT = 15 };

/* The same names in the same order for every report. */
const tc_fact *tc_facts_of(const tc_report *report, tc_arena *arena);
/* NULL for no words. */
const char *tc_joined(const char *const *words, size_t count, tc_arena *arena);
void tc_compare_heads(tc_comparison *c, tc_arena *arena);

/* ---- drift.c ---- */

/* A case that both runs have. */
typedef struct tc_pair {
    const tc_result *before, *after;
} tc_pair;

void tc_find_drift(tc_comparison *c, const tc_pair *pairs, size_t count, tc_arena *arena);
/* How many of the drifts are rises. */
size_t tc_rises_of(const tc_comparison *c);
/* "worst 0.120 -> 0.400, mean ..." */
const char *tc_drift_text(const tc_drift *drift, tc_arena *arena);

/* ---- digest.c: a comparison in few words, for the terminal and the page ---- */

/* The changes of one kind at one op. */
typedef struct tc_cluster {
    const char *op; /* "" if they have none */
    tc_dtypes dtypes;
    const tc_change **changes;
    size_t count, shown;
    const char *heading; /* "relu in float16, float32: 3 cases"; NULL if they are not of cases */
} tc_cluster;

typedef struct tc_digest {
    const tc_cluster *clusters; /* the largest first */
    size_t count;
    const char *rest; /* NULL, or a line on the changes that are not shown */
} tc_digest;

/* At most `most` examples, shared out among the ops so that one cannot hide the others. */
tc_digest tc_digest_of(const tc_changes *changes, size_t most, tc_arena *arena);
/* "pass -> fail", or NULL for a change that is not of a case. */
const char *tc_transition_text(const tc_change *change, tc_arena *arena);
/* The first line, cut to a length that suits a list. */
const char *tc_clipped(const char *string, tc_arena *arena);
const char *tc_gate_text(const tc_comparison *c, tc_arena *arena);
const char *tc_accuracy_text(const tc_comparison *c, tc_arena *arena);

#endif
