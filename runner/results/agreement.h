/* When the results of two runs may stand in one report. */
#ifndef TC_AGREEMENT_H
#define TC_AGREEMENT_H

#include <tc/report.h>

/* Fails, naming the first thing that differs and its value in each, unless both ran the same cases
 * on the same backend in the same way. The device may differ, and the shard is not looked at. */
tc_status tc_check_agreement(const tc_report *first, const tc_report *second, tc_error *error);

/* The second, with the devices that either names, "; " between, and all that either leaves
 * unchecked. */
tc_identity tc_join_backends(tc_arena *arena, const tc_identity *first, const tc_identity *second);

#endif
