/* When the results of two runs may stand in one report. */
#ifndef TC_AGREEMENT_H
#define TC_AGREEMENT_H

#include <tc/report.h>

/* Fails, naming the first thing that differs and its value in each, unless both ran the same cases
 * on the same backend in the same way. The device may differ, and the shard is not looked at. */
tc_status tc_check_agreement(const tc_report *first, const tc_report *second, tc_error *error);

/* The devices that either names, each once, with "; " between. Each may be NULL. */
const char *tc_join_devices(tc_arena *arena, const char *first, const char *second);

#endif
