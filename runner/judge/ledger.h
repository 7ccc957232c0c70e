/* The elements of a program's values, as the reference takes them. */
#ifndef TC_LEDGER_H
#define TC_LEDGER_H

#include "loader/suite.h"

#include <tc/rows.h>

typedef struct tc_ledger {
    tc_arena *arena;
    tc_array **arrays; /* by value id */
    tc_table **tables; /* by value id, once there is one; the state of each is a tc_rows */
    int32_t value_count;
} tc_ledger;

tc_ledger tc_ledger_for(const tc_program *program, tc_arena *arena);
/* A source is made when first asked for. NULL if no step has given the value yet. */
tc_array *tc_ledger_get(tc_ledger *ledger, const tc_value *value);
/* After an in-place step, shows its result in the values that share its elements (rule A6). */
void tc_ledger_share(tc_ledger *ledger, const tc_case *loaded, int32_t index);
/* A table is empty when first asked for. */
tc_table *tc_ledger_table(tc_ledger *ledger, const tc_value *value);
/* Does to the ledger's table what a table action must. TC_FAILED means that the case is bad. */
tc_status tc_evaluate_table_action(const tc_case *loaded, int32_t index, tc_settings settings,
                                   tc_ledger *ledger, tc_arena *arena, tc_error *error);
/* The call on the ledger's arrays, or NULL if one is missing. */
tc_call *tc_ledger_bind(tc_ledger *ledger, const tc_call *call, tc_arena *arena);

/* In a case with a period, tc_evaluate_step gives only this many elements of each output. */
enum { TC_START_ELEMENTS = 64 };

/* Evaluates a step on the ledger's arrays. A step that is refused as the case says gives no
 * outputs and leaves the rule in `error`. Anything but TC_OK means that the case is bad. */
tc_status tc_evaluate_step(const tc_case *loaded, int32_t index, const tc_call *bound,
                           tc_settings settings, tc_arena *arena, tc_arrays *outputs,
                           tc_error *error);

/* "[1,2]" */
const char *tc_index_text(tc_arena *arena, const tc_type *type, int64_t index);

/* ---- interpret.c: a case on the reference alone ---- */

typedef struct tc_observation {
    const tc_case *loaded;
    int32_t step;
    const tc_call *call; /* on arrays */
    tc_arrays outputs;
    const char *refused_by; /* a rule, or NULL */
} tc_observation;

typedef void (*tc_observer)(void *context, const tc_observation *observation);

/* True if only tc_interpret can tell that the case is good: it has pins or tables, or shapes or
 * refusals that depend on data. */
bool tc_needs_rehearsal(const tc_case *loaded);

/* Runs every call, compositions both whole and in parts, each on the rounded exact values of the
 * ones before. Then compares the pins. `observe` may be NULL. */
tc_status tc_interpret(const tc_case *loaded, tc_profile profile, tc_observer observe,
                       void *context, tc_error *error);

#endif
