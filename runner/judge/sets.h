/* The named sets of cases that a backend may conform to, whole or in one dtype. */
#ifndef TC_SETS_H
#define TC_SETS_H

#include "loader/suite.h"

#include <tc/report.h>

typedef struct tc_membership {
    unsigned sets;         /* a bit for each that the case is in */
    tc_dtypes dtypes;      /* those in whose part of a set it is too */
    int32_t forward_steps; /* the leading steps that `inference` is about */
} tc_membership;

tc_membership tc_membership_of(const tc_case *loaded);

/* Fails for a name that is neither SET nor SET:DTYPE. */
tc_status tc_check_set_name(const char *name, tc_arena *arena, tc_error *error);

/* Every set and part of one that has a case, or is among the `required`. Results and memberships
 * are paired by position, and a result without an id has not run. */
tc_set_result *tc_tally_sets(const tc_result *results, const tc_membership *memberships,
                             size_t count, const char *const *required, size_t required_count,
                             tc_arena *arena, size_t *set_count);
/* The same, from the tallies of all shards of a run. */
tc_set_result *tc_join_sets(const tc_set_result *pieces, size_t count, const char *const *required,
                            size_t required_count, tc_arena *arena, size_t *set_count);

#endif
