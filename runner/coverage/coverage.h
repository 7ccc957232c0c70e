/* What a suite tests, held against all that the catalogue says can be tested. */
#ifndef TC_COVERAGE_H
#define TC_COVERAGE_H

#include "judge/ledger.h"

typedef struct tc_coverage tc_coverage;

tc_coverage *tc_coverage_new(tc_arena *arena);
/* tc_interpret, noting what the case covers. Several threads may call it at once. */
tc_status tc_cover_case(tc_coverage *coverage, const tc_case *loaded, tc_error *error);
/* Appends a line for each gap, and returns their number. Each tier up to `tier` must meet its own
 * demands without the later ones. If there are `ops`, they are globs, and only those ops count. */
size_t tc_coverage_gaps(const tc_coverage *coverage, tc_tier tier, const char *const *ops,
                        size_t op_count, tc_text *text);

#endif
