/* What the reductions share. None needs to know what is valid: the loader refuses what is not. */
#ifndef TC_SHRINKER_H
#define TC_SHRINKER_H

#include "fuzz/shrink.h"
#include "program/directory.h"

typedef struct tc_shrinker {
    tc_process *worker;
    const tc_launch *launch;
    double deadline;
    const char *symptom;
    tc_finding best; /* replaced, with all that it points to, by an attempt that succeeds */
    tc_arena best_arena;
    tc_arena scratch;   /* for making a candidate; freed by each attempt */
    tc_directory tried; /* the digests of candidates */
    int64_t successes;
    tc_finding *confirmed; /* the smallest that has failed as the first case of a worker */
    tc_arena *lasting;     /* for that */
    bool wary;             /* every attempt gets a new worker */
} tc_shrinker;

/* ---- shrink.c ---- */

bool tc_has_time(const tc_shrinker *s);
/* Makes the candidate the best case, if it is new, valid and fails in the same way. */
bool tc_attempt(tc_shrinker *s, tc_json candidate);
/* The best case with other tensors and steps. */
bool tc_attempt_with(tc_shrinker *s, tc_json tensors, tc_json steps);

static inline tc_json tc_best_tensors(const tc_shrinker *s) {
    return tc_json_member(&s->best.json, "tensors", TC_JSON_OBJECT);
}

static inline tc_json tc_best_steps(const tc_shrinker *s) {
    return tc_json_member(&s->best.json, "steps", TC_JSON_ARRAY);
}

/* Steps *to through numbers below `from`, starting at 0 and giving false after the last. They begin
 * with 1 and 2, and the others keep the low bits of `from`, on which vector tails depend. */
bool tc_next_smaller(int64_t from, int64_t *to);

/* ---- literal.c ---- */

/* An entry of "tensors" with the tensor's LoD, and with `elements` unless they are NULL or many. */
tc_json tc_tensor_entry(tc_arena *arena, const tc_tensor *tensor, const void *elements);
/* The best case's tensors with no group, fill or nested data. Fails past the limit. */
tc_status tc_literal_tensors(tc_shrinker *s, tc_json *tensors, tc_error *error);

/* ---- The reductions ---- */

/* isolate.c: the call that fails, as the only step. */
void tc_isolate_call(tc_shrinker *s);
/* isolate.c: tensors in the place of calls. */
void tc_freeze_calls(tc_shrinker *s);
/* rewire.c: steps without groups and repeats, shorter lists, and calls that are passed by. */
void tc_rewire_steps(tc_shrinker *s);
/* resize.c: shorter and fewer dimensions. */
void tc_resize_tensors(tc_shrinker *s);
/* prune.c: fewer items and members, anywhere in the case. */
void tc_prune_structure(tc_shrinker *s);
/* prune.c: simpler elements, attributes and settings. */
void tc_prune_numbers(tc_shrinker *s);

#endif
